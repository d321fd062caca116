// Makes well-typed programs that end, cannot panic and satisfy rustc's borrow checker, with jumps
// in every position that an expression has.
#include <algorithm>
#include <random>

#include "tests/random/program.h"

namespace gpuc::random {
namespace {

constexpr Type kValueTypes[] = {Type::U32,  Type::U32,  Type::U32,   Type::I32,
                                Type::Bool, Type::Pair, Type::Array, Type::Record};
constexpr uint32_t kEdgeValues[] = {0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0xFFFFFFF9, 31, 32, 33};
constexpr const char* kArithmetic[] = {"+", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"};
constexpr const char* kComparisons[] = {"==", "!=", "<", "<=", ">", ">="};

Node literal(Type type, uint32_t bits = 0) { return {Kind::Literal, type, bits}; }

class Generator {
 public:
  Generator(uint64_t seed, bool subgroup_operations) : random_(seed) {
    // Few operations make a program that the early-exit rule accepts as it is.
    if (subgroup_operations) subgroup_percent_ = chance(50) ? 4 : 25;
  }

  Program run() {
    program_.in_buffer = chance(50);
    for (uint32_t helpers = below(4); helpers > 0; --helpers) {
      add_function(pick(kValueTypes), pick(kValueTypes),
                   chance(20) ? Type::Unit : pick(kValueTypes), 14);
    }
    add_function(Type::U32, Type::U32, Type::Unit, 20 + below(40));
    return std::move(program_);
  }

 private:
  struct Variable {
    uint32_t id;
    Type type;
    bool is_mutable;
    bool is_reference = false;
    bool is_borrowed = false;
  };
  struct Label {
    uint32_t id;
    Type type;
    bool is_loop;
  };

  uint32_t below(size_t count) { return random_() % count; }
  bool chance(uint32_t percent) { return below(100) < percent; }
  template <class Items>
  auto pick(const Items& items) -> std::decay_t<decltype(items[0])> {
    return items[below(std::size(items))];
  }

  void add_function(Type argument, Type borrowed, Type result, int size) {
    variables_ = {
        {kLane, Type::U32, false}, {kArgument, argument, true}, {kBorrowed, borrowed, true, true}};
    result_ = result;
    budget_ = size;
    Node body = block(result, 6, 2 + below(3));
    program_.functions.push_back({argument, borrowed, std::move(body)});
  }

  /// A variable or a part of one that has the type.
  std::optional<Node> place(Type type, bool to_write, int depth) {
    std::vector<Node> found;
    for (const Variable& variable : variables_) {
      if (variable.is_borrowed || (to_write && !variable.is_mutable)) continue;
      add_parts({Kind::Variable, variable.type, variable.id, variable.is_reference ? "*" : ""},
                type, found);
    }
    if (found.empty()) return std::nullopt;
    Node chosen = pick(found);
    if (chosen.kind == Kind::Index) chosen.children.push_back(expression(Type::U32, depth - 2));
    return chosen;
  }

  static void add_parts(const Node& whole, Type type, std::vector<Node>& found) {
    if (whole.type == type) return found.push_back(whole);
    if (whole.type == Type::Array) {
      if (type == Type::U32) found.push_back({Kind::Index, type, 0, {}, {whole}});
      return;
    }
    for (uint32_t i = 0; const Type member : members_of(whole.type)) {
      add_parts({Kind::Member, member, i++, {}, {whole}}, type, found);
    }
  }

  Node leaf(Type type) {
    if (auto known = chance(75) ? place(type, false, 0) : std::nullopt) return *known;
    if (type == Type::Bool) return condition(0);
    return literal(type, chance(15) ? pick(kEdgeValues) : below(9));
  }

  /// Mostly one that parts the lanes.
  Node condition(int depth) {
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
    return {Kind::Binary,
            Type::Bool,
            0,
            pick(kComparisons),
            {rest, literal(Type::U32, below(modulus))}};
  }

  Node subgroup_operation(Type type, int depth) {
    if (type == Type::Bool)
      return {Kind::Subgroup, type, 0, "subgroup_any", {condition(depth - 1)}};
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

  Node operation(Type type, int depth) {
    const auto of = [&](Type operand) { return expression(operand, depth - 1); };
    if (type == Type::Bool) {
      if (chance(15)) return {Kind::Unary, type, 0, "!", {of(type)}};
      if (chance(50))
        return {Kind::Logical, type, 0, chance(50) ? "&&" : "||", {condition(depth), of(type)}};
      const Type compared = pick(kValueTypes);
      const bool is_ordered = compared == Type::U32 || compared == Type::I32;
      return {Kind::Binary,
              type,
              0,
              kComparisons[below(is_ordered ? 6 : 2)],
              {of(compared), of(compared)}};
    }
    if (type == Type::U32 || type == Type::I32) {
      if (chance(10)) return {Kind::Unary, type, 0, type == Type::I32 ? "-" : "!", {of(type)}};
      if (chance(20))
        return {Kind::Cast,
                type,
                0,
                {},
                {of(chance(30)          ? Type::Bool
                    : type == Type::U32 ? Type::I32
                                        : Type::U32)}};
      if (type == Type::U32 && chance(8))
        return {Kind::Member, type, below(2), {}, {of(Type::Pair)}};
      if (type == Type::U32 && chance(8))
        return {Kind::Index, type, 0, {}, {of(Type::Array), of(type)}};
      return {Kind::Binary, type, 0, pick(kArithmetic), {of(type), of(type)}};
    }
    Node aggregate{Kind::Aggregate, type};
    for (const Type member : members_of(type)) aggregate.children.push_back(of(member));
    return aggregate;
  }

  Node expression(Type type, int depth) {
    if (type == Type::Unit) return block(type, depth, 1);
    if ((type == Type::U32 || type == Type::Bool) && chance(subgroup_percent_)) {
      return subgroup_operation(type, depth);
    }
    if (depth <= 0 || --budget_ < 0 || chance(30)) return leaf(type);
    if (auto called = chance(20) ? call(type, depth) : std::nullopt) return *called;
    return chance(60) ? operation(type, depth) : construct(type, depth);
  }

  std::optional<Node> call(std::optional<Type> type, int depth) {
    if (program_.functions.empty()) return std::nullopt;
    const uint32_t id = below(program_.functions.size());
    const Function& callee = program_.functions[id];
    if (type && *type != callee.body.type) return std::nullopt;
    Node argument = expression(callee.argument, depth - 1);
    Node borrowed = place(callee.borrowed, true, depth).value_or(literal(callee.borrowed, 1));
    return Node{Kind::Call, callee.body.type, id, {}, {argument, borrowed}};
  }

  Node jump(int depth) {
    if (labels_.empty() || chance(15))
      return {Kind::Return, Type::Unit, 0, {}, {value_for(result_, depth)}};
    const Label label = chance(50) ? labels_.back() : pick(labels_);
    if (label.is_loop && chance(35)) return {Kind::Continue, Type::Unit, label.id};
    return {Kind::Break, Type::Unit, label.id, {}, {value_for(label.type, depth)}};
  }

  Node value_for(Type type, int depth) {
    return type == Type::Unit ? literal(type) : expression(type, depth - 2);
  }

  Node observe(int depth) {
    return {Kind::Observe, Type::Unit, 0, {}, {expression(Type::U32, depth)}};
  }

  /// If it `leaves`, its last statement is a jump.
  Node block(Type type, int depth, uint32_t statements, bool leaves = false) {
    const size_t outer = variables_.size();
    Node node{Kind::Block, type};
    if (budget_ < 0) statements = std::min(statements, 1U);
    for (uint32_t i = 0; i < statements; ++i) node.children.push_back(statement(depth - 1));
    for (size_t i = outer; i < variables_.size() && !leaves; ++i) {
      if (variables_[i].type != Type::Record && chance(70)) node.children.push_back(observe(0));
    }
    if (leaves) node.children.push_back(jump(depth));
    node.children.push_back(leaves ? literal(type) : value_for(type, depth + 1));
    variables_.resize(outer);
    return node;
  }

  Node way(Type type, int depth) {
    return block(type, depth, below(3), chance(labels_.empty() ? 8 : 35));
  }

  Node branches(Type type, int depth) {
    Node node{Kind::If, type};
    // Now and then a chain too long to be nested.
    const bool is_long = budget_ > 20 && chance(2);
    for (uint32_t count = is_long ? 34 : 1 + below(4) / 3; count > 0; --count) {
      node.children.push_back(
          is_long ? Node{Kind::Logical, Type::Bool, 0, "&&", {condition(0), condition(0)}}
                  : condition(depth));
      node.children.push_back(way(type, is_long ? 1 : depth));
    }
    node.children.push_back(type == Type::Unit && chance(60) ? block(type, 0, 0)
                                                             : way(type, depth));
    return node;
  }

  std::vector<Alternative> pattern(Type type) {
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

  Node match(Type type, int depth) {
    const auto small = [&] {
      return Node{Kind::Binary,
                  Type::U32,
                  0,
                  "&",
                  {expression(Type::U32, depth - 2), literal(Type::U32, 7)}};
    };
    const bool guards = chance(40);
    const Node value =
        chance(30) ? Node{Kind::Aggregate, Type::Pair, 0, {}, {small(), small()}} : small();
    Node node{Kind::Match, type, 0, {}, {value}};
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

  Node loop(Type type, int depth) {
    const uint32_t id = next_id_++;
    Node node{type != Type::Unit ? Kind::Loop
                                 : pick(std::array{Kind::Loop, Kind::While, Kind::For, Kind::For}),
              type, id};
    if (node.kind == Kind::Loop) node.children = {expression(Type::U32, 1), value_for(type, 2)};
    if (node.kind == Kind::Loop && chance(subgroup_percent_ * 3)) node.op = "ballot";
    if (node.kind == Kind::For) {
      node.op = pick(std::array{"..", "..", "..=", "rev", "step_by", "array"});
      node.children = {expression(node.op == "array" ? Type::Array : Type::U32, 1),
                       expression(Type::U32, 2)};
    }
    labels_.push_back({id, type, true});
    if (node.kind == Kind::While) node.children = {condition(depth)};
    variables_.push_back({id, Type::U32, false});
    node.children.push_back(block(Type::Unit, depth, 1 + below(4), chance(8)));
    variables_.pop_back();
    labels_.pop_back();
    return node;
  }

  Node construct(Type type, int depth) {
    const uint32_t roll = below(100);
    if (roll < 36) return branches(type, depth);
    if (roll < 52) return match(type, depth);
    if (roll < 86 && labels_.size() < 4) return loop(type, depth);
    if (roll < 90) return block(type, depth, 1 + below(2));
    labels_.push_back({next_id_++, type, false});
    Node node{Kind::Labelled, type, labels_.back().id, {}, {block(type, depth, 1 + below(3))}};
    labels_.pop_back();
    return node;
  }

  Node let(int depth) {
    const Type type = pick(kValueTypes);
    const bool is_mutable = chance(70);
    Node node{
        Kind::Let, Type::Unit, next_id_++, is_mutable ? "mut " : "", {expression(type, depth)}};
    if (chance(15)) node.children = {condition(0), node.children[0], expression(type, depth - 1)};
    variables_.push_back({node.id, type, is_mutable});
    return node;
  }

  Node borrow(const Node& target, int depth) {
    const Node* root = &target;
    while (root->kind != Kind::Variable) root = &root->children[0];
    const size_t owner =
        std::ranges::find(variables_, root->id, &Variable::id) - variables_.begin();
    variables_[owner].is_borrowed = true;
    variables_.push_back({next_id_++, target.type, true, true});
    Node node{Kind::Borrow,
              Type::Unit,
              variables_.back().id,
              {},
              {target, block(Type::Unit, depth, 1 + below(3))}};
    variables_.pop_back();
    variables_[owner].is_borrowed = false;
    return node;
  }

  Node statement(int depth) {
    const uint32_t roll = below(100);
    if (depth > 0 && --budget_ >= 0 && roll < 45) return construct(Type::Unit, depth);
    if (roll >= 88) return let(depth);
    if (auto called = roll >= 80 ? call(std::nullopt, depth) : std::nullopt) return *called;
    const Type type = pick(kValueTypes);
    auto target = roll >= 66 || chance(25) ? place(type, true, depth) : std::nullopt;
    if (!target) return observe(depth);
    if (depth > 0 && chance(15)) return borrow(*target, depth);
    const bool is_compound = (type == Type::U32 || type == Type::I32) && chance(60);
    return {Kind::Assign,
            Type::Unit,
            0,
            is_compound ? pick(kArithmetic) : "",
            {*target, expression(type, depth)}};
  }

  std::mt19937_64 random_;
  uint32_t subgroup_percent_ = 0;
  Program program_;
  std::vector<Variable> variables_;
  std::vector<Label> labels_;
  Type result_ = Type::Unit;
  int budget_ = 0;
  uint32_t next_id_ = kBorrowed + 1;
};

}  // namespace

std::vector<Type> members_of(Type type) {
  if (type == Type::Pair) return {Type::U32, Type::U32};
  if (type == Type::Array) return {Type::U32, Type::U32, Type::U32, Type::U32};
  if (type == Type::Record) return {Type::I32, Type::Pair, Type::Array};
  return {};
}

Program generate(uint64_t seed, bool subgroup_operations) {
  return Generator(seed, subgroup_operations).run();
}

Results inputs_for(uint64_t seed) {
  std::mt19937_64 random(~seed);
  Results inputs(kLanes);
  for (uint32_t& input : inputs) input = random() % 4 == 0 ? random() : random() % 16;
  return inputs;
}

}  // namespace gpuc::random
