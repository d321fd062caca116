// glam's affine transforms. Each is compared as the square matrix that does the same.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tests/stdlib/linear.h"
#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

/// Writes the rows of the transform that has one row less than the matrices under test. In an
/// expression it is `A`, and `p`, `q` and `r` are the upper rows of `x`, `y` and `a`.
struct AffineRows {
  const Inputs& in;
  Table& table;
  uint32_t size = in.type.rows - 1;
  std::string_view name = size == 2                       ? "$Affine2"
                          : in.type.scalar == Scalar::F32 ? "Affine3A"
                                                          : "DAffine3";
  /// Whether its columns are `Vec3A`.
  bool is_padded = name == "Affine3A";

  Value upper(const Value& m) const { return affine(resized(m, size), m.column(size).head(size)); }
  std::string block(std::string_view text) const {
    return fmt::format(
        "{{ type A = {0}; let (p, q, r) = (A::from_mat{1}(x), A::from_mat{1}(y), "
        "A::from_mat{1}(a)); let (u, v, w) = (z.x_axis.truncate(), z.y_axis.truncate(), "
        "z.z_axis.truncate()); {2} }}",
        name, size + 1, text);
  }
  void gives(std::string_view text, const Value& square) const {
    table.close(block(fmt::format("T::from({})", text)), square);
  }
};

void affine_elements(const AffineRows& rows) {
  const auto& [in, table, size, name, is_padded] = rows;
  const Value p = rows.upper(in.x), q = rows.upper(in.y), r = rows.upper(in.a);
  const Value point = in.z.column(0).head(size);
  const auto every = [&](bool (*holds)(Number)) {
    return std::all_of(r.numbers.begin(), r.numbers.begin() + r.size(), holds);
  };
  const std::string last = size == 2 ? "z_axis" : "w_axis";
  const uint32_t count = size * (size + 1);

  rows.gives("A::ZERO", rows.upper(filled(in.type, 0)));
  rows.gives("A::NAN", rows.upper(filled(in.type, kNan)));
  rows.gives("A::IDENTITY * A::default()", resized(1, size + 1));
  rows.gives(size == 2 ? "A::from_cols(r.x_axis, r.y_axis, r.z_axis)"
                       : "A::from_cols(r.x_axis, r.y_axis, r.matrix3.z_axis, r.translation)",
             r);
  rows.gives(fmt::format("{{ let mut p = p; p.y_axis.x = s; p.{}.y = t; p }}", last),
             p.with(size + 1, in.s[0]).with(size * (size + 1) + 1, in.t[0]));
  rows.gives("A::from_cols_array(&r.to_cols_array())", r);
  rows.gives("A::from_cols_array_2d(&r.to_cols_array_2d())", r);
  rows.gives("A::from_cols_slice(&r.to_cols_array())", r);
  table.exact(rows.block(fmt::format("let mut m = [s; 13]; p.write_cols_to_slice(&mut m); (m[1], "
                                     "m[{}], m[{}], p.to_cols_array_2d()[1][0])",
                                     count - 1, count)),
              {at(p, 0, 1), at(p, size, size - 1), in.s, at(p, 1, 0)});
  rows.gives(
      fmt::format("p.as_daffine{0}().as_{1}().as_{2}()", size, size == 2 ? "affine2" : "affine3a",
                  is_padded   ? "affine3a"
                  : size == 2 ? "$affine2"
                              : "daffine3"),
      p);
  table.exact(rows.block("(r.is_finite(), r.is_nan())"),
              {every([](Number e) { return std::isfinite(e); }),
               !every([](Number e) { return !std::isnan(e); })});
  table.exact(rows.block("(p == q, p.abs_diff_eq(q, 0.01), p.abs_diff_eq(q, 9.5))"),
              {length(p - q) == 0, length(p - q) == 0, true});
  rows.gives("p.inverse()", inverted(p));
  rows.gives("p.mul(q)", product(p, q));
  rows.gives("{ let mut p = p; p *= &q; &p * q }", product(product(p, q), q));
  table.close(rows.block("let mut m = p * y * q; m *= p; m"),
              product(product(product(p, in.y), q), p));
  table.close(rows.block(fmt::format("(p.transform_point{0}(u), p.transform_vector{0}(u))", size)),
              {applied(p, vec({point, 1})).head(size), applied(p, vec({point, 0})).head(size)});
}

