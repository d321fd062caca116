#include "middle/build/facts.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuc::mir {
namespace {

using thir::ExprId;

/// Whether `test` holds for one of the expression's direct parts.
template <class Test>
bool any_part(const thir::Function& function, ExprId expr, Test test) {
  const auto any = [&](auto... parts) { return ((parts && test(parts)) || ...); };
  const auto any_of = [&](List<ExprId> list) {
    return std::ranges::any_of(function.expr_lists[list], any);
  };
  const auto in_branch = [&](const thir::Branch& each) { return any(each.condition, each.body); };
  const auto in_arm = [&](const thir::Arm& arm) { return any(arm.guard, arm.body); };
  return std::visit(Overloaded{
                        [&](const thir::Literal&) { return false; },
                        [&](const thir::Use&) { return false; },
                        [&](const thir::Continue&) { return false; },
                        [&](const thir::Deref& e) { return any(e.reference); },
                        [&](const thir::Member& e) { return any(e.base); },
                        [&](const thir::Index& e) { return any(e.base, e.index); },
                        [&](const thir::Borrow& e) { return any(e.place); },
                        [&](const thir::Unary& e) { return any(e.operand); },
                        [&](const thir::Binary& e) { return any(e.left, e.right); },
                        [&](const thir::Logical& e) { return any(e.left, e.right); },
                        [&](const thir::Cast& e) { return any(e.operand); },
                        [&](const thir::Construct& e) { return any_of(e.members); },
                        [&](const thir::Repeat& e) { return any(e.value); },
                        [&](const thir::Swizzle& e) { return any(e.vector); },
                        [&](const thir::Call& e) { return any_of(e.arguments); },
                        [&](const thir::Assign& e) { return any(e.place, e.value); },
                        [&](const thir::CompoundAssign& e) { return any(e.place, e.value); },
                        [&](const thir::Let& e) { return any(e.value); },
                        [&](const thir::Matches& e) { return any(e.value); },
                        [&](const thir::Block& e) { return any_of(e.statements) || any(e.result); },
                        [&](const thir::LabelledBlock& e) { return any(e.body); },
                        [&](const thir::If& e) {
                          return std::ranges::any_of(function.branches[e.branches], in_branch) ||
                                 any(e.otherwise);
                        },
                        [&](const thir::Match& e) {
                          return any(e.value) || std::ranges::any_of(function.arms[e.arms], in_arm);
                        },
                        [&](const thir::Loop& e) { return any(e.body, e.step); },
                        [&](const thir::For& e) { return any(e.items, e.body); },
                        [&](const thir::BreakUnless& e) { return any(e.condition); },
                        [&](const thir::Break& e) { return any(e.value); },
                        [&](const thir::Panic& e) { return any_of(e.arguments); },
                        [&](const thir::Print& e) { return any_of(e.arguments); },
                        [&](const thir::Return& e) { return any(e.value); },
                    },
                    function.exprs[expr].node);
}

bool can_speculate(const thir::Function& function, ExprId id, const Types& types, int& budget) {
  const thir::Expr& expr = function.exprs[id];
  const auto is = [&]<class... Node>(Node...) {
    return (std::holds_alternative<Node>(expr.node) || ...);
  };
  const auto* binary = std::get_if<thir::Binary>(&expr.node);
  const bool total = binary != nullptr
                         ? !is_division(binary->op) || Types::is_float(types.scalar_of(expr.type))
                         : is(thir::Literal{}, thir::Use{}, thir::Member{}, thir::Unary{},
                              thir::Logical{}, thir::Cast{}, thir::Swizzle{}, thir::Block{});
  if (!total || --budget < 0 || expr.type == ty::kNever || types.is_static(expr.type)) return false;
  return !any_part(function, id,
                   [&](ExprId part) { return !can_speculate(function, part, types, budget); });
}

void mark_addressed(const thir::Function& function, ExprId place, FunctionFacts& facts) {
  for (;;) {
    const auto& node = function.exprs[place].node;
    if (const auto* member = std::get_if<thir::Member>(&node)) {
      place = member->base;
    } else if (const auto* index = std::get_if<thir::Index>(&node)) {
      place = index->base;
    } else {
      if (const auto* use = std::get_if<thir::Use>(&node)) facts.addressed[use->variable] = true;
      return;
    }
  }
}

struct CallSite {
  FunctionId callee;
  Span span;
};

FunctionFacts scan(const thir::Function& function, std::vector<CallSite>& calls) {
  FunctionFacts facts;
  if (function.intrinsic) {
    const Effect effect = info(*function.intrinsic).effect;
    facts.is_convergent =
        is_subgroup_operation(effect) || effect == Effect::Barrier || effect == Effect::Derivative;
  }
  if (!function.body) return facts;
  facts.addressed.resize(function.variables.size());
  facts.has_break.resize(function.scopes.size());
  facts.has_continue.resize(function.scopes.size());
  for (const thir::Expr& expr : function.exprs) {
    prefetch_after(expr);
    if (const auto* call = std::get_if<thir::Call>(&expr.node)) {
      calls.push_back({call->function, expr.span});
    } else if (const auto* borrow = std::get_if<thir::Borrow>(&expr.node)) {
      mark_addressed(function, borrow->place, facts);
    } else if (const auto* index = std::get_if<thir::Index>(&expr.node)) {
      if (!std::holds_alternative<thir::Literal>(function.exprs[index->index].node)) {
        mark_addressed(function, index->base, facts);
      }
    } else if (const auto* exit = std::get_if<thir::Break>(&expr.node)) {
      facts.has_break[exit->scope] = true;
    } else if (const auto* next = std::get_if<thir::Continue>(&expr.node)) {
      facts.has_continue[next->scope] = true;
    } else if (std::holds_alternative<thir::Return>(expr.node)) {
      facts.has_return = true;
    } else if (std::holds_alternative<thir::Panic>(expr.node)) {
      facts.returns_by_panic = function.result == ty::kNever;
    }
  }
  return facts;
}

/// A depth-first walk of the calls, with its own stack, as a chain of calls can be very long.
class CallWalk {
 public:
  CallWalk(const thir::Module& module, Context& cx)
      : module_(module),
        cx_(cx),
        facts_(module.functions.size()),
        depth_(module.functions.size(), kUnseen) {}

