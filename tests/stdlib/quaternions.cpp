// glam's quaternions, against Hamilton's product and against turns about an axis.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "tests/stdlib/linear.h"
#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

constexpr std::string_view kP = "$Quat::from_vec4(x.normalize())";
constexpr std::string_view kQ = "$Quat::from_vec4(y.normalize())";

/// The text with the quaternions of `x` and `y` for `{0}` and `{1}`.
std::string with_turns(std::string_view text) { return fmt::format(fmt::runtime(text), kP, kQ); }
/// The same, for a quaternion that is compared as a vector.
std::string as_vector(std::string_view text) { return "$Vec4::from(" + with_turns(text) + ")"; }

Value about(const Value& axis, Number angle) {
  return vec({axis * std::sin(angle / 2), std::cos(angle / 2)});
}

Value hamilton(const Value& a, const Value& b) {
  return vec({a[3], a[2], -a[1], -a[0]}) * b[0] + vec({-a[2], a[3], a[0], -a[1]}) * b[1] +
         vec({a[1], -a[0], a[3], -a[2]}) * b[2] + a * b[3];
}

Value conjugate(const Value& q) { return vec({-q.head(3), q[3]}); }

/// Of `q` and `-q`, glam finds from a matrix the one whose largest component, roughly, is positive.
Value as_found(const Value& q) {
  const Value square = q * q;
  const Number half = square[2] + square[3] - square[0] - square[1];
  const size_t first = half > 0 ? 2 : 0;
  const Number lead = square[first + 1] - square[first];
  return when(std::min(std::abs(half), std::abs(lead)) > 1e-3L,
              q[first + (lead > 0 ? 1 : 0)] < 0 ? -q : q);
}

void quaternion_components(const Inputs& in, Table& table) {
  const Value &a = in.a, &x = in.x, &y = in.y, &s = in.s;
  const auto raw = [](std::string_view text) {
    return fmt::format(
        "{{ let (p, q, r) = ($Quat::from_vec4(x), $Quat::from_vec4(y), $Quat::from_vec4(a)); {} }}",
        text);
  };
  const auto every = [&](bool (*holds)(Number)) {
    return std::all_of(a.numbers.begin(), a.numbers.begin() + 4, holds);
  };
  table.exact("($Vec4::from($Quat::IDENTITY), $Vec4::from($Quat::NAN))",
              {vec({0, 0, 0, 1}), filled(in.type, kNan)});
  table.exact("$Vec4::from($Quat::default())", vec({0, 0, 0, 1}));
  table.exact("$Vec4::from_array($quat(a.x, a.y, a.z, a.w).to_array())", a);
  table.exact("$Vec4::from_array(<[S; 4]>::from($Quat::from_xyzw(a.x, a.y, a.z, a.w)))", a);
  table.exact("<(S, S, S, S)>::from($Quat::from_array(a.to_array()))", {a[0], a[1], a[2], a[3]});
  table.exact(
      "{ let mut m = [s; 5]; $Quat::from_slice(&a.to_array()).write_to_slice(&mut m); (m[i], m[4]) "
      "}",
      {a[static_cast<size_t>(in.i[0])], s});
  table.exact(raw("let mut r = r; r.y = s; r.xyz().extend(r.w)"), a.with(1, s[0]));
  table.exact(raw("$Vec4::from(p.as_dquat().as_quat().as_$quat())"), x);
  table.exact(raw("(r.is_finite(), r.is_nan())"),
              {every([](Number p) { return std::isfinite(p); }),
               !every([](Number p) { return !std::isnan(p); })});
  table.exact(raw("(p == q, p.abs_diff_eq(p * 1.25, 0.5))"),
              {length(x - y) == 0, std::ranges::all_of(std::span(x.numbers).first(4),
                                                       [](Number p) { return std::abs(p) <= 2; })});
  table.close(raw("(p.dot(q), p.length(), p.length_squared(), p.length_recip())"),
              {dot(x, y), length(x), dot(x, x), 1 / length(x)});
  table.close(raw("$Vec4::from(p.normalize())"), unit(x));
  table.exact(raw("(p.normalize().is_normalized(), (p.normalize() * 1.01).is_normalized())"),
              {true, false});
  table.equal(raw("$Vec4::from(p.conjugate())"), conjugate(x));
  table.equal(raw("$Vec4::from(p.add(q).sub(q.neg()).mul(s))"), (x + y * 2) * s);
  table.close(raw("$Vec4::from(p.div(s))"), x / s);
  table.equal(raw("($Vec4::from(p.mul(q)), $Vec4::from(q.mul_quat(p)))"),
              {hamilton(x, y), hamilton(y, x)});
  table.close(raw("let mut p = p; p *= q; p += &q; p *= s; p -= q; p /= t; $Vec4::from(-&p * &q)"),
              hamilton(((hamilton(x, y) + y) * s - y) / -in.t, y));
  table.exact(raw("(p.eq(&q), p.ne(&q))"), {length(x - y) == 0, length(x - y) != 0});
  // One whose length is not 1 scales by its square.
  const Value turned = hamilton(hamilton(x, vec({in.z.head(3), 0})), conjugate(x)).head(3);
  table.equal(raw("(p.mul(z.xyz()), p.mul_vec3(z.xyz()), &p * z.xyz())"), {turned, turned, turned});
  if (in.type.scalar == Scalar::F64) return;
  table.equal(raw("(p * Vec3A::from_vec4(z), p.mul_vec3a(Vec3A::from_vec4(z)))"),
              {turned.padded(true), turned.padded(true)});
}

