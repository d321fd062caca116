// Linear algebra on the CPU, by the textbook's formulas, for the tables of matrices and their kin.
#pragma once

#include <functional>

#include "tests/stdlib/value.h"

namespace gpuc::test::library {

/// The matrix whose element in each column and row is `element(column, row)`.
Value matrix(uint32_t size, const std::function<Number(uint32_t, uint32_t)>& element);
Number at(const Value& m, uint32_t column, uint32_t row);
Value transposed(const Value& m);
Value diagonal(const Value& v);
/// The matrix cut down, or filled up from the identity.
Value resized(const Value& m, uint32_t size);
Value minor_of(const Value& m, uint32_t column, uint32_t row);
Number determinant(const Value& m);
/// It is unspecified if the matrix is nearly singular.
Value inverted(const Value& m);
Value applied(const Value& m, const Value& v);
Value product(const Value& a, const Value& b);
/// The matrix that applies `linear`, then adds `offset`.
Value affine(const Value& linear, const Value& offset);
Value rotation(const Value& axis, Number angle);
/// The turn of a camera that looks along `ahead * dir`, which is unspecified if `up` is near `dir`.
Value camera(const Value& dir, const Value& up, Number ahead);

}  // namespace gpuc::test::library