  Facts run() {
    for (const FunctionId root : module_.functions.ids()) {
      if (depth_[root] == kUnseen) enter(root);
      while (!path_.empty()) step();
    }
    return std::move(facts_);
  }

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;
  static constexpr uint32_t kDone = UINT32_MAX - 1;

  struct Frame {
    FunctionId function;
    size_t first;  // its calls are `calls_` from here on, while it is the last frame
    size_t next;
  };

  void enter(FunctionId id) {
    depth_[id] = path_.size();
    path_.push_back({id, calls_.size(), calls_.size()});
    facts_[id] = scan(module_.functions[id], calls_);
  }

  void step() {
    Frame& frame = path_.back();
    if (frame.next == calls_.size()) {
      depth_[frame.function] = kDone;
      calls_.resize(frame.first);
      path_.pop_back();
      return;
    }
    const FunctionId callee = calls_[frame.next].callee;
    if (depth_[callee] == kUnseen) return enter(callee);
    if (depth_[callee] != kDone) report_cycle(depth_[callee]);
    facts_[callee].is_called = true;
    facts_[frame.function].is_convergent |= facts_[callee].is_convergent;
    facts_[frame.function].returns_by_panic |=
        facts_[callee].returns_by_panic && module_.functions[frame.function].result == ty::kNever;
    ++frame.next;
  }

  void report_cycle(size_t from) {
    constexpr size_t kMostShown = 8;
    const auto name = [&](size_t depth) { return module_.functions[path_[depth].function].name; };
    Diagnostic& error = cx_.diagnostics.report(Code::recursion, calls_[path_.back().next].span,
                                               fmt::format("`{}` calls itself", name(from)));
    error.here(from + 1 == path_.size()
                   ? "a shader has no call stack"
                   : fmt::format("`{}` calls `{}` again", name(path_.size() - 1), name(from)));
    for (size_t depth = from; depth + 1 < std::min(path_.size(), from + kMostShown); ++depth) {
      error.label(calls_[path_[depth].next].span,
                  fmt::format("`{}` calls `{}`", name(depth), name(depth + 1)));
    }
    error.help("write it as a loop, with an array as the stack if it needs one");
  }

  const thir::Module& module_;
  Context& cx_;
  Facts facts_;
  Store<FunctionId, uint32_t> depth_;
  std::vector<Frame> path_;
  std::vector<CallSite> calls_;
};

}  // namespace

Facts gather_facts(const thir::Module& module, Context& cx) { return CallWalk(module, cx).run(); }

bool is_convergent(const thir::Function& function, ExprId expr, const Facts& facts) {
  const auto* call = std::get_if<thir::Call>(&function.exprs[expr].node);
  if (call != nullptr && facts[call->function].is_convergent) return true;
  return any_part(function, expr,
                  [&](ExprId part) { return is_convergent(function, part, facts); });
}

bool can_speculate(const thir::Function& function, ExprId expr, const Types& types) {
  int budget = 12;
  return can_speculate(function, expr, types, budget);
}

}  // namespace gpuc::mir
