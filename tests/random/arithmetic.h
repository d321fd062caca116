// What the operators, casts and methods of random programs give, for one lane.
#pragma once

#include <array>
#include <span>

#include "tests/random/program.h"

namespace gpuc::random {

using Scalars = std::array<uint64_t, 7>;

class Arithmetic {
 public:
  explicit Arithmetic(bool is_precise) : is_precise_(is_precise) {}

  /// The value of a node from `Unary` to `Digest`, given those of its children.
  Scalars apply(const Node& node, std::span<const Scalars> operands);
  uint64_t binary(std::string_view op, Type scalar, uint64_t a, uint64_t b);

  /// Every result so far is the only one that the language allows. A
  /// subnormal number, a rounded quotient and a rounded product that may fuse have several.
  bool is_settled = true;
  /// An integer division had no result.
  bool has_panicked = false;

 private:
  template <class Int>
  uint64_t integer(std::string_view op, Int a, Int b);
  template <class Float>
  uint64_t real(std::string_view op, Float a, Float b);
  template <class Float>
  uint64_t result(Float value);
  uint64_t cast(Type from, Type to, uint64_t bits);
  uint64_t component(const Node& node, std::span<const Scalars> operands, uint32_t i);
  uint64_t reduce(const Node& node, std::span<const Scalars> operands);

  bool is_precise_;
};

}  // namespace gpuc::random
