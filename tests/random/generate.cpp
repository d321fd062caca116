// The functions, places and control flow of a random program.
#include <algorithm>
#include <utility>

#include "tests/random/generator.h"

namespace gpuc::random {
namespace {

void add_parts(const Node& whole, Type type, std::vector<Node>& found) {
  if (whole.type == type) return found.push_back(whole);
  if (whole.type == Type::Array) {
    if (type == Type::U32) found.push_back({Kind::Index, type, 0, {}, {whole}});
    return;
  }
  for (uint32_t i = 0; const Type member : members_of(whole.type)) {
    add_parts({Kind::Member, member, i++, {}, {whole}}, type, found);
  }
}

}  // namespace

Node observation_of(Node value) {
  if (value.type != Type::U32) value = {Kind::Digest, Type::U32, 0, {}, {value}};
  return {Kind::Observe, Type::Unit, 0, {}, {std::move(value)}};
}

Generator::Generator(uint64_t seed, bool subgroup_operations) : random_(seed) {
  // Few operations make a program that the early-exit rule accepts as it is.
  if (subgroup_operations) subgroup_percent_ = chance(50) ? 4 : 25;
  makes_zeros_ = chance(50);
  // With only a few more types in each program, values of one type meet often.
  constexpr auto kFirst = static_cast<uint32_t>(Type::U64);
  for (uint32_t more = below(4); more > 0; --more) {
    const auto type = static_cast<Type>(kFirst + below(static_cast<uint32_t>(Type::Pair) - kFirst));
    types_.insert(types_.end(), {type, type, type, scalar_of(type)});
  }
}

Program Generator::run(bool may_panic) {
  program_.may_panic = may_panic;
  program_.in_buffer = may_panic || chance(50);
  program_.is_precise = chance(40);
  for (uint32_t helpers = below(4); helpers > 0; --helpers) {
    is_const_ = !may_panic && chance(35);
    const std::array types = {pick(types_), pick(types_), chance(20) ? Type::Unit : pick(types_)};
    add_function(types[0], types[1], types[2], 14);
  }
  is_const_ = false;
  add_function(Type::U32, Type::U32, Type::Unit, 20 + below(40));
  return std::move(program_);
}

Program Generator::run_foldable() {
  program_.is_precise = chance(70);
  variables_ = {{kLane, Type::U32, false}, {kArgument, Type::U32, false}};
  const Operands of = [&](Type type) { return foldable(type, 2); };
  Node body{Kind::Block};
  while (body.children.size() < 24) {
    const Type type = chance(40) ? pick(std::array{Type::UVec2, Type::IVec4}) : pick(types_);
    if (type == Type::Bool)
      body.children.push_back(observation_of({Kind::Cast, Type::U32, 0, {}, {comparison(of)}}));
    if (!is_numeric(type)) continue;
    // A variable lets operands of this type differ between lanes.
    const Node value = numeric_operation(type, of);
    const Node variable{Kind::Variable, type, next_id_++};
    body.children.push_back({Kind::Let, Type::Unit, variable.id, {}, {value}});
    body.children.push_back(observation_of(variable));
    variables_.push_back({variable.id, type, false});
  }
  body.children.push_back(literal(Type::Unit));
  program_.functions.push_back({Type::U32, Type::U32, std::move(body)});
  return std::move(program_);
}

void Generator::add_function(Type argument, Type borrowed, Type result, int size) {
  variables_ = {
      {kLane, Type::U32, false}, {kArgument, argument, true}, {kBorrowed, borrowed, true, true}};
  result_ = result;
  budget_ = size;
  Node body = block(result, 6, 2 + below(3));
  program_.functions.push_back({argument, borrowed, std::move(body), is_const_, chance(35)});
}

/// A variable or a part of one that has the type.
std::optional<Node> Generator::place(Type type, bool to_write, int depth) {
  std::vector<Node> found;
  for (const Variable& variable : variables_) {
    if (variable.is_borrowed || (to_write && !variable.is_mutable)) continue;
    add_parts({Kind::Variable, variable.type, variable.id, variable.is_reference ? "*" : ""}, type,
              found);
  }
  if (found.empty()) return std::nullopt;
  Node chosen = pick(found);
  if (chosen.kind != Kind::Index) return chosen;
  chosen.children.push_back(expression(Type::U32, depth - 2));
  if (program_.may_panic && chance(40)) {
    // A panic that constants make certain would be an error.
    chosen.op = "5";
    chosen.children[1] = {Kind::Hidden, Type::U32, 0, {}, {chosen.children[1]}};
  }
  return chosen;
}

Node Generator::leaf(Type type) {
  if (auto known = chance(75) ? place(type, false, 0) : std::nullopt) return *known;
  if (type == Type::Bool) return condition(0);
  return any_literal(type);
}

/// Mostly one that parts the lanes.
Node Generator::condition(int depth) {
  if (depth > 0 && chance(35)) return expression(Type::Bool, depth - 1);
  const uint32_t modulus = 2 + below(3);
  Node lane{Kind::Variable, Type::U32, kLane};
  Node other = leaf(Type::U32);
  // With a loop's own variable, lanes leave it in different rounds.
  if (!labels_.empty() && chance(40) &&
      std::ranges::count(variables_, labels_.back().id, &Variable::id) != 0) {
    other = {Kind::Variable, Type::U32, labels_.back().id};
  }
  Node mixed{Kind::Binary, Type::U32, 0, chance(50) ? "+" : "^", {lane, other}};
  Node rest{Kind::Binary, Type::U32, 0, "&", {mixed, literal(Type::U32, modulus * 2 - 1)}};
  return {
      Kind::Binary, Type::Bool, 0, pick(kComparisons), {rest, literal(Type::U32, below(modulus))}};
}

bool Generator::wants_subgroup_operation(uint32_t times) {
  return !is_const_ && chance(subgroup_percent_ * times);
}

Node Generator::subgroup_operation(Type type, int depth) {
  if (type == Type::Bool) return {Kind::Subgroup, type, 0, "subgroup_any", {condition(depth - 1)}};
  if (chance(70)) {
    return {Kind::Subgroup,
            type,
            0,
            "subgroup_ballot",
            {chance(70) ? literal(Type::Bool, 1) : condition(depth - 1)}};
  }
  const char* name = chance(50) ? "subgroup_i_add" : "subgroup_broadcast_first";
  return {Kind::Subgroup, type, 0, name, {expression(type, depth - 1)}};
}

Node Generator::expression(Type type, int depth) {
  if (type == Type::Unit) return block(type, depth, 1);
  if ((type == Type::U32 || type == Type::Bool) && wants_subgroup_operation(1)) {
    return subgroup_operation(type, depth);
  }
  if (depth <= 0 || --budget_ < 0 || chance(30)) return leaf(type);
  if (auto called = chance(20) ? call(type, depth) : std::nullopt) return *called;
  return chance(60) ? operation(type, depth) : construct(type, depth);
}

std::optional<Node> Generator::call(std::optional<Type> type, int depth) {
  if (program_.functions.empty()) return std::nullopt;
  const uint32_t id = below(program_.functions.size());
  const Function& callee = program_.functions[id];
  if ((type && *type != callee.body.type) || (is_const_ && !callee.is_const)) return std::nullopt;
  if (callee.is_const && chance(60)) {
    return Node{Kind::Constant,
                callee.body.type,
                id,
                {},
                {literal(Type::U32, below(kLanes)), any_literal(callee.argument),
                 any_literal(callee.borrowed)}};
  }
  Node argument = expression(callee.argument, depth - 1);
  Node borrowed = place(callee.borrowed, true, depth).value_or(literal(callee.borrowed, 1));
  return Node{Kind::Call, callee.body.type, id, {}, {argument, borrowed}};
}

Node Generator::jump(int depth) {
  if (!is_in_closure_ && (labels_.empty() || chance(15)))
    return {Kind::Return, Type::Unit, 0, {}, {value_for(result_, depth)}};
  const Label label = chance(50) ? labels_.back() : pick(labels_);
  if (label.is_loop && chance(35)) return {Kind::Continue, Type::Unit, label.id};
  return {Kind::Break, Type::Unit, label.id, {}, {value_for(label.type, depth)}};
}

Node Generator::value_for(Type type, int depth) {
  return type == Type::Unit ? literal(type) : expression(type, depth - 2);
}

Node Generator::observe(int depth) {
  const Type type = pick(types_);
  if (type == Type::U32 || !is_numeric(type)) return observation_of(expression(Type::U32, depth));
  return observation_of(chance(50) ? operation(type, depth) : expression(type, depth));
}

/// If it `leaves`, its last statement is a jump.
Node Generator::block(Type type, int depth, uint32_t statements, bool leaves) {
  const size_t outer = variables_.size();
  Node node{Kind::Block, type};
  if (budget_ < 0) statements = std::min(statements, 1U);
  for (uint32_t i = 0; i < statements; ++i) node.children.push_back(statement(depth - 1));
  for (size_t i = outer; i < variables_.size() && !leaves; ++i) {
    const Node variable{Kind::Variable, variables_[i].type, variables_[i].id};
    if (variable.type == Type::Record || chance(30)) continue;
    node.children.push_back(is_numeric(variable.type) ? observation_of(variable) : observe(0));
  }
  if (leaves) node.children.push_back(jump(depth));
  node.children.push_back(leaves ? literal(type) : value_for(type, depth + 1));
  variables_.resize(outer);
  return node;
}

Node Generator::way(Type type, int depth) {
  return block(type, depth, below(3), chance(labels_.empty() ? 8 : 35));
}

Node Generator::branches(Type type, int depth) {
  Node node{Kind::If, type};
  // Now and then a chain too long to be nested.
  const bool is_long = budget_ > 20 && chance(2);
  for (uint32_t count = is_long ? 34 : 1 + below(4) / 3; count > 0; --count) {
    node.children.push_back(
        is_long ? Node{Kind::Logical, Type::Bool, 0, "&&", {condition(0), condition(0)}}
                : condition(depth));
    node.children.push_back(way(type, is_long ? 1 : depth));
  }
  node.children.push_back(type == Type::Unit && chance(60) ? block(type, 0, 0) : way(type, depth));
  if (type == Type::Unit && chance(50)) node.op = pick(std::array{"flag", "option", "result"});
  return node;
}

std::vector<Alternative> Generator::pattern(Type type) {
  std::vector<Alternative> alternatives(1 + below(5) / 3 + below(5) / 4);
  uint32_t next = below(4);
  for (Alternative& alternative : alternatives) {
    if (type == Type::U32) {
      alternative.scalars = {Alternative::Range{next, next + below(4) / 3}};
      next += 2 + below(2);
      continue;
    }
    alternative = {{std::nullopt, std::nullopt}, below(2)};
    const uint32_t low = below(4);
    alternative.scalars[below(2)] = Alternative::Range{low, low + below(3)};
  }
  return alternatives;
}

Node Generator::match(Type type, int depth) {
  const auto small = [&] {
    return Node{
        Kind::Binary, Type::U32, 0, "&", {expression(Type::U32, depth - 2), literal(Type::U32, 7)}};
  };
  const bool guards = chance(40);
  const Node value =
      chance(30) ? Node{Kind::Aggregate, Type::Pair, 0, {}, {small(), small()}} : small();
  Node node{Kind::Match, type, 0, !guards && chance(50) ? "enum" : "", {value}};
  for (uint32_t left = 2 + below(3); left-- > 0;) {
    Node arm{Kind::Arm, type, next_id_++};
    arm.pattern = pattern(value.type);
    if (left == 0) arm.pattern = {{{members_of(value.type).size() / 2 + 1, std::nullopt}}};
    variables_.push_back({arm.id, Type::U32, false});
    arm.children.push_back(way(type, depth - 1));
    if (left > 0 && guards && chance(60)) arm.children.push_back(condition(depth));
    variables_.pop_back();
    node.children.push_back(std::move(arm));
  }
  return node;
}

Node Generator::loop(Type type, int depth) {
  const uint64_t id = next_id_++;
  Node node{type != Type::Unit ? Kind::Loop
                               : pick(std::array{Kind::Loop, Kind::While, Kind::For, Kind::For}),
            type, id};
  if (node.kind == Kind::Loop) node.children = {expression(Type::U32, 1), value_for(type, 2)};
  if (node.kind == Kind::Loop && wants_subgroup_operation(3)) node.op = "ballot";
  if (node.kind == Kind::For) {
    node.op = pick(std::array{"..", "..", "..=", "rev", "step_by", "array"});
    node.children = {expression(node.op == "array" ? Type::Array : Type::U32, 1),
                     expression(Type::U32, 2)};
  }
  if (node.kind == Kind::For && !is_const_ && chance(50)) {
    node.adaptors =
        pick(std::array{"", ".map(|x| x + 3).map(|x| x - 3)", ".filter(|x| x % 1 == 0)",
                        ".zip(0..9).map(|(x, _)| x)", ".enumerate().map(|both| both.1)",
                        ".take(7).skip(0)", ".filter_map(Some)", ".take_while(|_| true)"});
    node.consumer = pick(std::array{"", "", "any", "all", "find_map"});
  }
  if (!node.consumer.empty()) {
    variables_.push_back({id, Type::U32, false});
    node.children.push_back(closure_body({id, type, true}, type, depth, 1 + below(4)));
    variables_.pop_back();
    return node;
  }
  labels_.push_back({id, type, true});
  if (node.kind == Kind::While) node.children = {condition(depth)};
  variables_.push_back({id, Type::U32, false});
  node.children.push_back(block(Type::Unit, depth, 1 + below(4), chance(8)));
  variables_.pop_back();
  labels_.pop_back();
  return node;
}

Node Generator::closure_body(Label label, Type type, int depth, uint32_t statements) {
  std::vector<Label> outer = std::exchange(labels_, {label});
  const bool was_in_closure = std::exchange(is_in_closure_, true);
  Node body = block(type, depth, statements);
  is_in_closure_ = was_in_closure;
  labels_ = std::move(outer);
  return body;
}

Node Generator::construct(Type type, int depth) {
  const uint32_t roll = below(100);
  if (roll < 36) return branches(type, depth);
  if (roll < 52) return match(type, depth);
  if (roll < 86 && labels_.size() < 4) return loop(type, depth);
  if (roll < 88) return block(type, depth, 1 + below(2));
  if (!is_const_ && chance(50)) {
    const Label label{next_id_++, type, false};
    const char* call = pick(std::array{"({})()", "call_once({})", "true.then({}).unwrap()"});
    return {Kind::Labelled, type, label.id, call, {closure_body(label, type, depth, 1 + below(3))}};
  }
  labels_.push_back({next_id_++, type, false});
  Node node{Kind::Labelled, type, labels_.back().id, {}, {block(type, depth, 1 + below(3))}};
  labels_.pop_back();
  return node;
}

Node Generator::let(int depth) {
  const Type type = pick(types_);
  const bool is_mutable = chance(70);
  Node node{Kind::Let, Type::Unit, next_id_++, is_mutable ? "mut " : "", {expression(type, depth)}};
  if (chance(15)) node.children = {condition(0), node.children[0], expression(type, depth - 1)};
  variables_.push_back({node.id, type, is_mutable});
  return node;
}

Node Generator::borrow(const Node& target, int depth) {
  const Node* root = &target;
  while (root->kind != Kind::Variable) root = &root->children[0];
  const size_t owner = std::ranges::find(variables_, root->id, &Variable::id) - variables_.begin();
  Node node{Kind::Borrow,
            Type::Unit,
            next_id_++,
            pick(std::array{"", "later", "tuple", "array", "struct", "twice"}),
            {target, {}}};
  if (target.kind == Kind::Index && chance(70)) {
    Node other = target;
    other.children[1] = {Kind::Hidden, Type::U32, 0, {}, {expression(Type::U32, depth - 2)}};
    node.children.insert(node.children.end(), {condition(0), other});
  }
  variables_[owner].is_borrowed = true;
  variables_.push_back({node.id, target.type, true, true});
  node.children[1] = block(Type::Unit, depth, 1 + below(3));
  variables_.pop_back();
  variables_[owner].is_borrowed = false;
  return node;
}

Node Generator::statement(int depth) {
  const uint32_t roll = below(100);
  if (depth > 0 && --budget_ >= 0 && roll < 45) return construct(Type::Unit, depth);
  if (roll >= 88) return let(depth);
  if (program_.may_panic && chance(8)) {
    const char* form = pick(
        std::array{"assert!({})", "assert_ne!({}, false)", "{}.then_some(()).expect(\"no\")",
                   "match {} {{ true => (), false => unreachable!() }}", "if !{} {{ fail(v0) }}"});
    const Node either{Kind::Logical, Type::Bool, 0, "||", {condition(0), condition(depth)}};
    return {Kind::Assert, Type::Unit, 0, form, {either}};
  }
  if (auto called = roll >= 80 ? call(std::nullopt, depth) : std::nullopt) return *called;
  const Type type = pick(types_);
  auto target = roll >= 66 || chance(25) ? place(type, true, depth) : std::nullopt;
  if (!target) return observe(depth);
  if (depth > 0 && chance(target->kind == Kind::Index ? 60 : 25)) return borrow(*target, depth);
  const char* op = is_number(type) && chance(60) ? arithmetic_operator(type) : "";
  return {Kind::Assign, Type::Unit, 0, op, {*target, right_operand(op, expression(type, depth))}};
}

Program generate(uint64_t seed, bool subgroup_operations) {
  return Generator(seed, subgroup_operations).run();
}

Program generate_panicking(uint64_t seed) { return Generator(seed, false).run(true); }

Program generate_foldable(uint64_t seed) { return Generator(seed, false).run_foldable(); }

Results inputs_for(uint64_t seed) {
  std::mt19937_64 random(~seed);
  Results inputs(kLanes);
  for (uint32_t& input : inputs) input = random() % 4 == 0 ? random() : random() % 16;
  return inputs;
}

}  // namespace gpuc::random
