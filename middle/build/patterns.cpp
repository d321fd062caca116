// Patterns and `match`. No pattern has an effect, so a test is a `bool` computed without branches,
// and variables may be bound before it is known whether the pattern matches. The exception is a
// *fragile* pattern, such as `Some(&x)` or `[x, ..]`, which reads what may not be there.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "middle/build/body.h"

namespace gpuc::mir {
namespace {

using thir::PatternId;

/// What SPIR-V allows in one `OpSwitch`.
constexpr size_t kMostCases = 16383;
constexpr uint64_t kWidestCaseRange = 8;
/// A guard is copied once for each.
constexpr size_t kMostChoices = 64;

std::span<const PatternId> parts_of(const thir::Function& function, PatternId id) {
  using Parts = std::span<const PatternId>;
  return std::visit(
      Overloaded{[](const thir::Wildcard&) { return Parts(); },
                 [](const thir::Range&) { return Parts(); },
                 [](const thir::Binding& p) { return Parts(&p.inner, p.inner ? 1 : 0); },
                 [](const thir::Pointee& p) { return Parts(&p.inner, 1); },
                 [&](const thir::Members& p) { return function.pattern_lists[p.members]; },
                 [&](const thir::Elements& p) { return function.pattern_lists[p.parts]; },
                 [&](const thir::Alternatives& p) { return function.pattern_lists[p.options]; }},
      function.patterns[id].node);
}

template <class Test>
bool any_binding(const thir::Function& function, PatternId id, Test test) {
  const auto* binding = std::get_if<thir::Binding>(&function.patterns[id].node);
  if (binding != nullptr && test(*binding)) return true;
  return std::ranges::any_of(parts_of(function, id),
                             [&](PatternId part) { return any_binding(function, part, test); });
}

/// How a pattern's bindings refer into the value that it is matched against. What lies behind a
/// reference in that value does not count.
enum class Borrows : uint8_t { Nothing, Shared, Mutably };

Borrows borrows_of(const thir::Function& function, PatternId id, const Types& types) {
  const auto& node = function.patterns[id].node;
  Borrows most = Borrows::Nothing;
  if (std::holds_alternative<thir::Pointee>(node)) return most;
  if (const auto* binding = std::get_if<thir::Binding>(&node);
      binding != nullptr && binding->by_reference) {
    most = types[function.variables[binding->variable].type].is_mutable ? Borrows::Mutably
                                                                        : Borrows::Shared;
  }
  for (const PatternId part : parts_of(function, id))
    most = std::max(most, borrows_of(function, part, types));
  return most;
}

bool binds(const thir::Function& function, PatternId id) {
  return any_binding(function, id, [](const thir::Binding&) { return true; });
}

template <class Node>
bool holds_node(const thir::Function& function, PatternId id) {
  return std::holds_alternative<Node>(function.patterns[id].node) ||
         std::ranges::any_of(parts_of(function, id),
                             [&](PatternId part) { return holds_node<Node>(function, part); });
}

bool is_variant(const thir::Function& function, PatternId id, const Types& types) {
  const thir::Pattern& pattern = function.patterns[id];
  return std::holds_alternative<thir::Members>(pattern.node) && types.has_payloads(pattern.type);
}

bool takes_slice_apart(const thir::Function& function, PatternId id, const Types& types) {
  const thir::Pattern& pattern = function.patterns[id];
  return std::holds_alternative<thir::Elements>(pattern.node) &&
         types.kind(pattern.type) == TypeKind::Slice;
}

bool is_refutable(const thir::Function& function, PatternId id) {
  return holds_node<thir::Range>(function, id) || holds_node<thir::Elements>(function, id);
}

/// The positions of the parts that lead to a variable. It is false if the pattern does not bind it.
bool find_path(const thir::Function& function, PatternId id, thir::VariableId variable,
               std::vector<uint32_t>& path) {
  const auto* binding = std::get_if<thir::Binding>(&function.patterns[id].node);
  if (binding != nullptr && binding->variable == variable) return binding->by_reference;
  for (uint32_t i = 0; const PatternId part : parts_of(function, id)) {
    path.push_back(i++);
    if (find_path(function, part, variable, path)) return true;
    path.pop_back();
  }
  return false;
}

/// Whether the options borrow a variable from different members of enums. No reference can name
/// either, but a shared one may as well name a copy.
bool borrows_apart(const thir::Function& function, std::span<const PatternId> options,
                   thir::VariableId variable, const Types& types) {
  const auto has_variant = [&](const auto& self, PatternId id) -> bool {
    return is_variant(function, id, types) ||
           std::ranges::any_of(parts_of(function, id),
                               [&](PatternId part) { return self(self, part); });
  };
  std::vector<uint32_t> first;
  if (types[function.variables[variable].type].is_mutable ||
      !find_path(function, options.front(), variable, first) ||
      !has_variant(has_variant, options.front())) {
    return false;
  }
  return std::ranges::any_of(options.subspan(1), [&](PatternId option) {
    std::vector<uint32_t> path;
    return find_path(function, option, variable, path) && path != first;
  });
}

bool is_fragile(const thir::Function& function, PatternId id, const Types& types) {
  if (takes_slice_apart(function, id, types)) return true;
  if (is_variant(function, id, types)) return holds_node<thir::Pointee>(function, id);
  return std::ranges::any_of(parts_of(function, id),
                             [&](PatternId part) { return is_fragile(function, part, types); });
}

std::span<const PatternId> narrowed(std::span<const PatternId> options,
                                    std::span<const PatternId> choice) {
  const auto chosen = std::ranges::find_first_of(options, choice);
  return chosen == options.end() ? options : std::span(chosen, 1);
}

/// The values of a pattern on an integer of at most 32 bits, if they are few, as for a switch.
struct CaseValues {
  std::vector<uint32_t> values;
  bool matches_all = false;

