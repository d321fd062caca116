// The operators, casts and methods of a random program. An optimiser's faults are in its rules for
// constants, so many operands are constant, cancel, or turn out constant only once calls are
// inlined.
#include <cmath>

#include "tests/random/generator.h"

namespace gpuc::random {
namespace {

constexpr uint64_t kEdges32[] = {0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0xFFFFFFF9, 31, 32, 33};
constexpr uint64_t kEdges64[] = {
    INT64_MAX, 1ULL << 63, UINT64_MAX, UINT64_MAX - 6, 0xFFFFFFFF, 1ULL << 32, 0x80000000, 63, 64};
constexpr double kEdgeReals[] = {HUGE_VAL, -HUGE_VAL, NAN,    -0.0, 0x1p24,
                                 0x1p31,   -0x1p63,   0x1p53, 0.1,  1e20};
constexpr const char* kIntegerOperators[] = {"+", "+", "-", "*",  "/", "%",
                                             "&", "|", "^", "<<", ">>"};
constexpr const char* kFloatOperators[] = {"+", "+", "-", "-", "*", "*", "/", "%"};
constexpr const char* kMaskMethods[] = {"cmpeq", "cmpne", "cmplt", "cmple"};

Node binary(const char* op, Node left, Node right) {
  const Type type = is_vector(right.type) ? right.type : left.type;
  return {Kind::Binary, type, 0, op, {std::move(left), std::move(right)}};
}

Node small_literal(Type type, int value) {
  return literal(type, is_float(type) ? bits_of(type, value) : value);
}

}  // namespace

Node Generator::any_literal(Type type) {
  const bool is_edge = chance(15);
  if (is_float(type)) {
    return literal(type, bits_of(type, is_edge ? pick(kEdgeReals) : below(17) / 2.0 - 3));
  }
  if (is_edge && width_of(type) < 32) {
    const uint64_t sign = uint64_t{1} << (width_of(type) - 1);
    return literal(type, pick(std::array<uint64_t, 5>{sign - 1, sign, 2 * sign - 1, 2 * sign - 7,
                                                      width_of(type)}));
  }
  return literal(type, !is_edge ? below(9) : is_wide(type) ? pick(kEdges64) : pick(kEdges32));
}

const char* Generator::arithmetic_operator(Type type) {
  return is_float(type) ? pick(kFloatOperators) : pick(kIntegerOperators);
}

Node Generator::right_operand(std::string_view op, Node operand) {
  const Type type = operand.type;
  if (is_float(type)) {
    return op == "/" ? literal(type, bits_of(type, pick(std::array{1.0, 2.0, -0.25}))) : operand;
  }
  if (op != "/" && op != "%") return operand;
  if (program_.may_panic && chance(30)) return {Kind::Hidden, type, 0, {}, {std::move(operand)}};
  if (!is_signed(type)) return binary("|", std::move(operand), literal(type, 1));
  return binary("-", binary("&", std::move(operand), literal(type, 12)), literal(type, 7));
}

/// A number or a vector whose value the other operand, or its own other half, takes away.
Node Generator::cancellation(Type type, int depth) {
  const Node self{Kind::Variable, type, next_id_++};
  Node value = chance(70) ? varying(type) : expression(type, depth - 1);
  const Node other = any_literal(type);
  Node result;
  switch (is_float(type) ? below(5) : makes_zeros_ ? below(8) : 7) {
    case 0: result = binary("*", self, small_literal(type, 0)); break;
    case 1: result = binary("-", binary("+", self, other), chance(50) ? self : other); break;
    case 5: result = binary("^", self, self); break;
    case 6: result = binary("%", self, small_literal(type, 1)); break;
    case 7:
      value = right_operand("/", std::move(value));
      result = binary(!makes_zeros_ || chance(50) ? "/" : "%", self, self);
      break;
    default: result = binary("-", self, self);
  }
  return {Kind::Block, type, 0, {}, {{Kind::Let, Type::Unit, self.id, {}, {value}}, result}};
}

/// A number or a vector that no optimiser can work out.
Node Generator::varying(Type type) {
  if (auto known = chance(40) ? place(type, false, 0) : std::nullopt) return *known;
  if (is_vector(type)) return aggregate(type, [&](Type scalar) { return varying(scalar); });
  const Node source{Kind::Variable, Type::U32, kLane};
  return type == Type::U32 ? source : Node{Kind::Cast, type, 0, {}, {source}};
}

/// A number or a vector of which an optimiser can work out all or much.
Node Generator::foldable(Type type, int depth) {
  const auto of = [&](Type operand) { return foldable(operand, depth - 1); };
  if (!is_numeric(type)) return leaf(type);
  if (is_vector(type) && depth >= 0 && chance(45)) return aggregate(type, of);
  const uint32_t roll = below(depth > 0 ? 100 : 65);
  if (roll < 30) return any_literal(type);
  if (roll < 42) return {Kind::Hidden, type, 0, {}, {any_literal(type)}};
  if (roll < 54) return cancellation(type, depth);
  if (roll < 60) return varying(type);
  if (roll < 65) return two_valued(type);
  return numeric_operation(type, of);
}

/// A choice between two constants, into which an optimiser can push an operator.
Node Generator::two_valued(Type type) {
  if (is_float(type) && chance(50))
    return {Kind::Method, type, 0, "step", {any_literal(type), varying(type)}};
  return {Kind::If, type, 0, {}, {condition(0), any_literal(type), any_literal(type)}};
}

Node Generator::aggregate(Type type, const Operands& of) {
  Node node{Kind::Aggregate, type};
  for (const Type member : members_of(type)) node.children.push_back(of(member));
  return node;
}

/// A type of this program that passes the test, if a few tries find one.
std::optional<Type> Generator::find_type(const std::function<bool(Type)>& fits) {
  for (int tries = 0; tries < 8; ++tries) {
    if (const Type type = pick(types_); fits(type)) return type;
  }
  return std::nullopt;
}

/// A number or a vector that is made from a value of another type.
std::optional<Node> Generator::conversion(Type type, const Operands& of) {
  const auto source = find_type([&](Type other) {
    if (other == type) return false;
    if (is_vector(type)) return is_vector(other) && size_of(other) == size_of(type);
    if (other == Type::Bool) return !is_float(type);
    return is_number(other) || (scalar_of(other) == type && other != Type::Record) ||
           (is_vector(other) && type == Type::U32);
  });
  if (!source) return std::nullopt;
  Node operand = of(*source);
  if (type == Type::U32 && is_numeric(*source) && (scalar_of(*source) != type || chance(50)) &&
      (is_vector(*source) || chance(50))) {
    return Node{Kind::Digest, type, 0, {}, {operand}};
  }
  if (size_of(*source) == size_of(type)) return Node{Kind::Cast, type, 0, {}, {operand}};
  if (*source == Type::Array) return Node{Kind::Index, type, 0, {}, {operand, of(type)}};
  if (is_vector(*source) && chance(30))
    return Node{Kind::Method, type, 0, "dot", {operand, of(*source)}};
  return Node{Kind::Member, type, below(size_of(*source)), {}, {operand}};
}

Node Generator::method(Type type, const Operands& of) {
  if (is_vector(type) && chance(25)) return {Kind::Reverse, type, 0, {}, {of(type)}};
  if (is_vector(type) && chance(40)) {
    return {Kind::Select, type, 0, pick(kMaskMethods), {of(type), of(type), of(type), of(type)}};
  }
  if (is_float(type) && chance(40)) {
    return {Kind::Method, type, 0, pick(std::array{"abs", "floor", "trunc"}), {of(type)}};
  }
  const char* name = pick(std::array{"min", "max", is_float(type) ? "step" : "min"});
  return {Kind::Method, type, 0, name, {of(type), of(type)}};
}

Node Generator::numeric_operation(Type type, const Operands& of) {
  if (chance(10)) {
    const bool negates = is_float(type) || (is_signed(type) && chance(70));
    return {Kind::Unary, type, 0, negates ? "-" : "!", {of(type)}};
  }
  if (auto converted = chance(30) ? conversion(type, of) : std::nullopt) return *converted;
  if (is_vector(type) && chance(20)) return aggregate(type, of);
  if (chance(15)) return method(type, of);
  if (chance(8)) {
    Node constant = any_literal(type);
    return binary(chance(60) ? "*" : "+", std::move(constant), two_valued(scalar_of(type)));
  }
  const char* op = arithmetic_operator(type);
  Node left = of(type);
  const Type right_type = chance(30) ? scalar_of(type) : type;
  Node right = chance(25) ? foldable(right_type, 0) : of(right_type);
  // Only arithmetic takes a scalar on the left of a vector.
  if (std::string_view("+-*").find(op) != std::string_view::npos && chance(30))
    std::swap(left, right);
  return binary(op, std::move(left), right_operand(op, std::move(right)));
}

Node Generator::comparison(const Operands& of) {
  const Type type = pick(types_);
  if (is_float(type) && chance(25)) {
    return {Kind::Method, Type::Bool, 0, chance(50) ? "is_nan" : "is_finite", {of(type)}};
  }
  if (is_vector(type) && chance(70)) {
    return {Kind::Compare, Type::Bool, below(2), pick(kMaskMethods), {of(type), of(type)}};
  }
  Node node{Kind::Binary, Type::Bool, 0, kComparisons[below(is_number(type) ? 6 : 2)], {of(type)}};
  node.children.push_back(node.children[0].kind == Kind::Variable && chance(20) ? node.children[0]
                                                                                : of(type));
  return node;
}

Node Generator::operation(Type type, int depth) {
  const bool is_foldable = chance(25);
  const auto of = [&](Type operand) {
    return is_foldable ? foldable(operand, std::min(depth - 1, 2)) : expression(operand, depth - 1);
  };
  if (is_numeric(type)) return numeric_operation(type, of);
  if (type != Type::Bool) return aggregate(type, of);
  if (chance(15)) return {Kind::Unary, type, 0, "!", {of(type)}};
  if (chance(50)) return comparison(of);
  return {Kind::Logical, type, 0, chance(50) ? "&&" : "||", {condition(depth), of(type)}};
}

}  // namespace gpuc::random
