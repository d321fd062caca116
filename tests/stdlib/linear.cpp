#include "tests/stdlib/linear.h"

#include <algorithm>
#include <cmath>

namespace gpuc::test::library {

Value matrix(uint32_t size, const std::function<Number(uint32_t, uint32_t)>& element) {
  Value result = filled({Scalar::Own, size, size}, 0);
  for (uint32_t i = 0; i < size * size; ++i) result.numbers[i] = element(i / size, i % size);
  return result;
}

Number at(const Value& m, uint32_t column, uint32_t row) { return m[column * m.type.rows + row]; }

Value transposed(const Value& m) {
  return matrix(m.type.rows, [&](uint32_t c, uint32_t r) { return at(m, r, c); });
}

Value diagonal(const Value& v) {
  return matrix(v.size(), [&](uint32_t c, uint32_t r) { return c == r ? v[c] : 0; });
}

Value resized(const Value& m, uint32_t size) {
  return matrix(size, [&](uint32_t c, uint32_t r) -> Number {
    return std::max(c, r) < m.type.rows ? at(m, c, r) : c == r;
  });
}

Value minor_of(const Value& m, uint32_t column, uint32_t row) {
  return matrix(m.type.rows - 1, [&](uint32_t c, uint32_t r) {
    return at(m, c < column ? c : c + 1, r < row ? r : r + 1);
  });
}

static Number cofactor(const Value& m, uint32_t column, uint32_t row) {
  return ((column + row) % 2 == 0 ? 1 : -1) * determinant(minor_of(m, column, row));
}

Number determinant(const Value& m) {
  if (m.size() == 1) return m[0];
  Number total = 0;
  for (uint32_t c = 0; c < m.type.columns; ++c) total += at(m, c, 0) * cofactor(m, c, 0);
  return total;
}

Value applied(const Value& m, const Value& v) {
  Value result = filled({Scalar::Own, v.size()}, 0);
  for (uint32_t c = 0; c < v.size(); ++c) result = result + m.column(c) * v[c];
  return result;
}

Value product(const Value& a, const Value& b) {
  return matrix(a.type.rows, [&](uint32_t c, uint32_t r) { return applied(a, b.column(c))[r]; });
}

Value affine(const Value& linear, const Value& offset) {
  const uint32_t last = offset.size();
  Value result = resized(linear, last + 1);
  std::copy_n(offset.numbers.begin(), last, &result.numbers.at(last * (last + 1)));
  return result;
}

Value rotation(const Value& axis, Number angle) {
  return mat({turn(vec({1, 0, 0}), axis, angle), turn(vec({0, 1, 0}), axis, angle),
              turn(vec({0, 0, 1}), axis, angle)});
}

Value inverted(const Value& m) {
  const Number volume = determinant(m);
  const auto element = [&](uint32_t c, uint32_t r) { return cofactor(m, r, c) / volume; };
  return when(std::abs(volume) > 0.1L, matrix(m.type.rows, element));
}

Value camera(const Value& dir, const Value& up, Number ahead) {
  const Value back = unit(dir) * ahead;
  const Value right = unit(cross(up, back));
  return when(length(cross(back, unit(up))) > 0.1L,
              transposed(mat({right, cross(back, right), back})));
}

}  // namespace gpuc::test::library