void making_turns(const Inputs& in, Table& table) {
  const Value p = unit(in.x), from = unit(in.x.head(3)), to = unit(in.y.head(3));
  const Number s = in.s[0];
  table.close(as_vector("$Quat::from_axis_angle(x.xyz().normalize(), s)"), about(from, s));
  table.close(as_vector("$Quat::from_scaled_axis(x.xyz())"), about(from, length(in.x.head(3))));
  table.exact(as_vector("$Quat::from_scaled_axis(x.xyz() * 0.0)"), vec({0, 0, 0, 1}));
  for (uint32_t i = 0; i < 3; ++i) {
    table.close(as_vector(fmt::format("$Quat::from_rotation_{}(s)", "xyz"[i])),
                about(vec({0, 0, 0}).with(i, 1), s));
  }
  table.close(as_vector("$Quat::from_mat3(&$Mat3::from_quat({0}))"), as_found(p));
  table.close(as_vector("$Quat::from_mat4(&$Mat4::from_quat({0}))"), as_found(p));
  if (in.type.scalar == Scalar::F32) {
    table.close(as_vector("Quat::from_mat3a(&Mat3A::from_quat({0}))"), as_found(p));
    table.close(as_vector("Quat::from_affine3(&Affine3A::from_quat({0}))"), as_found(p));
  } else {
    table.close(as_vector("DQuat::from_affine3(&DAffine3::from_quat({0}))"), as_found(p));
  }

  const auto arc = [](const Value& a, const Value& b) {
    const Value across = cross(a, b);
    if (length(across) < 1e-9L) return when(dot(a, b) > 0, vec({0, 0, 0, 1}));
    return when(dot(a, b) > -0.99L, about(unit(across), std::atan2(length(across), dot(a, b))));
  };
  table.close(as_vector("$Quat::from_rotation_arc(x.xyz().normalize(), y.xyz().normalize())"),
              arc(from, to));
  table.close("$Quat::from_rotation_arc($Vec3::Y, -$Vec3::Y) * $Vec3::Y", vec({0, -1, 0}));
  table.close(
      as_vector("$Quat::from_rotation_arc_colinear(x.xyz().normalize(), y.xyz().normalize())"),
      when(std::abs(dot(from, to)) > 1e-3L, arc(from, dot(from, to) < 0 ? -to : to)));
  table.close(as_vector("$Quat::from_rotation_arc_2d(x.xy().normalize(), y.xy().normalize())"),
              arc(unit(vec({in.x.head(2), 0})), unit(vec({in.y.head(2), 0}))));
  table.close(as_vector("$Quat::from_rotation_arc_2d($Vec2::X, -$Vec2::X)"), vec({0, 0, 1, 0}));
  for (const auto& [hand, ahead] : {std::pair{"rh", -1}, {"lh", 1}}) {
    const Value turned = camera(in.y.head(3), in.z.head(3), ahead);
    table.close(
        fmt::format("$Mat3::from_quat($Quat::look_to_{}(y.xyz().normalize(), z.xyz().normalize()))",
                    hand),
        turned);
    table.close(
        fmt::format(
            "$Mat3::from_quat($Quat::look_at_{}(x.xyz(), (x + y).xyz(), z.xyz().normalize()))",
            hand),
        turned);
  }
}

