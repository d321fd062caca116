// glam's vectors: construction, conversions, comparisons and geometry. Then slices and places.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

using enum Scalar;

/// "a.x, a.y, a.z".
std::string components_of_a(Type type) {
  return std::string("a.x, a.y, a.z, a.w").substr(0, 5 * type.rows - 2);
}

Value axis(Type type, size_t index, Number length = 1) {
  return filled(type, 0).with(index, length);
}
Value mask(const Value& a, const Value& b, Number (*holds)(Number, Number)) {
  return each(a, b, holds).as(Bool);
}
Value less(const Value& a, const Value& b) {
  return mask(a, b, [](Number x, Number y) -> Number { return x < y; });
}
Value equal(const Value& a, const Value& b) {
  return mask(a, b, [](Number x, Number y) -> Number { return x == y; });
}
Value magnitudes(const Value& a) {
  return each(a, a, [](Number x, Number) { return std::abs(x); });
}
Value bitmask(const Value& flags) { return u32(dot(flags, vec({1, 2, 4, 8}).head(flags.size()))); }
std::span<const Number> components(const Value& a) { return std::span(a.numbers).first(a.size()); }

void construction(const Inputs& in, Table& table) {
  const Value& a = in.a;
  const std::string parts = components_of_a(in.type);
  const uint32_t rows = in.type.rows;
  const auto i = static_cast<size_t>(in.i[0]);

  table.exact(fmt::format("T::new({})", parts), a);
  table.exact(fmt::format("{}({})", in.type.constructor(), parts), a);
  table.exact("T::splat(e)", filled(in.type, in.e[0]));
  table.exact(fmt::format("T::from_array([{}])", parts), a);
  table.exact(fmt::format("T::from([{}])", parts), a);
  table.exact(fmt::format("({}).into()", parts), a);
  table.exact("a.to_array()[i]", a[i]);
  table.exact(fmt::format("<[S; {}]>::from(a)[i]", rows), a[i]);
  if (rows == 2) table.exact("a.into()", {a[0], a[1]});
  if (rows == 3) table.exact("a.into()", {a[0], a[1], a[2]});
  if (rows == 4) table.exact("a.into()", {a[0], a[1], a[2], a[3]});
  if (in.type.scalar == Bool && rows > 2) table.exact(fmt::format("bvec{}a({})", rows, parts), a);
  if (in.type.scalar != F32 || rows != 3) return;
  table.exact("T::from_vec4(a.extend(e))", a);
  table.exact("(a.to_vec3(), Vec3::from(a))", {a.padded(false), a.padded(false)});
  table.exact("(a.to_vec3a(), Vec3A::from(a))", {a.padded(true), a.padded(true)});
  table.exact("(Vec4::from((a, e)), Vec4::from((e, a)))", {vec({a, in.e}), vec({in.e, a})});
}

void mask_methods(const Inputs& in, Table& table) {
  const auto i = static_cast<size_t>(in.i[0]);
  construction(in, table);
  table.exact("(T::FALSE, T::TRUE)", {filled(in.type, 0), filled(in.type, 1)});
  table.exact("(a.any(), any(a))", {sum(in.a) > 0, sum(in.a) > 0});
  table.exact("(a.all(), all(a))", {sum(in.a) == in.type.rows, sum(in.a) == in.type.rows});
  table.exact("(a.eq(&b), a.ne(&b))", {length(in.a - in.b) == 0, length(in.a - in.b) != 0});
  table.exact(fmt::format("<[u32; {}]>::from(a)[i]", in.type.rows), u32(in.a[i] * UINT32_MAX));
  table.exact("a.bitmask()", bitmask(in.a));
  table.exact("a.test(i)", in.a[i]);
  table.exact("{ let mut m = a; m.set(i, e); m }", in.a.with(i, in.e[0]));
}

void constants(const Inputs& in, Table& table) {
  table.exact("(T::ZERO, T::ONE)", {filled(in.type, 0), filled(in.type, 1)});
  table.exact("T::AXES[i]", axis(in.type, static_cast<size_t>(in.i[0])));
  if (in.type.is_signed()) table.exact("T::NEG_ONE", filled(in.type, -1));
  for (uint32_t i = 0; i < in.type.rows; ++i) {
    table.exact(fmt::format("T::{}", "XYZW"[i]), axis(in.type, i));
    if (in.type.is_signed()) table.exact(fmt::format("T::NEG_{}", "XYZW"[i]), axis(in.type, i, -1));
  }
}

