// stdlib/oblongs.gpu and stdlib/glsl.gpu, for each type, against arithmetic on the CPU. The rows of
// docs/from-glsl.md compare the same functions with glslang's.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

/// A shader of scalar expressions, in which `one` is 1 but not a constant, and their values.
class Expectations {
 public:
  void add(const std::string& statement) { body_ += statement + "\n"; }
  void expect(const std::string& expression, double value) {
    body_ += fmt::format("data[{}] = (({}) as f32).to_bits();\n", expected_.size(), expression);
    expected_.emplace_back(expression, value);
  }

  void check(double tolerance = 1e-4) const {
    const Words module = compile_gpu(kernel("let one = lane + 1;\n" + body_));
    on_both(module, compute_job({Words(expected_.size())}), [&](const run::Outputs& out) {
      for (size_t i = 0; i < expected_.size(); ++i) {
        INFO(expected_[i].first);
        CHECK(as_float(out.buffers.at({})[i]) ==
              doctest::Approx(expected_[i].second).epsilon(tolerance));
      }
    });
  }

 private:
  std::string body_;
  std::vector<std::pair<std::string, double>> expected_;
};

/// In `whole`, the element of column c and row r is 4 * c + r + 1.
void expect_of_matrix(Expectations& all, const std::string& prefix, int columns, int rows) {
  const std::string type = columns == rows ? fmt::format("{}Mat{}", prefix, rows)
                                           : fmt::format("{}Mat{}x{}", prefix, columns, rows);
  const int c = columns - 1;
  const int r = rows - 1;
  const double last = 4 * c + r + 1;
  const auto at_last = [&](const std::string& matrix) {
    return fmt::format("({})[{}][{}]", matrix, c, r);
  };
  const std::string column = fmt::format("{}Vec{}", prefix, rows);
  const std::string row = fmt::format("{}Vec{}", prefix, columns);
  all.add(fmt::format("let outer = {}::from_outer_product({}::ONE + {}::X, {}::ONE * whole[1][0]);",
                      type, column, column, row));
  all.expect(fmt::format("outer[{}][0]", c), 10);
  all.expect(at_last("outer.mul_elements(outer)"), 25);
  if (columns == rows) return;

  all.add(fmt::format("let mut m = {}::from_mat4(whole);", type));
  all.expect(at_last("m"), last);
  all.expect(
      fmt::format("m.transpose()[{}][{}] + m.row(one as usize).x + m.col(one as usize).y", r, c),
      last + 2 + 6);
  all.expect(at_last("-(m + m * 3.0 - m / 2.0)"), -3.5 * last);
  all.expect(fmt::format("(m * {}::ONE).y", row), 2 * columns * (columns - 1) + 2 * columns);
  all.expect("(m * m.transpose()).y_axis.x", columns == 2 ? 32 : columns == 3 ? 122 : 304);
  all.expect(at_last("m.to_mat4()") + " + m.to_mat4().w_axis.w", last + 1);
  all.expect(fmt::format("{0}::IDENTITY[1][1] + 2.0 * {0}::IDENTITY[1][0] + {0}::ZERO[0][0]", type),
             1);
  all.expect(fmt::format("(m == twice(m) / 2.0 && m != {}::default()) as u32", type), 1);
  all.add("m.col_mut(one as usize).x = 40.0;");
  all.expect(fmt::format("{}::from_cols({})[0].x", type,
                         fmt::join(std::vector<std::string>(columns, "m.y_axis"), ", ")),
             40);
}

TEST_CASE("matrices of every shape") {
  for (const auto& [prefix, scalar] : {std::pair{"", "f32"}, {"D", "f64"}}) {
    Expectations all;
    all.add("fn twice<M: Add<Output = M> + Copy>(m: M) -> M { m + m }");
    all.add(fmt::format(
        "let whole = {}Mat4::from_cols_array(&core::array::from_fn(|i| (i as u32 + one) as {}));",
        prefix, scalar));
    for (int shape = 0; shape < 9; ++shape)
      expect_of_matrix(all, prefix, 2 + shape / 3, 2 + shape % 3);
    all.expect("Mat3A::from(Mat3::IDENTITY * 3.0).mul_elements(Mat3A::IDENTITY * 2.0).z_axis.z", 6);
    all.check();
  }
}

Expectations functions_of_floats(const std::vector<std::string>& types) {
  Expectations all;
  for (const std::string& type : types) {
    const bool is_vector = type[0] != 'f';
    const std::string_view scalar = !is_vector       ? type.c_str()
                                    : type[0] == 'D' ? "f64"
                                    : type[0] == 'F' ? "f16"
                                                     : "f32";
    all.add(fmt::format("let n = {}(one as {});", is_vector ? type + "::splat" : "", scalar));
    const auto expect = [&](std::string_view expression, double value) {
      all.expect(fmt::format("({}){}", expression, is_vector ? ".y" : ""), value);
    };
    expect("(n * -3.0).sign_gl() + (n - n).sign_gl() * 2.0 + (n * 0.1).sign_gl() * 4.0", 3);
    expect("(n * -7.0).mod_gl(n * 3.0) + (n * 7.0).mod_gl(n * -3.0) * 10.0", -18);
    if (!is_vector) continue;
    expect("(n * -2.0).powf_vec(n * 3.0) + (n * 9.0).powf_vec(n * 0.5) + (n - n).powf_vec(n - n)",
           -4);
    expect("(n * 2.0).lerp_vec(n * 6.0, n * 0.25)", 3);
    expect("n.face_forward(n, -n) + n.face_forward(n, n) * 3.0", -2);
    expect("n.to_degrees() + (n * 180.0).to_radians()", 180 / std::numbers::pi + std::numbers::pi);
    expect("n.atan2(n * -2.0)", std::atan2(1, -2));
  }
  return all;
}

TEST_CASE("GLSL's own functions of floats") {
  functions_of_floats({"f32", "f64", "Vec2", "Vec3", "Vec3A", "Vec4", "DVec2", "DVec3", "DVec4"})
      .check();
  functions_of_floats({"f16", "F16Vec2", "F16Vec3", "F16Vec4"}).check(2e-3);
}

TEST_CASE("fields of bits") {
  Expectations all;
  for (const std::string type :
       {"u32", "i32", "UVec2", "UVec3", "UVec4", "IVec2", "IVec3", "IVec4"}) {
    const bool is_vector = type.size() > 3;
    const bool is_signed = type[0] == 'i' || type[0] == 'I';
    const std::string_view part = is_vector ? ".y" : "";
    all.add(fmt::format("let n = {}((0xABC * one) as {});", is_vector ? type + "::splat" : "",
                        is_signed ? "i32" : "u32"));
    all.expect(fmt::format("n.extract_bits(4, 4 * one){}", part), is_signed ? -5 : 11);
    all.expect(fmt::format("(n.extract_bits(0, 32 * one) + n.extract_bits(5, one - 1)){}", part),
               0xABC);
    all.expect(fmt::format("n.insert_bits(n, 4, 4 * one){}", part), 0xACC);
    all.expect(
        fmt::format("(n.insert_bits(n + n, 0, 32 * one) + n.insert_bits(!n, 3, one - 1)){}", part),
        3 * 0xABC);
  }
  all.check();
}

}  // namespace
}  // namespace gpuc::test
