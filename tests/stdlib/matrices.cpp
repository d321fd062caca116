// glam's matrices, and the transforms that it builds.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "tests/stdlib/linear.h"
#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

using enum Scalar;

/// `pattern` for each column, with its field's name for `{0}`, joined by commas.
std::string for_columns(uint32_t size, std::string_view pattern) {
  std::string text;
  for (uint32_t c = 0; c < size; ++c) {
    text += fmt::format(fmt::runtime(pattern), fmt::format("{}_axis", "xyzw"[c])) + ", ";
  }
  return text;
}

void elements(const Inputs& in, Table& table) {
  const Value& a = in.a;
  const uint32_t size = in.type.rows;
  const auto i = static_cast<uint32_t>(in.i[0]), j = static_cast<uint32_t>(in.j[0]);
  const std::string columns = for_columns(size, "a.{0}");
  const std::string all =
      for_columns(size, std::string("a.{0}.x, a.{0}.y, a.{0}.z, a.{0}.w").substr(0, 9 * size - 2));
  const std::string index = fmt::format("i * {} + j", size);
  const auto every = [&](bool (*holds)(Number)) {
    return std::all_of(a.numbers.begin(), a.numbers.begin() + a.size(), holds);
  };

  table.exact("(T::ZERO, T::NAN)", {filled(in.type, 0), filled(in.type, kNan)});
  table.exact("T::IDENTITY", diagonal(filled({Own, size}, 1)));
  const bool is_padded = in.type.is_padded == true;
  table.exact(fmt::format("$mat{}{}({})", size, is_padded ? "a" : "", columns), a);
  table.exact(fmt::format("T::from_cols({})", columns), a);
  table.exact(fmt::format("T::from_cols_array(&[{}])", all), a);
  table.exact(fmt::format("T::from_cols_slice(&[{} s])", all), a);
  table.exact(fmt::format("T::from_cols_array_2d(&[{}])", for_columns(size, "a.{0}.to_array()")),
              a);
  table.exact(fmt::format("a.to_cols_array()[{}]", index), at(a, i, j));
  table.exact("a.to_cols_array_2d()[i][j]", at(a, i, j));
  table.exact(
      fmt::format("{{ let mut m = [s; 17]; a.write_cols_to_slice(&mut m); (m[{}], m[16]) }}",
                  index),
      {at(a, i, j), in.s});
  table.exact("T::from_diagonal(a.x_axis.into())", diagonal(a.column(0)));
  table.exact("a.col(i)", a.column(i));
  table.exact("a.row(i)", transposed(a).column(i));
  table.exact("{ let mut m = a; m.col_mut(i).y = s; m }", a.with(i * size + 1, in.s[0]));
  table.exact("a.transpose()", transposed(a));
  table.exact("a.abs()", each(a, a, [](Number p, Number) { return std::abs(p); }));
  table.exact("a.is_finite()", every([](Number p) { return std::isfinite(p); }));
  table.exact("a.is_nan()", !every([](Number p) { return !std::isnan(p); }));
  if (in.type.scalar == F32) {
    table.exact(fmt::format("a.as_dmat{0}().as_dmat{0}().as_mat{0}()", size), a.padded(false));
    table.exact(fmt::format("a.as_mat{}()", size), a.padded(false));
  }
  const std::string_view from = is_padded ? "a" : "";
  if (size < 4) {
    table.exact(fmt::format("$Mat{}::from_mat{}{}(a)", size + 1, size, from), resized(a, size + 1));
  }
  if (is_padded) table.exact("Mat3A::from(Mat3::from(a))", a);
  if (is_padded) table.exact("Mat3A::from_mat2(Mat2::from_mat3a(a))", resized(resized(a, 2), 3));
  if (size == 2) return;
  table.exact(fmt::format("$Mat{}::from_mat{}{}(a)", size - 1, size, from), resized(a, size - 1));
  table.exact(fmt::format("$Mat{}::from_mat{}{}_minor(a, i, j)", size - 1, size, from),
              minor_of(a, i, j));
  if (size == 3 || in.type.scalar != F32) return;
  table.exact("Mat3A::from_mat4(a)", resized(a, 3).padded(true));
  table.exact("Mat3A::from_mat4_minor(a, i, j)", minor_of(a, i, j).padded(true));
}

