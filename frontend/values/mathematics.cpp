#include "frontend/values/mathematics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "frontend/values/elementary.h"

namespace gpuc {
namespace {

/// The scalars of a value in order, so a matrix's column by column.
using Reals = std::vector<double>;

void append_reals(const Folder& fold, ConstId value, Reals& out) {
  const TypeId type = fold.constants[value].type;
  if (Types::is_float(type)) return out.push_back(fold.constants.real(value));
  for (uint32_t i = 0; i < fold.types.member_count(type); ++i) {
    append_reals(fold, fold.constants.member(value, i), out);
  }
}

ConstId take_reals(const Folder& fold, TypeId type, const double*& next) {
  if (Types::is_float(type)) return fold.constants.real(type, *next++);
  std::vector<ConstId> members(fold.types.member_count(type));
  for (ConstId& member : members) member = take_reals(fold, fold.types[type].element, next);
  return fold.constants.aggregate(type, members);
}

double dot_of(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

size_t side_of(const Reals& matrix) { return std::lround(std::sqrt(matrix.size())); }

double determinant_of(const Reals& matrix);

double cofactor_of(const Reals& matrix, size_t column, size_t row) {
  const size_t side = side_of(matrix);
  Reals minor;
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (i / side != column && i % side != row) minor.push_back(matrix[i]);
  }
  return (column + row) % 2 == 0 ? determinant_of(minor) : -determinant_of(minor);
}

double determinant_of(const Reals& matrix) {
  if (matrix.size() == 1) return matrix[0];
  double sum = 0;
  for (size_t row = 0; row < side_of(matrix); ++row) {
    sum += matrix[row] * cofactor_of(matrix, 0, row);
  }
  return sum;
}

/// Scalar `i` of the result.
std::optional<double> real_of(Intrinsic which, std::span<const Reals> operands, size_t i) {
  const auto operand = [&](size_t k) { return operands[k][i % operands[k].size()]; };
  const Reals& first = operands[0];
  switch (which) {
    case Intrinsic::sin: return elementary::sin(operand(0));
    case Intrinsic::cos: return elementary::cos(operand(0));
    case Intrinsic::tan: return elementary::tan(operand(0));
    case Intrinsic::asin: return elementary::asin(operand(0));
    case Intrinsic::acos: return elementary::acos(operand(0));
    case Intrinsic::atan: return elementary::atan(operand(0));
    case Intrinsic::atan2: return elementary::atan2(operand(0), operand(1));
    case Intrinsic::sinh: return elementary::sinh(operand(0));
    case Intrinsic::cosh: return elementary::cosh(operand(0));
    case Intrinsic::tanh: return elementary::tanh(operand(0));
    case Intrinsic::asinh: return elementary::asinh(operand(0));
    case Intrinsic::acosh: return elementary::acosh(operand(0));
    case Intrinsic::atanh: return elementary::atanh(operand(0));
    case Intrinsic::pow: return elementary::pow(operand(0), operand(1));
    case Intrinsic::exp: return elementary::exp(operand(0));
    case Intrinsic::log: return elementary::log(operand(0));
    case Intrinsic::exp2: return elementary::exp2(operand(0));
    case Intrinsic::log2: return elementary::log2(operand(0));
    case Intrinsic::mix: return operand(0) * (1 - operand(2)) + operand(1) * operand(2);
    case Intrinsic::normalize: return operand(0) / std::sqrt(dot_of(first, first));
    case Intrinsic::reflect: return operand(0) - 2 * dot_of(first, operands[1]) * operand(1);
    case Intrinsic::refract: {
      const double cosine = dot_of(first, operands[1]);
      const double eta = operand(2);
      const double k = 1 - eta * eta * (1 - cosine * cosine);
      return k >= 0 ? eta * operand(0) - (eta * cosine + std::sqrt(k)) * operand(1) : 0;
    }
    case Intrinsic::determinant: return determinant_of(first);
    case Intrinsic::matrix_inverse:
      return cofactor_of(first, i % side_of(first), i / side_of(first)) / determinant_of(first);
    default: return {};
  }
}

}  // namespace

ConstId approximate(const Folder& fold, Intrinsic which, std::span<const ConstId> operands,
                    TypeId result) {
  if (info(which).effect != Effect::Pure || operands.empty()) return {};
  std::vector<Reals> inputs(operands.size());
  for (size_t k = 0; k < operands.size(); ++k) append_reals(fold, operands[k], inputs[k]);
  // No result of these has more scalars than the largest operand.
  Reals outputs(std::ranges::max_element(inputs, {}, &Reals::size)->size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<double> real = real_of(which, inputs, i);
    if (!real) return {};
    outputs[i] = *real;
  }
  const double* next = outputs.data();
  return outputs.empty() ? ConstId() : take_reals(fold, result, next);
}

}  // namespace gpuc
