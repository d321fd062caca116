// Every function of stdlib/subgroup.gpu, against the same thing computed lane by lane.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

constexpr std::array<int32_t, kLanes> kValues = {7, -3, 5, 6, -3, 15, 2, -9};
constexpr uint32_t kAllLanes = 0xFF;

/// An expression of `u`, `s`, `f` and `b`, which are the lane's value in four types, and of `odd`,
/// the ballot of `b`. It gives a `u32`.
struct LaneProbe {
  std::string expression;
  std::function<uint32_t(uint32_t lane)> expected;
};

uint32_t value(uint32_t lane) { return kValues[lane]; }

void check_probes(const std::vector<LaneProbe>& probes, uint32_t active) {
  std::string body = fmt::format(
      "let u = data[lane as usize]; let s = u as i32; let f = s as f32; let b = u & 1 == 1;\n"
      "if {} >> lane & 1 == 1u32 {{ let odd = subgroup_ballot(b);\n",
      active);
  for (size_t i = 0; i < probes.size(); ++i) {
    body += fmt::format("data[{} + lane as usize] = {};\n", (i + 1) * kLanes, probes[i].expression);
  }
  Words input(kValues.begin(), kValues.end());
  input.resize((probes.size() + 1) * kLanes);
  const Words module = compile_gpu(kernel(body + "}", "", kLanes));
  on_both(module, compute_job({input}), [&](const run::Outputs& outputs) {
    for (size_t i = 0; i < probes.size(); ++i) {
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        INFO(probes[i].expression, " in lane ", lane);
        CHECK(outputs.buffers.at({})[(i + 1) * kLanes + lane] ==
              ((active >> lane & 1) != 0 ? probes[i].expected(lane) : 0));
      }
    }
  });
}

struct Reduction {
  std::string_view name;
  char operand;
  uint32_t identity;
  uint32_t (*combine)(uint32_t, uint32_t);
};

using U = uint32_t;
int32_t as_signed(U bits) { return static_cast<int32_t>(bits); }

std::vector<Reduction> reductions() {
  const auto both = [](U a, U b) { return a & b; };
  const auto either = [](U a, U b) { return a | b; };
  const auto differ = [](U a, U b) { return a ^ b; };
  return {
      {"i_add", 's', 0, [](U a, U b) { return a + b; }},
      {"i_mul", 'u', 1, [](U a, U b) { return a * b; }},
      {"u_min", 'u', UINT32_MAX, [](U a, U b) { return std::min(a, b); }},
      {"u_max", 'u', 0, [](U a, U b) { return std::max(a, b); }},
      {"s_min", 's', INT32_MAX, [](U a, U b) { return as_signed(a) < as_signed(b) ? a : b; }},
      {"s_max", 's', 1U << 31, [](U a, U b) { return as_signed(a) > as_signed(b) ? a : b; }},
      {"f_add", 'f', 0, [](U a, U b) { return bits(as_float(a) + as_float(b)); }},
      {"f_mul", 'f', bits(1), [](U a, U b) { return bits(as_float(a) * as_float(b)); }},
      {"f_min", 'f', bits(INFINITY), [](U a, U b) { return as_float(a) < as_float(b) ? a : b; }},
      {"f_max", 'f', bits(-INFINITY), [](U a, U b) { return as_float(a) > as_float(b) ? a : b; }},
      {"and", 'u', UINT32_MAX, both},
      {"or", 'u', 0, either},
      {"xor", 'u', 0, differ},
      {"logical_and", 'b', 1, both},
      {"logical_or", 'b', 0, either},
      {"logical_xor", 'b', 0, differ},
  };
}

/// `kind` is the start of the function's name, and `among(lane)` the lanes that it combines.
void check_reductions(std::string_view kind, std::string_view generics, U (*among)(U lane)) {
  constexpr uint32_t kActive = 0b1101'1110;
  std::vector<LaneProbe> probes;
  for (const Reduction& reduction : reductions()) {
    const char operand = reduction.operand;
    probes.push_back({fmt::format("subgroup_{}{}{}({}){}", kind, reduction.name, generics, operand,
                                  operand == 'f' ? ".to_bits()" : " as u32"),
                      [=](U lane) {
                        U total = reduction.identity;
                        for (U other = 0; other < kLanes; ++other) {
                          if (((kActive & among(lane)) >> other & 1) == 0) continue;
                          const U own = operand == 'f'   ? bits(kValues[other])
                                        : operand == 'b' ? value(other) & 1
                                                         : value(other);
                          total = reduction.combine(total, own);
                        }
                        return total;
                      }});
  }
  check_probes(probes, kActive);
}