void using_turns(const Inputs& in, Table& table) {
  const Value p = unit(in.x), q = unit(in.y), axis = unit(in.x.head(3));
  const Number angle = 2 * std::acos(p[3]);
  table.close(with_turns("{0}.to_axis_angle()"), {axis, angle});
  table.exact("$Quat::IDENTITY.to_axis_angle()", {vec({1, 0, 0}), 0});
  table.close(with_turns("{0}.to_scaled_axis()"), axis * angle);
  table.close(with_turns("{0}.inverse() * z.xyz()"), turn(in.z.head(3), axis, -angle));
  table.exact(in.type.scalar == Scalar::F32
                  ? "(-Quat::from_rotation_y(s * 2e-3)).is_near_identity()"
                  : "(-DQuat::from_rotation_y(s * 2e-7)).is_near_identity()",
              when(std::abs(std::abs(in.s[0]) - 1.42L) > 0.2L, std::abs(in.s[0]) < 1.42L));

  const Value near = dot(p, q) < 0 ? -q : q;
  const Number gap = 4 * std::asin(length(p - near) / 2);
  const bool is_clear = std::abs(dot(p, q)) > 1e-3L;
  const auto along = [&](Number share) {
    if (gap < 1e-9L) return p;
    const Value across = unit(near - p * dot(p, near));
    return when(is_clear, p * std::cos(gap * share / 2) + across * std::sin(gap * share / 2));
  };
  table.close(with_turns("{0}.angle_between({1})"), gap);
  table.close(as_vector("{0}.lerp({1}, s / 3.0)"), when(is_clear, unit(p + (near - p) * in.s / 3)));
  table.close(as_vector("{0}.slerp({1}, s / 3.0)"), along(in.s[0] / 3));
  table.close(as_vector("{0}.rotate_towards({1}, s)"),
              gap < 1e-9L ? q : along(std::clamp(in.s[0] / gap, -1.0L, 1.0L)));
}

void euler_turns(const Inputs& in, Table& table) {
  constexpr std::string_view kOrders[] = {"ZYX", "XZX", "ZXY", "YXZ", "YZX", "XYZ",
                                          "XZY", "ZYZ", "ZXZ", "YXY", "YZY", "XYX"};
  const bool is_single = in.type.scalar == Scalar::F32;
  const Number a = in.x[0], c = in.x[2];
  for (size_t n = 0; const std::string_view order : std::span(kOrders).first(is_single ? 12 : 1)) {
    const auto about_axis = [&](size_t i, Number angle) {
      return about(vec({0, 0, 0}).with(order[i] - 'X', 1), angle);
    };
    // The middle angle lies in the range that `to_euler` gives it, away from gimbal lock.
    const bool repeats = order[0] == order[2];
    const Number shift = !repeats ? 0 : (order[1] - order[0] + 3) % 3 == 1 ? -1.5L : 1.5L;
    const Number b = in.x[1] / 4 + shift;
    for (const std::string_view suffix : {"", "Ex"}) {
      const std::string name = fmt::format("EulerRot::{}{}", order, suffix);
      const std::string call =
          fmt::format("from_euler({}, x.x, x.y / 4.0 + {:.1f}, x.z)", name, shift);
      const Value first = about_axis(0, a), second = about_axis(1, b), third = about_axis(2, c);
      if (n % 5 == 0) {
        table.close(as_vector("$Quat::" + call), suffix.empty()
                                                     ? hamilton(hamilton(first, second), third)
                                                     : hamilton(hamilton(third, second), first));
      }
      const std::string_view type = std::array{"$Quat", "$Mat3", "$Mat4", "Mat3A"}[n++ % 4];
      table.close(fmt::format("{}::{}.to_euler({})", type, call, name), {a, b, c});
    }
  }
  // In gimbal lock, these two matrices are a turn by `s` about x, and that after a quarter about y.
  const Number s = in.s[0];
  table.close("$Mat4::from_rotation_x(s).to_euler(EulerRot::XYX)", {s, 0, 0});
  table.close(
      "($mat3(-$Vec3::Z, $Vec3::Y, $Vec3::X) * "
      "$Mat3::from_rotation_x(s)).to_euler(EulerRot::XYZEx)",
      {0, kPi / 2, -s});
}

void quaternion_methods(const Inputs& in, Table& table) {
  quaternion_components(in, table);
  making_turns(in, table);
  using_turns(in, table);
  euler_turns(in, table);
}

}  // namespace

std::vector<Suite> quaternion_suites() {
  return {{"quaternions", types({Scalar::F32, Scalar::F64}, {4}), quaternion_methods}};
}

}  // namespace gpuc::test::library