  bool add(const thir::Function& function, const Constants& constants, PatternId id) {
    const auto& node = function.patterns[id].node;
    if (const auto* range = std::get_if<thir::Range>(&node)) {
      const TypeId type = function.patterns[id].type;
      if (Types::is_float(type) || Types::bits(type) > 32) return false;
      const int64_t low = constants.integer(range->low);
      const int64_t high = constants.integer(range->high);
      if (static_cast<uint64_t>(high - low) >= kWidestCaseRange) return false;
      for (int64_t value = low; value <= high; ++value)
        values.push_back(Types::truncate(type, value));
      return true;
    }
    if (std::holds_alternative<thir::Members>(node) || std::holds_alternative<thir::Elements>(node))
      return false;
    const auto parts = parts_of(function, id);
    matches_all |= parts.empty();
    return std::ranges::all_of(parts,
                               [&](PatternId part) { return add(function, constants, part); });
  }
};

bool are_disjoint(const thir::Function& function, const Constants& constants, PatternId id) {
  CaseValues cases;
  if (!cases.add(function, constants, id) || cases.matches_all) return false;
  std::ranges::sort(cases.values);
  return std::ranges::adjacent_find(cases.values) == cases.values.end();
}

/// Rust tries a guard again for each alternative that matches. This multiplies `choices` by the
/// alternatives in a pattern for which that can be noticed, in the order in which they are tried.
void expand(const thir::Function& function, const Constants& constants, PatternId id,
            bool guard_is_pure, std::vector<std::vector<PatternId>>& choices) {
  if (choices.size() > kMostChoices) return;
  if (!std::holds_alternative<thir::Alternatives>(function.patterns[id].node)) {
    for (const PatternId part : parts_of(function, id)) {
      expand(function, constants, part, guard_is_pure, choices);
    }
    return;
  }
  if ((guard_is_pure && !binds(function, id)) || are_disjoint(function, constants, id)) return;
  for (const auto& before : std::exchange(choices, {})) {
    for (const PatternId option : parts_of(function, id)) {
      if (choices.size() > kMostChoices) return;
      std::vector<std::vector<PatternId>> with_option = {before};
      with_option[0].push_back(option);
      expand(function, constants, option, guard_is_pure, with_option);
      choices.insert(choices.end(), with_option.begin(), with_option.end());
    }
  }
}

}  // namespace

Operand Body::test_range(const thir::Range& range, Operand value, Span span) {
  const auto compare = [&](BinaryOp op, ConstId bound) {
    return out_.binary(op, value, bound, ty::kBool, span);
  };
  if (range.low == range.high) {
    return range.low == Constants::kTrue ? value : compare(BinaryOp::Eq, range.low);
  }
  const Constant low = build_.cx.constants[range.low];
  if (Types::is_integer(low.type) && !Types::is_signed(low.type) && low.bits == 0) {
    return compare(BinaryOp::Le, range.high);
  }
  const BinaryOp below = range.excludes_high ? BinaryOp::Lt : BinaryOp::Le;
  const Operand above = compare(BinaryOp::Ge, range.low);
  return out_.combine(BinaryOp::BitAnd, above, compare(below, range.high), span);
}

Operand Body::test_length(const thir::Pattern& pattern, Operand source) {
  const auto& elements = std::get<thir::Elements>(pattern.node);
  const Span span = at(pattern.span);
  const uint32_t named = elements.parts.size - (elements.rest ? 1 : 0);
  if (elements.rest && named == 0) return Constants::kTrue;
  return out_.binary(elements.rest ? BinaryOp::Ge : BinaryOp::Eq,
                     out_.intrinsic(Intrinsic::len, id_, {&source, 1}, ty::kUsize, span),
                     build_.cx.constants.scalar(ty::kUsize, named), ty::kBool, span);
}

Operand Body::element_of(const thir::Pattern& pattern, uint32_t index, Operand source) {
  const auto& [parts, rest] = std::get<thir::Elements>(pattern.node);
  const Span span = at(pattern.span);
  const auto number = [&](uint32_t value) { return build_.cx.constants.scalar(ty::kUsize, value); };
  const auto before_end = [&](uint32_t count) {
    const Operand length = out_.intrinsic(Intrinsic::len, id_, {&source, 1}, ty::kUsize, span);
    return out_.binary(BinaryOp::Sub, length, number(count), ty::kUsize, span);
  };
  if (index != rest) {
    return out_.element(
        source, rest && index > *rest ? before_end(parts.size - index) : number(index), span);
  }
  const TypeId type = source_.patterns[source_.pattern_lists[parts][index]].type;
  if (types_.kind(type) == TypeKind::Slice) {
    const Operand operands[] = {source, number(index), before_end(parts.size - 1)};
    const TypeId reference = types_.reference(type, true);
    return out_.deref(out_.intrinsic(Intrinsic::subslice, id_, operands, reference, span), type);
  }
  std::vector<Operand> copies(types_.member_count(type));
  for (Operand& copy : copies) copy = out_.read(out_.member(source, index++, span), span);
  return out_.construct(copies, type, span);
}

Operand Body::part_of(PatternId id, uint32_t index, Operand source) {
  const thir::Pattern& pattern = source_.patterns[id];
  const Span span = at(pattern.span);
  if (std::holds_alternative<thir::Elements>(pattern.node))
    return element_of(pattern, index, source);
  if (const auto* members = std::get_if<thir::Members>(&pattern.node)) {
    const Operand member = out_.member(source, index, span);
    const TypeId type = source_.patterns[source_.pattern_lists[members->members][index]].type;
    const bool is_held = types_.is_opaque(type) && types_.member(pattern.type, index) != type;
    return is_held ? out_.deref(out_.read(member, span), type) : member;
  }
  if (!std::holds_alternative<thir::Pointee>(pattern.node)) return source;
  return out_.deref(out_.read(source, span), types_[pattern.type].element);
}

Operand Body::test(PatternId id, Operand source, const Choice& choice) {
  const thir::Pattern& pattern = source_.patterns[id];
  const Span span = at(pattern.span);
  if (const auto* range = std::get_if<thir::Range>(&pattern.node)) {
    return test_range(*range, out_.read(source, span), span);
  }
  const bool is_either = std::holds_alternative<thir::Alternatives>(pattern.node);
  const auto parts = is_either ? narrowed(parts_of(source_, id), choice) : parts_of(source_, id);
  const bool is_slice = takes_slice_apart(source_, id, types_);
  Operand result = is_slice ? test_length(pattern, source) : Constants::boolean(!is_either);
  for (uint32_t i = 0; i < parts.size(); ++i) {
    if (!is_refutable(source_, parts[i])) {
      if (is_either) return Constants::kTrue;
      continue;
    }
    const auto part = [&] { return test(parts[i], part_of(id, i, source), choice); };
    if (is_slice ||
        (is_variant(source_, id, types_) && holds_node<thir::Pointee>(source_, parts[i]))) {
      result = short_circuit(true, result, part, span);
    } else {
      result = out_.combine(is_either ? BinaryOp::BitOr : BinaryOp::BitAnd, result, part(), span);
    }
  }
  return result;
}

/// Each variable takes its value from the first option that matches.
void Body::gather_either(std::span<const PatternId> options, Operand source, const Choice& choice,
                         std::vector<Bound>& bound) {
  const size_t first = bound.size();
  gather(options.back(), source, choice, bound);
  for (const PatternId option : std::views::reverse(options.first(options.size() - 1))) {
    const Span span = at(source_.patterns[option].span);
    const Operand matches = test(option, source, choice);
    std::vector<Bound> own;
    gather(option, source, choice, own);
    for (const auto& [variable, value] : own) {
      Bound& known =
          *std::ranges::find(std::span(bound).subspan(first), variable, &Bound::variable);
      const TypeId type = source_.variables[variable].type;
      if (!borrows_apart(source_, options, variable, types_)) {
        known.value = out_.select(matches, value, known.value, held_as(type, types_), span);
        continue;
      }
      const Operand copy = out_.read(referent(value), span);
      const Operand other = out_.read(referent(known.value), span);
      known.value =
          out_.borrow(out_.select(matches, copy, other, types_[type].element, span), type, span);
    }
  }
}

/// The same with a branch for each option, so that only the one that matches is read.
void Body::gather_guarded(std::span<const PatternId> options, Operand source, const Choice& choice,
                          Kept& kept) {
  const Span span = at(source_.patterns[options.front()].span);
  const auto take = [&] {
    std::vector<Bound> own;
    gather(options.front(), source, choice, own);
    deliver(kept, own, span);
  };
  if (options.size() == 1) return take();
  branch(test(options.front(), source, choice), span, take,
         [&] { gather_guarded(options.subspan(1), source, choice, kept); });
}

Body::Kept Body::keep(PatternId id) {
  Kept kept;
  any_binding(source_, id, [&](const thir::Binding& binding) {
    if (std::ranges::count(kept | std::views::keys, binding.variable) == 0) {
      kept.emplace_back(binding.variable, Destination{source_.variables[binding.variable].type});
    }
    return false;
  });
  return kept;
}

void Body::deliver(Kept& kept, std::span<const Bound> bound, Span span) {
  for (auto& [variable, to] : kept) {
    deliver(to, std::ranges::find(bound, variable, &Bound::variable)->value, span);
  }
}

void Body::gather(PatternId id, Operand source, const Choice& choice, std::vector<Bound>& bound) {
  const thir::Pattern& pattern = source_.patterns[id];
  const Span span = at(pattern.span);
  const auto parts = parts_of(source_, id);
  if (std::holds_alternative<thir::Alternatives>(pattern.node)) {
    if (!binds(source_, id)) return;
    const auto options = narrowed(parts, choice);
    if (!is_fragile(source_, id, types_)) return gather_either(options, source, choice, bound);
    Kept kept = keep(id);
    gather_guarded(options, source, choice, kept);
    for (const auto& [variable, from] : kept) bound.push_back({variable, collect(from, span)});
    return;
  }
  if (const auto* binding = std::get_if<thir::Binding>(&pattern.node)) {
    const TypeId type = source_.variables[binding->variable].type;
    bound.push_back({binding->variable, binding->by_reference ? out_.borrow(source, type, span)
                                                              : read(source, pattern.type, span)});
  }
  for (uint32_t i = 0; i < parts.size(); ++i) {
    if (!binds(source_, parts[i])) continue;
    gather(parts[i], part_of(id, i, source), choice, bound);
  }
}

void Body::bind(thir::VariableId id, Operand value) {
  if (!out_.live()) return;
  const thir::Variable& variable = source_.variables[id];
  const bool needs_place = variable.is_mutable || (facts_.addressed[id] && !value.constant() &&
                                                   !types_.is_opaque(variable.type));
  if (needs_place) {
    out_.store(add_local(id), value, at(variable.span));
    return;
  }
  variables_[id] = value;
  if (build_.shows_variables) show(id, value);
  if (value.value() && !inlined_.span) {
    build_.function.names.emplace_back(value.value(), variable.name);
  }
}

Operand Body::add_local(thir::VariableId id) {
  const thir::Variable& variable = source_.variables[id];
  return variables_[id] = build_.function.add_local({local_name(id), held_as(variable.type, types_),
                                                     at(variable.span), variable.is_mutable});
}

void Body::bind(PatternId id, Operand source) {
  const thir::Pattern& pattern = source_.patterns[id];
  const auto* plain = std::get_if<thir::Binding>(&pattern.node);
  if (plain != nullptr && !plain->inner && !plain->by_reference) {
    return bind(plain->variable, read(source, pattern.type, at(pattern.span)));
  }
  std::vector<Bound> bound;
  gather(id, source, {}, bound);
  for (const auto& [variable, value] : bound) bind(variable, value);
}

void Body::declare(PatternId id) {
  any_binding(source_, id, [&](const thir::Binding& binding) {
    const thir::Variable& variable = source_.variables[binding.variable];
    const Span span = at(variable.span);
    out_.store(add_local(binding.variable), out_.undefined(held_as(variable.type, types_), span),
               span);
    return false;
  });
}

/// What the arms are matched against: a place only if they refer into it, or may want just a part.
Operand Body::subject(thir::ExprId id, std::span<const thir::Arm> arms) {
  Borrows borrows = Borrows::Nothing;
  for (const thir::Arm& arm : arms)
    borrows = std::max(borrows, borrows_of(source_, arm.pattern, types_));
  if (borrows == Borrows::Mutably) return writable(id);
  if (borrows == Borrows::Shared) return out_.address(locate(id), at(id));
  const TypeId type = source_.exprs[id].type;
  return types_.member_count(type) > 0 || types_.kind(type) == TypeKind::Slice ? access(id)
                                                                               : value(id);
}

Operand Body::lower(const thir::Let& node, TypeId, Span) {
  if (node.value) {
    bind(node.pattern, subject(node.value, std::array{thir::Arm{node.pattern}}));
  } else {
    declare(node.pattern);
  }
  return Constants::kUnit;
}

Operand Body::condition(thir::ExprId id, Tested& tested) {
  tested = {};
  const auto* node = std::get_if<thir::Matches>(&source_.exprs[id].node);
  if (node == nullptr || !out_.live()) return value(id);
  tested = {node->pattern, subject(node->value, std::array{thir::Arm{node->pattern}})};
  return test(tested.pattern, tested.source);
}

void Body::bind_tested(const Tested& tested) {
  if (tested.pattern) bind(tested.pattern, tested.source);
}

bool Body::can_bind_early(thir::ExprId condition) const {
  const auto* test = std::get_if<thir::Matches>(&source_.exprs[condition].node);
  return test == nullptr || !is_fragile(source_, test->pattern, types_);
}

/// It is an operand of `&&`, and so may stand in a branch that its variables must outlive.
Operand Body::lower(const thir::Matches& node, TypeId, Span span) {
  const Operand source = subject(node.value, std::array{thir::Arm{node.pattern}});
  const Operand matches = test(node.pattern, source);
  const auto bind_all = [&] {
    std::vector<Bound> bound;
    gather(node.pattern, source, {}, bound);
    for (const auto& [variable, value] : bound) out_.store(add_local(variable), value, span);
  };
  if (is_fragile(source_, node.pattern, types_)) {
    branch(matches, span, bind_all, nullptr);
  } else {
    bind_all();
  }
  return matches;
}

Operand Body::guard(const thir::Arm& arm, Operand matches, const std::function<void()>& bind_all) {
  const Span span = at(source_.patterns[arm.pattern].span);
  const bool waits = is_fragile(source_, arm.pattern, types_);
  if (!waits) bind_all();
  if (!waits && (matches == Constants::kTrue || can_speculate(source_, arm.guard, types_))) {
    return out_.combine(BinaryOp::BitAnd, matches, value(arm.guard), span);
  }
  const auto passes = [&] {
    if (waits) bind_all();
    return value(arm.guard);
  };
  return short_circuit(true, matches, passes, span);
}

Operand Body::try_each(const thir::Arm& arm, Operand source, std::span<const Choice> choices) {
  const Span span = at(source_.patterns[arm.pattern].span);
  Kept kept = keep(arm.pattern);
  const auto attempt = [&](const Choice& choice) {
    return guard(arm, test(arm.pattern, source, choice), [&] {
      std::vector<Bound> bound;
      gather(arm.pattern, source, choice, bound);
      deliver(kept, bound, span);
      for (const auto& [variable, value] : bound) bind(variable, value);
    });
  };
  Operand matched = attempt(choices[0]);
  for (const Choice& choice : choices.subspan(1)) {
    matched = short_circuit(false, matched, [&] { return attempt(choice); }, span);
  }
  for (const auto& [variable, from] : kept) bind(variable, collect(from, span));
  return matched;
}

Operand Body::arm_condition(const thir::Arm& arm, Operand source, bool& is_bound) {
  is_bound = false;
  if (!arm.guard) return test(arm.pattern, source);
  std::vector<Choice> choices(1);
  expand(source_, build_.cx.constants, arm.pattern, can_speculate(source_, arm.guard, types_),
         choices);
  if (choices.size() > kMostChoices) {
    build_.cx.diagnostics.report(
        Code::limit_exceeded, at(source_.patterns[arm.pattern].span),
        fmt::format("a pattern with a guard may match in at most {} ways", kMostChoices));
    choices.assign(1, {});
  }
  is_bound = choices.size() > 1 || !is_fragile(source_, arm.pattern, types_);
  if (choices.size() > 1) return try_each(arm, source, choices);
  return guard(arm, test(arm.pattern, source), [&] { bind(arm.pattern, source); });
}

/// The values that select each arm but the last, if a switch can do the job. `OpSwitch` may run
/// the lanes of one case apart if their values differ, so it cannot serve an arm that would notice.
std::optional<Body::Cases> Body::cases_of(std::span<const thir::Arm> arms) const {
  Cases cases;
  std::unordered_set<uint32_t> taken;
  for (const thir::Arm& arm : arms) {
    CaseValues own;
    if (arm.guard || !own.add(source_, build_.cx.constants, arm.pattern)) return std::nullopt;
    if ((own.matches_all || own.values.size() > 1) && facts_.is_convergent &&
        is_convergent(source_, arm.body, build_.facts)) {
      return std::nullopt;
    }
    if (own.matches_all || &arm == &arms.back()) break;
    std::erase_if(own.values, [&](uint32_t value) { return !taken.insert(value).second; });
    cases.push_back(std::move(own.values));
  }
  if (taken.size() < 2 || taken.size() > kMostCases) return std::nullopt;
  return cases;
}

Operand Body::lower_switch(std::span<const thir::Arm> arms, const Cases& values, Operand source,
                           TypeId type, Span span) {
  const Operand selector = out_.read(source, span);
  Destination result{type};
  const BlockId merge = open_selection(span);
  std::vector<BlockId> blocks;
  std::vector<Case> cases;
  for (const std::vector<uint32_t>& of_arm : values) {
    blocks.push_back(out_.new_block());
    for (const uint32_t value : of_arm) cases.push_back({value, blocks.back()});
  }
  blocks.push_back(out_.new_block());
  out_.end(Switch{selector, blocks.back(), build_.function.case_lists.add(cases)}, span);
  for (size_t i = 0; i < blocks.size(); ++i) {
    out_.start(blocks[i]);
    bind(arms[i].pattern, source);
    run_way(arms[i].body, result);
    out_.jump(merge, {});
  }
  close(merge);
  return collect(result, span);
}

Operand Body::lower(const thir::Match& node, TypeId type, Span span) {
  auto arms = source_.arms[node.arms];
  // The arms without a guard cover every value, so the last of them needs no test.
  while (!arms.empty() && arms.back().guard) arms = arms.first(arms.size() - 1);
  const Operand source = subject(node.value, arms);
  if (arms.empty()) out_.end(Unreachable{}, span);
  if (!out_.live()) return Constants::kUnit;

  const TypeId scalar = types_.scalar_of(build_.function.type_of(source, build_.cx.constants));
  if (Types::is_integer(scalar) && !(source_.is_library && source.constant())) {
    if (const auto cases = cases_of(arms)) {
      return lower_switch(arms, *cases, source, type, at(node.value));
    }
  }
  const uint32_t count = arms.size() - 1;
  bool is_bound = false;
  const auto body = [&](uint32_t way) {
    if (way == count || !is_bound) bind(arms[way].pattern, source);
    return arms[way].body;
  };
  return chain(
      {count, true, [&](uint32_t way) { return arm_condition(arms[way], source, is_bound); }, body,
       [&](uint32_t way) { return at(source_.patterns[arms[way].pattern].span); }},
      type);
}

}  // namespace gpuc::mir