TEST_CASE("reductions combine the active lanes") {
  check_reductions("", "", [](U) { return kAllLanes; });
}

TEST_CASE("scans combine the active lanes below") {
  check_reductions("inclusive_", "", [](U lane) { return (2U << lane) - 1; });
  check_reductions("exclusive_", "", [](U lane) { return (1U << lane) - 1; });
}

TEST_CASE("clusters combine their own lanes") {
  check_reductions("clustered_", "::<4, _>", [](U lane) { return 0xFU << (lane & 4); });
}

TEST_CASE("votes and ballots see the active lanes") {
  constexpr U kActive = 0b0111'1110;
  constexpr U kOdd = 0b0011'0110;
  const auto always = [](U result) { return [=](U) { return result; }; };
  const auto odd_below = [](U lane) -> U { return std::popcount(kOdd & ((1U << lane) - 1)); };
  check_probes(
      {
          {"subgroup_elect() as u32", [](U lane) -> U { return lane == 1; }},
          {"subgroup_all(b) as u32", always(0)},
          {"subgroup_all(u != 7) as u32", always(1)},
          {"subgroup_any(u == 7) as u32", always(0)},
          {"subgroup_any(u == 6) as u32", always(1)},
          {"subgroup_all_equal(f) as u32", always(0)},
          {"subgroup_all_equal(uvec2(lane / 8, (s == -9) as u32)) as u32", always(1)},
          {"odd.x", always(kOdd)},
          {"subgroup_inverse_ballot(odd) as u32", [](U lane) { return kOdd >> lane & 1; }},
          {"subgroup_ballot_bit_extract(odd, 7 - lane) as u32",
           [](U lane) { return kOdd >> (7 - lane) & 1; }},
          {"subgroup_ballot_bit_count(odd)", always(4)},
          {"subgroup_ballot_inclusive_bit_count(odd)", [=](U lane) { return odd_below(lane + 1); }},
          {"subgroup_ballot_exclusive_bit_count(odd)", odd_below},
          {"subgroup_ballot_find_lsb(odd)", always(1)},
          {"subgroup_ballot_find_msb(odd)", always(5)},
          {"subgroup_broadcast_first(u)", always(value(1))},
          {"subgroup_or(b) as u32", always(1)},
          {"subgroup_i_add(uvec2(1, lane)).y", always(21)},
      },
      kActive);
}

TEST_CASE("a lane reads the value of the lane that it names") {
  const auto from = [](U (*source)(U)) { return [=](U lane) { return value(source(lane)); }; };
  check_probes(
      {
          {"subgroup_broadcast(u, 3)", from([](U) { return 3U; })},
          {"subgroup_broadcast(u, data[2])", from([](U) { return 5U; })},
          {"subgroup_broadcast_const::<u32, 6>(u)", from([](U) { return 6U; })},
          {"subgroup_shuffle(u, lane * 3 % 8)", from([](U lane) { return lane * 3 % 8; })},
          {"subgroup_shuffle_xor(u, 5)", from([](U lane) { return lane ^ 5; })},
          {"{ let below = subgroup_shuffle_up(u, 2); if lane < 2 { u } else { below } }",
           from([](U lane) { return lane < 2 ? lane : lane - 2; })},
          {"{ let above = subgroup_shuffle_down(u, 3); if lane > 4 { u } else { above } }",
           from([](U lane) { return lane > 4 ? lane : lane + 3; })},
          {"subgroup_quad_broadcast(u, 2)", from([](U lane) { return (lane & 4) | 2; })},
          {"subgroup_quad_swap::<{ QuadDirection::Vertical as u32 }, _>(u)",
           from([](U lane) { return lane ^ 2; })},
          {"subgroup_quad_swap::<{ QuadDirection::Horizontal as u32 }, _>(u)",
           from([](U lane) { return lane ^ 1; })},
          {"subgroup_quad_swap::<{ QuadDirection::Diagonal as u32 }, _>(u)",
           from([](U lane) { return lane ^ 3; })},
          {"subgroup_quad_swap_horizontal(u)", from([](U lane) { return lane ^ 1; })},
          {"subgroup_quad_swap_vertical(u)", from([](U lane) { return lane ^ 2; })},
          {"subgroup_quad_swap_diagonal(u)", from([](U lane) { return lane ^ 3; })},
          {"(subgroup_shuffle_xor((u as u64) << 32, 1) >> 32) as u32",
           from([](U lane) { return lane ^ 1; })},
      },
      kAllLanes);
}

}  // namespace
}  // namespace gpuc::test