void conversions(const Inputs& in, Table& table) {
  const Value &a = in.a, &b = in.b, &e = in.e;
  const uint32_t rows = in.type.rows;

  for (const Type target : types(all_numbers(), {rows})) {
    table.exact(fmt::format("a.as_{}()", target.constructor()),
                cast(in.type, a, target.scalar).padded(target.is_padded == true));
  }
  for (uint32_t i = 0; i < rows; ++i) {
    table.exact(fmt::format("a.with_{}(e)", "xyzw"[i]), a.with(i, e[0]));
  }
  table.exact("vector_extract_dynamic(a, i)", a[static_cast<size_t>(in.i[0])]);
  table.exact("vector_insert_dynamic(a, i, e)", a.with(static_cast<size_t>(in.i[0]), e[0]));
  table.exact("T::from(a.cmplt(b))", less(a, b).as(Own));
  table.exact(fmt::format("T::from_slice(&[{}, s])", components_of_a(in.type)), a);
  table.exact("{ let mut m = [s; 5]; a.write_to_slice(&mut m); (m[i], m[4]) }",
              {a[static_cast<size_t>(in.i[0])], in.s});
  if (in.type.is_padded == true) table.exact("DVec3::from(a)", a.as(F64));
  if (rows < 4) table.exact("a.extend(e)", vec({a, e}));
  if (rows > 2) {
    table.exact("a.truncate()", a.head(rows - 1));
    table.exact("T::from((a.truncate(), e))", vec({a.head(rows - 1), e}));
  }
  if (rows == 4) {
    table.exact("T::from((e, a.xyz()))", vec({e, a.head(3)}));
    table.exact("T::from((a.xy(), e, s))", vec({a.head(2), e, in.s}));
    table.exact("T::from((a.xy(), b.xy()))", vec({a.head(2), b.head(2)}));
  }
}

/// Each choice of different components that goes on from `names`, short of all of them.
void swizzles(const Inputs& in, Table& table, const std::string& names, const Value& picked,
              const Value& changed) {
  const auto count = static_cast<uint32_t>(names.size());
  if (count >= 2) {
    table.exact(fmt::format("(x.{0}(), x.with_{0}(y.{1}()))", names, count == 2 ? "xy" : "xyz"),
                {picked.head(count), changed});
  }
  for (uint32_t i = 0; count + 1 < in.type.rows && i < in.type.rows; ++i) {
    if (names.find("xyzw"[i]) != std::string::npos) continue;
    swizzles(in, table, names + "xyzw"[i], picked.with(count, in.x[i]),
             changed.with(i, in.y[count]));
  }
}

void comparisons(const Inputs& in, Table& table) {
  const Value &a = in.a, &b = in.b, &x = in.x;
  const auto max = [](Number p, Number q) { return std::fmax(p, q); };
  const auto min = [](Number p, Number q) { return std::fmin(p, q); };
  const std::span<const Number> xs = components(x);

  table.exact("a.cmpeq(b)", equal(a, b));
  table.exact("a.cmpne(b)", (1 - equal(a, b)).as(Bool));
  table.exact("a.cmplt(b)", less(a, b));
  table.exact("a.cmpgt(b)", less(b, a));
  table.exact("a.cmple(b)", less(a, b) + equal(a, b));
  table.exact("a.cmpge(b)", less(b, a) + equal(a, b));
  table.exact("T::select(a.cmplt(b), x, y)", in.y + (x - in.y) * less(a, b));
  table.equal("a.clamp(x, y)", each(each(a, x, max), in.y, min));
  table.exact("x.min_element()", std::ranges::min(xs));
  table.exact("x.max_element()", std::ranges::max(xs));
  table.exact("x.min_position()", Value(std::ranges::min_element(xs) - xs.begin()).as(Usize));
  table.exact("x.max_position()", Value(std::ranges::max_element(xs) - xs.begin()).as(Usize));
  if (in.type.is_signed()) {
    table.exact("a.is_negative_bitmask()",
                bitmask(mask(a, a, [](Number p, Number) -> Number { return std::signbit(p); })));
  }
  if (!in.type.is_float()) return;
  const Value finite = less(magnitudes(a), kInfinity);
  table.exact("a.is_nan_mask()", (1 - equal(a, a)).as(Bool));
  table.exact("a.is_nan()", sum(equal(a, a)) < a.size());
  table.exact("a.is_finite_mask()", finite);
  table.exact("a.is_finite()", sum(finite) == a.size());
  table.exact("x.abs_diff_eq(y, s)", sum(less(in.s, magnitudes(x - in.y))) == 0);
}