void algebra(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y, &s = in.s;
  const uint32_t size = in.type.rows;
  const Value too_far =
      each(x - y, s * 2, [](Number gap, Number most) -> Number { return std::abs(gap) > most; });
  const Value point = y.column(0).head(size - 1);

  table.close("x.determinant()", determinant(x));
  table.close("x.inverse()", inverted(x));
  table.equal("x.mul_scalar(s)", x * s);
  table.close("x.div_scalar(s)", x / s);
  table.equal(fmt::format("x.mul_vec{}(y.x_axis.into())", size),
              applied(x, y.column(0)).padded(false));
  table.equal(fmt::format("x.mul_mat{}(&y)", size), product(x, y));
  table.equal(fmt::format("x.add_mat{}(&y)", size), x + y);
  table.equal(fmt::format("x.sub_mat{}(&y)", size), x - y);
  table.equal("(x.add(y), x.sub(y), x.mul(y), x.neg())", {x + y, x - y, product(x, y), -x});
  table.equal("(x.mul(s), x.mul(y.x_axis))", {x * s, applied(x, y.column(0))});
  table.exact("(x.eq(&y), x.ne(&y))", {length(x - y) == 0, length(x - y) != 0});
  table.close("x.div(s)", x / s);
  table.exact("x.abs_diff_eq(y, s * 2.0)", sum(too_far) == 0);
  if (size == 2) return;
  const Value moved = applied(x, vec({point, 1}));
  table.equal(fmt::format("x.transform_point{}(y.x_axis.truncate())", size - 1),
              moved.head(size - 1));
  table.equal(fmt::format("x.transform_vector{}(y.x_axis.truncate())", size - 1),
              applied(x, vec({point, 0})).head(size - 1));
  if (size == 4) {
    table.close("x.project_point3(y.x_axis.xyz())", when(moved[3] != 0, moved.head(3) / moved[3]));
  }
  if (in.type.scalar == F64) return;
  if (size == 3) {
    table.equal("x * Vec3::from(y.x_axis)", applied(x, y.column(0)).padded(false));
    table.equal("x.mul_vec3a(y.x_axis.into())", applied(x, y.column(0)).padded(true));
    table.equal("x * Vec3A::from(y.x_axis)", applied(x, y.column(0)).padded(true));
    return;
  }
  table.equal("x.transform_point3a(y.x_axis.xyz().into())", moved.head(3).padded(true));
  table.equal("x.transform_vector3a(y.x_axis.xyz().into())",
              applied(x, vec({point, 0})).head(3).padded(true));
  table.close("x.project_point3a(y.x_axis.xyz().into())",
              when(moved[3] != 0, moved.head(3) / moved[3]).padded(true));
}

void matrix_methods(const Inputs& in, Table& table) {
  elements(in, table);
  algebra(in, table);
}

/// The matrices of three columns that go with the type under test, and whether each is padded.
std::vector<std::pair<std::string_view, bool>> triples(const Inputs& in) {
  if (in.type.scalar == F64) return {{"DMat3", false}};
  return {{"Mat3", false}, {"Mat3A", true}};
}

void motions(const Inputs& in, Table& table) {
  const Value &x = in.x, &y = in.y;
  const Number s = in.s[0];
  const Value flat = resized(rotation(vec({0, 0, 1}), s), 2);
  const Value scaled = product(flat, diagonal(x.head(2)));
  const auto turns = [&](std::string_view type, uint32_t size, bool is_padded) {
    const Value turned = resized(rotation(unit(x), s), size).padded(is_padded);
    table.close(fmt::format("{}::from_axis_angle(x.normalize(), s)", type), turned);
    table.close(fmt::format("{}::from_quat($Quat::from_axis_angle(x.normalize(), s))", type),
                turned);
    for (uint32_t i = 0; i < 3; ++i) {
      table.close(fmt::format("{}::from_rotation_{}(s)", type, "xyz"[i]),
                  resized(rotation(vec({0, 0, 0}).with(i, 1), s), size).padded(is_padded));
    }
  };

  table.close("$Mat2::from_angle(s)", flat);
  table.close("$Mat2::from_scale_angle(x.xy(), s)", scaled);
  for (const auto& [type, is_padded] : triples(in)) {
    const auto row = [&](std::string_view call, const Value& value) {
      table.close(fmt::format("{}::{}", type, call), value.padded(is_padded));
    };
    row("from_angle(s)", resized(flat, 3));
    row("from_scale_angle_translation(x.xy(), s, y.xy())", affine(scaled, y.head(2)));
    row("from_scale(x.xy())", diagonal(vec({x.head(2), 1})));
    row("from_translation(x.xy())", affine(1, x.head(2)));
    turns(type, 3, is_padded);
  }
  table.exact("$Mat4::from_scale(x)", diagonal(vec({x, 1})));
  table.exact("$Mat4::from_translation(x)", affine(1, x));
  table.exact("$Mat4::from_mat3_translation($mat3(x, y, z), a)", affine(mat({x, y, in.z}), in.a));
  turns("$Mat4", 4, false);
}

