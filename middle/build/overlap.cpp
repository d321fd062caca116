#include "middle/build/overlap.h"

#include <algorithm>
#include <vector>

namespace gpuc::mir {
namespace {

/// Proves that two places or values are one. It gives up after some steps, so that a long chain of
/// operations or a call with thousands of references costs little.
class Sameness {
 public:
  explicit Sameness(const Function& function) : function_(function) {}

  /// Whether `part` is `whole` or lies inside it.
  bool contains(PlaceId whole, PlaceId part) {
    for (; part; part = function_.places[part].base) {
      if (same_place(whole, part)) return true;
    }
    return false;
  }
  bool is_spent() const { return steps_ >= kMostSteps; }

 private:
  static constexpr uint32_t kMostSteps = 20'000;
  static constexpr uint32_t kDeepestValue = 16;

  bool same_place(PlaceId a, PlaceId b, uint32_t depth = 0) {
    if (!a || !b || a == b) return a == b;
    const Place& left = function_.places[a];
    const Place& right = function_.places[b];
    return ++steps_ < kMostSteps && left.kind == right.kind && left.index == right.index &&
           same_place(left.base, right.base, depth) && same(left.element, right.element, depth);
  }

  bool same(Operand a, Operand b, uint32_t depth) {
    if (a == b) return true;
    if (a.place() && b.place()) return same_place(a.place(), b.place(), depth);
    if (!a.value() || !b.value() || depth == kDeepestValue || ++steps_ >= kMostSteps) return false;
    const Inst& left = function_.insts[a.value()];
    const Inst& right = function_.insts[b.value()];
    if (left.op != right.op || left.detail != right.detail || left.type != right.type) return false;
    const bool is_pure = left.op == Op::Intrinsic ? info(left.intrinsic).effect == Effect::Pure &&
                                                        left.intrinsic == right.intrinsic
                                                  : left.op != Op::Call && left.op != Op::Undefined;
    const auto same_operand = [&](Operand x, Operand y) { return same(x, y, depth + 1); };
    return is_pure &&
           std::ranges::equal(function_.operands_of(a.value()), function_.operands_of(b.value()),
                              same_operand) &&
           (left.op != Op::Load || is_unchanged(a.value(), b.value()));
  }

  /// Whether nothing that was written between two loads of one place may have stored to it.
  bool is_unchanged(ValueId a, ValueId b) {
    const PlaceId root = function_.root_of(function_.operands_of(a)[0].place());
    for (ValueId each = std::min(a, b); each < std::max(a, b); ++each.index) {
      if (++steps_ >= kMostSteps) return false;
      const Op op = function_.insts[each].op;
      if (op == Op::Load || op == Op::Length) continue;
      for (const Operand operand : function_.operands_of(each)) {
        if (operand.place() && contains(root, operand.place())) return false;
      }
    }
    return true;
  }

  const Function& function_;
  uint32_t steps_ = 0;
};

/// No more are taken from inside the arguments of one call.
constexpr size_t kMostReferences = 256;

struct Reference {
  PlaceId place;
  bool is_mutable;
  Span span;
};

/// Adds the argument if it is a reference, or those that it was just built from. The parameter's
/// type decides what is mutable, since a `&mut` argument may stand for a `&`.
void add_references(Operand argument, TypeId type, Span span, const Function& function,
                    const Types& types, std::vector<Reference>& references) {
  if (argument.place()) {
    bool is_mutable = true;
    for (; types.kind(type) == TypeKind::Reference; type = types[type].element) {
      is_mutable &= types[type].is_mutable;
    }
    if (!types.is_opaque(type)) references.push_back({argument.place(), is_mutable, span});
    return;
  }
  if (!argument.value()) return;
  const Inst& inst = function.insts[argument.value()];
  const auto operands = function.operands_of(argument.value());
  if (inst.op == Op::Borrow) {
    add_references(operands[0], type, inst.span, function, types, references);
  } else if (inst.op == Op::Construct && types.holds_reference(type)) {
    for (uint32_t i = 0; i < operands.size() && references.size() < kMostReferences; ++i) {
      add_references(operands[i], types.member(type, i), span, function, types, references);
    }
  }
}

void report_overlap(const Reference& first, const Reference& second, Diagnostics& diagnostics) {
  const auto role = [](const Reference& each) {
    return each.is_mutable ? "the function may change it through this" : "it is read through this";
  };
  diagnostics
      .report(Code::overlapping_arguments, second.span,
              "two arguments of this call share memory, and one is `&mut`")
      .here(role(second))
      .label(first.span, role(first))
      .help("copy one into a variable first, and pass that");
}

}  // namespace

void check_overlaps(const WrittenCall& call, const Function& function, Context& cx) {
  std::vector<Reference> references;
  const auto written = call.caller.expr_lists[call.written];
  for (size_t i = 0; i < call.callee.parameters.size(); ++i) {
    add_references(call.arguments[i], call.callee.patterns[call.callee.parameters[i]].type,
                   call.caller.exprs[written[i]].span, function, cx.types, references);
  }
  Sameness sameness(function);
  for (size_t i = 1; i < references.size() && !sameness.is_spent(); ++i) {
    const Reference& second = references[i];
    for (const Reference& first : std::span(references).first(i)) {
      if (!first.is_mutable && !second.is_mutable) continue;
      if (sameness.contains(first.place, second.place) ||
          sameness.contains(second.place, first.place)) {
        return report_overlap(first, second, cx.diagnostics);
      }
    }
  }
}

}  // namespace gpuc::mir