void products(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y;
  const std::span<const Number> xs = components(x);

  table.equal("x.element_sum()", sum(x));
  table.equal("x.element_product()", std::reduce(xs.begin(), xs.end(), 1.0L, std::multiplies()));
  table.equal("x.dot(y)", dot(x, y));
  table.equal("x.dot_into_vec(y)", filled(in.type, dot(x, y)));
  table.equal("x.length_squared()", dot(x, x));
  if (in.type.rows == 3) table.equal("x.cross(y)", cross(x, y));
  if (in.type.is_signed()) table.equal("x.distance_squared(y)", dot(x - y, x - y));
  if (in.type.is_signed() && in.type.rows == 2) {
    table.equal("x.perp()", vec({-x[1], x[0]}));
    table.equal("x.perp_dot(y)", x[0] * y[1] - x[1] * y[0]);
    table.equal("x.rotate(y)", vec({x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]}));
  }
  if (in.type.is_float()) return;
  const Value gaps = magnitudes(in.a - in.b);
  const Scalar distance = in.type.with_sign(false).scalar;
  // A `Number` cannot hold these sums of 64-bit integers.
  const bool is_exact = in.type.bits() < 64 || length(in.a) + length(in.b) < 0x1p56;
  table.exact("a.dot(x)", when(is_exact, dot(in.a, x)));
  table.exact("a.manhattan_distance(b)", when(is_exact, Value(sum(gaps)).as(distance)));
  table.exact("a.chebyshev_distance(b)", Value(std::ranges::max(components(gaps))).as(distance));
}

void vector_methods(const Inputs& in, Table& table) {
  construction(in, table);
  constants(in, table);
  conversions(in, table);
  swizzles(in, table, "", in.x, in.x);
  comparisons(in, table);
  products(in, table);
}

Number angle_between(const Value& a, const Value& b) {
  return 2 * std::atan2(length(unit(a) - unit(b)), length(unit(a) + unit(b)));
}

/// Otherwise rounding decides which way one turns towards the other.
bool well_apart(const Value& a, const Value& b) { return std::sin(angle_between(a, b)) > 0.1L; }

void plane_angles(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y;
  const Number s = in.s[0];
  const Number angle = std::atan2(x[0] * y[1] - x[1] * y[0], dot(x, y));
  const Number step = std::clamp(s, std::abs(angle) - kPi, std::abs(angle));
  const Value turned = turn(vec({x, 0}), vec({0, 0, 1}), angle < 0 ? -step : step).head(2);

  table.close("T::from_angle(s)", vec({std::cos(s), std::sin(s)}));
  table.close("a.to_angle()", std::atan2(in.a[1], in.a[0]));
  table.close("x.angle_to(y)", when(well_apart(x, y), angle));
  table.close("x.angle_between(y)", when(well_apart(x, y), angle));
  table.close("x.rotate_towards(y, s)", when(well_apart(x, y), turned.as(Own)));
}

void space_angles(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y;
  const Number s = in.s[0];
  const Number angle = angle_between(x, y);
  const Value u = unit(x);
  const Value orthogonal =
      std::abs(x[0]) > std::abs(x[1]) ? cross(x, vec({0, 1, 0})) : cross(x, vec({1, 0, 0}));
  // The basis is x and y, turned as the nearer pole must turn to reach `u`.
  const Value pole = vec({0, 0, std::copysign(1.0L, u[2])});
  const auto carried = [&](const Value& v) {
    return turn(v, unit(cross(pole, u)), angle_between(pole, u));
  };
  const Value between = unit(u * std::sin((1 - s) * angle) + unit(y) * std::sin(s * angle));

  table.close("x.angle_between(y)", angle);
  table.close("T::from_homogeneous(x.extend(s))", x / s);
  table.exact("a.to_homogeneous()", vec({in.a, 1}));
  table.close("x.rotate_axis(y.normalize(), s)", turn(x, unit(y), s));
  for (size_t i = 0; i < 3; ++i) {
    table.close(fmt::format("x.rotate_{}(s)", "xyz"[i]), turn(x, axis(in.type, i), s));
  }
  table.close("x.any_orthogonal_vector()", orthogonal);
  table.close("x.normalize().any_orthonormal_vector()", carried(vec({0, pole[2], 0})));
  table.close("x.normalize().any_orthonormal_pair()",
              {carried(vec({1, 0, 0})), carried(vec({0, pole[2], 0}))});
  table.close(
      "x.rotate_towards(y, s)",
      when(well_apart(x, y), turn(x, unit(cross(x, y)), std::clamp(s, angle - kPi, angle))));
  table.close("T::X.rotate_towards(-T::X, s.abs())",
              turn(vec({1, 0, 0}), vec({0, 0, 1}), std::abs(s)));
  table.close("x.slerp(y, s)",
              when(well_apart(x, y), between * std::lerp(length(x), length(y), s)));
  table.close("T::X.slerp(T::X * 2.0, s)", vec({1 + s, 0, 0}));
  table.close("T::X.slerp(-T::X, s)", turn(vec({1, 0, 0}), vec({0, 0, 1}), kPi * s));
}