void in_the_plane(const AffineRows& rows) {
  const Inputs& in = rows.in;
  const Value u = in.z.column(0).head(2), v = in.z.column(1).head(2), linear = resized(in.x, 2);
  const Value turned = resized(rotation(vec({0, 0, 1}), in.s[0]), 2);
  const Value scale = vec({u[0], std::abs(u[1])});
  rows.gives("A::from_scale(u)", resized(diagonal(u), 3));
  rows.gives("A::from_angle(s)", resized(turned, 3));
  rows.gives("A::from_translation(u)", affine(1, u));
  rows.gives("A::from_mat2(p.matrix2)", resized(linear, 3));
  rows.gives("A::from_mat2_translation(p.matrix2, u)", affine(linear, u));
  rows.gives("A::from_angle_translation(s, u)", affine(turned, u));
  rows.gives("A::from_scale_angle_translation(u, s, v)", affine(product(turned, diagonal(u)), v));
  rows.table.close(rows.block("A::from_scale_angle_translation(u.with_y(u.y.abs()), s, "
                              "v).to_scale_angle_translation()"),
                   {scale, in.s, v});
  if (in.type.scalar == Scalar::F64) return;
  const Value p = rows.upper(in.x);
  rows.table.close(rows.block("A::from_mat3a(x.into()) * Mat3A::from(q) * p"),
                   product(product(p, rows.upper(in.y)), p).padded(true));
}

void in_space(const AffineRows& rows) {
  const Inputs& in = rows.in;
  const Value u = in.z.column(0).head(3), v = in.z.column(1).head(3), w = in.z.column(2).head(3);
  const Number s = in.s[0];
  const Value turned = rotation(unit(w), s), linear = resized(in.x, 3);
  const std::string_view turn = "$Quat::from_axis_angle(w.normalize(), s)";
  rows.gives("A::from_scale(u)", resized(diagonal(u), 4));
  rows.gives("A::from_translation(u)", affine(1, u));
  rows.gives("A::from_mat3($Mat3::from_mat4(x))", resized(linear, 4));
  rows.gives("A::from_mat3_translation($Mat3::from_mat4(x), u)", affine(linear, u));
  rows.gives("A::from_axis_angle(w.normalize(), s)", resized(turned, 4));
  for (uint32_t i = 0; i < 3; ++i) {
    rows.gives(fmt::format("A::from_rotation_{}(s)", "xyz"[i]),
               resized(rotation(vec({0, 0, 0}).with(i, 1), s), 4));
  }
  for (const std::string_view type : {"A", "T"}) {
    rows.gives(fmt::format("{}::from_rotation_translation({}, v)", type, turn), affine(turned, v));
    rows.gives(fmt::format("{}::from_scale_rotation_translation(u, {}, v)", type, turn),
               affine(product(turned, diagonal(u)), v));
    rows.table.close(rows.block(fmt::format(
                         "let (a, b, c) = {}::from_scale_rotation_translation(u.abs().with_x(u.x), "
                         "{}, v).to_scale_rotation_translation(); (a, $Mat3::from_quat(b), c)",
                         type, turn)),
                     {vec({u[0], std::abs(u[1]), std::abs(u[2])}), turned, v});
  }
  for (const auto& [hand, ahead] : {std::pair{"rh", -1}, {"lh", 1}}) {
    const Value looks = camera(v, w, ahead);
    const Value view = when(looks.unspecified.none(), product(resized(looks, 4), affine(1, -u)));
    rows.gives(fmt::format("A::look_to_{}(u, v, w.normalize())", hand), view);
    rows.gives(fmt::format("A::look_at_{}(u, u + v, w.normalize())", hand), view);
  }
  if (!rows.is_padded) return;
  rows.table.close(
      rows.block("(p.transform_point3a(u.into()), p.transform_vector3a(u.into()))"),
      {applied(in.x, vec({u, 1})).head(3).padded(true), applied(linear, u).padded(true)});
}

void affine_methods(const Inputs& in, Table& table) {
  const AffineRows rows{in, table};
  affine_elements(rows);
  (rows.size == 2 ? in_the_plane : in_space)(rows);
}

}  // namespace

std::vector<Suite> affine_suites() {
  using enum Scalar;
  return {
      {"affine transforms", {{F32, 3, 3}, {F32, 4, 4}, {F64, 3, 3}, {F64, 4, 4}}, affine_methods}};
}

}  // namespace gpuc::test::library
