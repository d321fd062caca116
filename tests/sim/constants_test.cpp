// Specialisation constants and layouts, which the simulator and the reader of interfaces share.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "backend/spirv/interface/interface.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kSpecialized = R"(
    layout(constant_id = 0) const int a = 1; layout(constant_id = 1) const int b = 1;
    layout(constant_id = 2) const uint u = 1; layout(constant_id = 3) const uint v = 1;
)";

TEST_CASE("each operation on specialisation constants gives what the driver gives") {
  std::string declarations(kSpecialized);
  std::string body;
  uint32_t count = 0;
  for (const char* value : {"a + b",
                            "a - b",
                            "a * b",
                            "a / b",
                            "u / v",
                            "u % v",
                            "(a & 255) % (b & 255)",
                            "-a",
                            "~a",
                            "a << (v & 31u)",
                            "a >> (v & 31u)",
                            "u >> (v & 31u)",
                            "a | b",
                            "a ^ b",
                            "a < b",
                            "a <= b",
                            "a > b",
                            "a >= b",
                            "u < v",
                            "u <= v",
                            "u > v",
                            "u >= v",
                            "a == b",
                            "a != b",
                            "!(a < b)",
                            "a < b && u < v",
                            "a < b || u < v",
                            "(a < b) == (u < v)",
                            "a < b ^^ u < v",
                            "a < b ? u : v",
                            "int64_t(a) >> 32",
                            "uint64_t(u) * uint64_t(v) >> 32",
                            "(ivec3(a, b, 7).zxy * ivec3(b)).y",
                            "(uvec2(u, v) + uvec2(v, 3u).yx).y"}) {
    declarations += fmt::format("const uint c{} = uint({});\n", count, value);
    body += fmt::format("w[{0}] = c{0};\n", count++);
  }
  const Words module = kernel(1, body, declarations);
  run::Job job = compute_job({Words(count)});
  for (const auto& [x, y] : {std::pair(7U, 3U), {0xFFFFFFF9, 2}, {5, 0xFFFFFFFD}, {9, 9}}) {
    job.spec_constants = {{0, x}, {1, y}, {2, x}, {3, y}};
    check_agreement(module, job);
  }
}

TEST_CASE("an interface has the lengths that the simulator has") {
  const Words module = kernel(1, "w[0] = sized.length();", std::string(kSpecialized) + R"(
      layout(binding = 1) buffer Sized { uint sized[a < 0 ? a / -2 : (b % 5 | 8)]; };)");
  run::Job job = compute_job({Words(1), Words(16)});
  for (const auto& [a, length] : {std::pair(0xFFFFFFF4U, 6U), {0, 10}}) {
    job.spec_constants = {{0, a}, {1, 7}};
    const run::Interface entry = run::read_interfaces(module, job.spec_constants).at(0);
    CHECK(entry.resource(0, 1)->block.parts.at(0).count == length);
    CHECK(Simulation(module, job).words() == Words{length});
    CHECK(entry.spec_constants.at(1).sets_size);
    CHECK(!entry.spec_constants.at(2).sets_size);
  }
}

TEST_CASE("a constant that Vulkan leaves undefined is a fault") {
  const Words module =
      kernel(1, "w[0] = q; w[1] = s;",
             std::string(kSpecialized) + "const int q = a / b; const uint s = 1u << u;");
  run::Job job = compute_job({Words(2)});
  const auto fault = [&](const run::Specialization& chosen) {
    job.spec_constants = chosen;
    return Simulation(module, job).fault();
  };
  CHECK(fault({}) == "no fault");
  CHECK(fault({{1, 0}}).starts_with("division_by_zero"));
  CHECK(fault({{0, 0x80000000}, {1, 0xFFFFFFFF}}).starts_with("division_overflow"));
  CHECK(fault({{2, 32}}).starts_with("undefined_value"));
}

TEST_CASE("a constant can be inserted into, and its floats narrowed") {
  const Words module = assembly(R"(
      %pair = OpConstantComposite %uvec2 %u1 %u2
      %changed = OpSpecConstantOp %uvec2 CompositeInsert %u4 %pair 1
      %x = OpSpecConstantOp %uint CompositeExtract %changed 0
      %y = OpSpecConstantOp %uint CompositeExtract %changed 1
      %digits = OpSpecConstantOp %uint ShiftLeftLogical %x %y
      %near_one = OpSpecConstant %float 1.0001
      %one = OpSpecConstantOp %float QuantizeToF16 %near_one)",
                                R"(
      %bits = OpBitcast %uint %one
      %sum = OpIAdd %uint %bits %digits
      OpStore %word %sum
      OpReturn)");
  CHECK(Simulation(module, Words(4)).words() == Words(4, 0x3F800010));
}

TEST_CASE("RowMajor on a member that is no matrix changes nothing") {
  std::string text = spirv::disassemble(
      kernel(4, "w[id] = row[id];", "layout(binding = 1) buffer Row { uvec4 row; };"));
  text.insert(text.find("OpMemberDecorate %Row 0 Offset"), "OpMemberDecorate %Row 0 RowMajor\n");
  const Words module = spirv::assemble("row", text, kDefaultTarget);
  CHECK(Simulation(module, compute_job({Words(4), {5, 6, 7, 8}})).words() == Words{5, 6, 7, 8});
}

}  // namespace
}  // namespace gpuc::test