/// Each order is applied to `y`, as that leaves fewer words than its matrix.
void euler_angles(const Inputs& in, Table& table) {
  constexpr std::string_view kOrders[] = {"ZYX", "XZX", "ZXY", "YXZ", "YZX", "XYZ",
                                          "XZY", "ZYZ", "ZXZ", "YXY", "YZY", "XYX"};
  // One text serves both precisions, and lavapipe is slow to compile the sine of an `f64`.
  for (const std::string_view order : std::span(kOrders).first(in.type.scalar == F32 ? 12 : 1)) {
    const auto turned = [&](std::initializer_list<size_t> steps) {
      Value v = in.y;
      for (const size_t i : steps) v = turn(v, vec({0, 0, 0}).with(order[i] - 'X', 1), in.x[i]);
      return v;
    };
    table.close(fmt::format("$Mat3::from_euler(EulerRot::{}, x.x, x.y, x.z) * y", order),
                turned({2, 1, 0}));
    table.close(
        fmt::format("$Mat4::from_euler(EulerRot::{}Ex, x.x, x.y, x.z) * y.extend(s)", order),
        vec({turned({0, 1, 2}), in.s}));
  }
}

/// The eye is at `x`, looks along `y`, and has `z` above it.
void cameras(const Inputs& in, Table& table) {
  for (const auto& [hand, ahead] : {std::pair{"rh", -1}, {"lh", 1}}) {
    const Value turned = camera(in.y, in.z, ahead);
    const Value view =
        when(turned.unspecified.none(), product(resized(turned, 4), affine(1, -in.x)));
    for (const auto& [type, is_padded] : triples(in)) {
      table.close(fmt::format("{}::look_to_{}(y.normalize(), z.normalize())", type, hand),
                  turned.padded(is_padded));
      table.close(fmt::format("{}::look_at_{}(x, x + y, z.normalize())", type, hand),
                  turned.padded(is_padded));
    }
    table.close(fmt::format("$Mat4::look_to_{}(x, y.normalize(), z.normalize())", hand), view);
    table.close(fmt::format("$Mat4::look_at_{}(x, x + y, z.normalize())", hand), view);
  }
}

void projections(const Inputs& in, Table& table) {
  const Number left = in.x[0], right = left + std::abs(in.y[0]);
  const Number bottom = in.x[1], top = bottom + std::abs(in.y[1]);
  const Number near = std::abs(in.x[2]), far = near + std::abs(in.y[2]);
  const std::string planes = "x.z.abs(), x.z.abs() + y.z.abs()";
  const std::string box = "x.x, x.x + y.x.abs(), x.y, x.y + y.y.abs(), " + planes;
  const Value centre = vec({(right + left) / (right - left), (top + bottom) / (top - bottom)});
  const Value scale = vec({2 / (right - left), 2 / (top - bottom)});
  const Number zoom = 1 / std::tan(std::abs(in.s[0]) / 2);
  const Value lens = vec({zoom / std::abs(in.t[0]), zoom});

  // The depth `a + b / distance` goes from `at_near` to `at_far`.
  const auto perspective = [&](const Value& size, const Value& shear, Number ahead, Number at_near,
                               Number at_far, Number end) {
    const Number b = (at_near - at_far) / (1 / near - 1 / end);
    return mat({vec({size[0], 0, 0, 0}), vec({0, size[1], 0, 0}),
                vec({shear, (at_near - b / near) * ahead, ahead}), vec({0, 0, b, 0})});
  };
  const Value straight = vec({0, 0});

  struct Form {
    std::string_view suffix;
    Number ahead;
    Number at_near;
  };
  for (const auto [suffix, ahead, at_near] : {Form{"rh", -1, 0}, {"lh", 1, 0}, {"rh_gl", -1, -1}}) {
    const Number slope = (1 - at_near) / (far - near);
    table.close(fmt::format("$Mat4::orthographic_{}({})", suffix, box),
                affine(diagonal(vec({scale, slope * ahead})), vec({-centre, 1 - slope * far})));
    table.close(fmt::format("$Mat4::frustum_{}({})", suffix, box),
                perspective(scale * near, centre, ahead, at_near, 1, far));
    table.close(fmt::format("$Mat4::perspective_{}(s.abs(), t.abs(), {})", suffix, planes),
                perspective(lens, straight, ahead, at_near, 1, far));
    if (at_near != 0) continue;
    table.close(fmt::format("$Mat4::perspective_infinite_{}(s.abs(), t.abs(), x.z.abs())", suffix),
                perspective(lens, straight, ahead, 0, 1, kInfinity));
    table.close(
        fmt::format("$Mat4::perspective_infinite_reverse_{}(s.abs(), t.abs(), x.z.abs())", suffix),
        perspective(lens, straight, ahead, 1, 0, kInfinity));
  }
}

void transforms(const Inputs& in, Table& table) {
  motions(in, table);
  euler_angles(in, table);
  cameras(in, table);
  projections(in, table);
}

}  // namespace

std::vector<Suite> matrix_suites() {
  return {{"matrix methods",
           {{F32, 2, 2}, {F32, 3, 3}, {F32, 3, 3, true}, {F32, 4, 4}},
           matrix_methods},
          {"matrix methods", {{F64, 2, 2}, {F64, 3, 3}, {F64, 4, 4}}, matrix_methods},
          {"transforms", {{F32, 3}, {F64, 3}}, transforms}};
}

}  // namespace gpuc::test::library