void geometry(const Inputs& in, Table& table) {
  const Value &a = in.a, &x = in.x, &y = in.y;
  const Number s = in.s[0], low = std::abs(s), high = low + std::abs(in.t[0]);
  const Value u = unit(x), v = unit(y);
  const Number cosine = dot(u, v);
  const Number k = 1 - s * s * (1 - cosine * cosine);
  const Number square = from_bits(in.type, to_bits(in.type, dot(a, a)));
  const bool has_direction = std::isfinite(square) && square > 0;

  table.close("x.length()", length(x));
  table.close("x.length_recip()", 1 / length(x));
  table.close("x.distance(y)", length(x - y));
  table.close("x.normalize()", u);
  table.close("a.normalize_or(y)", has_direction ? unit(a) : y);
  table.close("a.try_normalize().unwrap_or(y)", has_direction ? unit(a) : y);
  table.close("x.normalize_or_zero()", u);
  table.close("(x - y).normalize_or_zero()", length(x - y) == 0 ? x - y : unit(x - y));
  table.close("a.normalize_and_length()",
              {has_direction ? unit(a) : axis(in.type, 0), has_direction ? length(a) : 0});
  table.exact("(x.is_normalized(), x.normalize().is_normalized())", {dot(x, x) == 1, true});
  table.close("x.clamp_length(s.abs(), s.abs() + t.abs())", u * std::clamp(length(x), low, high));
  table.close("x.clamp_length_min(s.abs())", u * std::max(length(x), low));
  table.close("x.clamp_length_max(s.abs())", u * std::min(length(x), low));
  table.close("x.project_onto(y)", v * dot(x, v));
  table.close("x.project_onto_normalized(y.normalize())", v * dot(x, v));
  table.close("x.reject_from(y)", x - v * dot(x, v));
  table.close("x.reject_from_normalized(y.normalize())", x - v * dot(x, v));
  table.close("x.reflect(y.normalize())", x - v * (2 * dot(x, v)));
  table.close("x.normalize().refract(y.normalize(), s)",
              when(std::abs(k) > 0.01L, k < 0 ? u * 0 : u * s - v * (s * cosine + std::sqrt(k))));
  table.close("x.lerp(y, s)", x + (y - x) * s);
  table.close("x.midpoint(y)", (x + y) / 2);
  table.close("x.move_towards(y, s)", length(y - x) <= std::max(s, 0.0L) ? y : x + unit(y - x) * s);
  if (in.type.rows == 2) plane_angles(in, table);
  if (in.type.rows == 3) space_angles(in, table);
  if (in.type.rows == 4) table.close("x.project()", x.head(3) / x[3]);
}

void places(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y, &z = in.z;
  const std::array items = {x, y, z};
  const auto i = static_cast<size_t>(in.i[0]), j = static_cast<size_t>(in.j[0]);
  const auto changed = [&](std::string_view statement, const std::array<Value, 3>& after) {
    table.exact(fmt::format("{{ let mut m = [x, y, z]; {}; (m[0], m[1], m[2]) }}", statement),
                {after[0], after[1], after[2]});
  };
  std::array swapped = items;
  std::swap(swapped[i], swapped[j]);
  std::array overwritten = items;
  overwritten[i] = in.a;

  table.exact("[x, y, z].len()", Value(3).as(Usize));
  table.exact("[x, y].is_empty()", false);
  table.exact("[y, z].contains(&x)", length(x - y) == 0 || length(x - z) == 0);
  table.exact("*[x, y, z].index_unchecked(i)", items[i]);
  changed("*m.index_unchecked_mut(i) = a", overwritten);
  table.exact("*[x, y, z].get_unchecked(i)", items[i]);
  changed("*m.get_unchecked_mut(i) = a", overwritten);
  changed("m.copy_from_slice(&[z, x, y])", {z, x, y});
  changed("m[1] = core::mem::take(&mut m[0])", {x * 0, x, z});
  table.exact("[x, y, z].as_slice()[i]", items[i]);
  changed("m.as_mut_slice()[i] = a", overwritten);
  changed("m.swap(i, j)", swapped);
  changed("m.reverse()", {z, y, x});
  changed("m.fill(a)", {in.a, in.a, in.a});
  table.exact("{ let (mut p, mut q) = (x, y); core::mem::swap(&mut p, &mut q); (p, q) }", {y, x});
  table.exact("{ let mut p = x; (core::mem::replace(&mut p, y), p) }", {x, y});
}

}  // namespace

std::vector<Suite> vector_suites() {
  return {{"masks", types({Bool}, {2, 3, 4}), mask_methods},
          {"vector methods", types(all_numbers(), {2, 3, 4}), vector_methods},
          {"geometry", types(all_floats(), {2, 3, 4}), geometry},
          {"places", types({I32}, {3}), places}};
}

}  // namespace gpuc::test::library
