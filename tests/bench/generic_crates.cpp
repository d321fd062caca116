#include "tests/bench/generic_crates.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuc::bench {
namespace {

constexpr std::string_view kGenericModule = R"(pub mod part{0} {{
    use core::ops::Add;

    pub trait Mix: Copy {{
        const SEED: u32;
        fn mix(self, other: Self) -> Self;
        fn twice(self) -> Self {{
            self.mix(self)
        }}
    }}

    #[derive(Clone, Copy, PartialEq)]
    pub struct Pair<T>(pub T, pub T);

    impl Mix for u32 {{
        const SEED: u32 = {0};
        fn mix(self, other: u32) -> u32 {{
            (self ^ Self::SEED).wrapping_mul(31).wrapping_add(other)
        }}
    }}

    impl<T: Mix> Mix for Pair<T> {{
        const SEED: u32 = T::SEED + 1;
        fn mix(self, other: Self) -> Self {{
            Pair(self.0.mix(other.1), self.1.mix(other.0))
        }}
    }}

    impl<T: Mix> Add for Pair<T> {{
        type Output = Self;
        fn add(self, other: Self) -> Self {{
            self.mix(other).twice()
        }}
    }}

    fn repeat<T, const N: usize>(start: T, step: impl Fn(T, u32) -> T) -> T {{
        (0..N as u32).fold(start, step)
    }}

    fn first_past(values: [u32; 4], limit: u32) -> Option<u32> {{
        values.into_iter().find(|value| *value > limit)
    }}

    pub fn run(x: u32) -> u32 {{
        let pair = repeat::<_, 3>(Pair(x, {0}), |pair, i| pair + Pair(i, x));
        let values = [pair.0, pair.1, x, 7].map(|value| value.twice());
        first_past(values, x).map_or(pair.0, |found| found.mix(x))
    }}
}}

)";

/// `step` is a statement with a `{0}` for each number below `count`, which changes `x`. The calls
/// are shared among functions, so that none is long.
std::string entry_point_over(uint32_t count, std::string_view step) {
  constexpr uint32_t kStepsOfFunction = 50;
  std::string text;
  std::string calls;
  for (uint32_t first = 0; first < count; first += kStepsOfFunction) {
    text += fmt::format("fn steps{}(mut x: u32) -> u32 {{\n", first);
    for (uint32_t i = first; i < std::min(count, first + kStepsOfFunction); ++i)
      text += "    " + fmt::format(fmt::runtime(step), i) + "\n";
    text += "    x\n}\n";
    calls += fmt::format("    *x = steps{}(*x);\n", first);
  }
  return text + R"(
#[cfg_attr(target_arch = "spirv", spirv(compute(threads(1))))]
pub fn main(
    #[cfg_attr(target_arch = "spirv", spirv(storage_buffer, descriptor_set = 0, binding = 0))]
    x: &mut u32,
) {
)" + calls +
         "}\n";
}

std::string for_each_number(uint32_t count, std::string_view pattern) {
  std::string text;
  for (uint32_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

}  // namespace

std::string generic_crate(uint32_t lines) {
  const auto count = static_cast<uint32_t>(lines / (std::ranges::count(kGenericModule, '\n') + 1));
  return "#![no_std]\n" + for_each_number(count, kGenericModule) +
         entry_point_over(count, "x = part{0}::run(x);");
}

std::string many_instances(const test::ScratchDir& folder, uint32_t count) {
  return folder.write(fmt::format("instances{}.rs", count),
                      "fn step<const N: u32>(x: u32) -> u32 { (x ^ N).rotate_left(N % 32) }\n" +
                          entry_point_over(count, "x = step::<{0}>(x);"));
}

std::string many_impls(const test::ScratchDir& folder, uint32_t count) {
  const std::string impls = for_each_number(
      count,
      "struct S{0};\nimpl Step for S{0} {{ fn step(&self, x: u32) -> u32 {{ x ^ {0} }} }}\n");
  return folder.write(fmt::format("impls{}.rs", count),
                      "trait Step { fn step(&self, x: u32) -> u32; }\n" + impls +
                          entry_point_over(count, "x = S{0}.step(x);"));
}

std::string many_closures(const test::ScratchDir& folder, uint32_t count) {
  return folder.write(fmt::format("closures{}.rs", count),
                      "fn apply(f: impl Fn(u32) -> u32) -> u32 { f(f(1)) }\n" +
                          entry_point_over(count, "x = apply(|y| (x ^ y) + {0});"));
}

std::string many_crates(const test::ScratchDir& folder, uint32_t count) {
  constexpr std::string_view kPackage = "package = {{ name = '{}', edition = '2021' }}\n";
  for (uint32_t i = 0; i < count; ++i) {
    folder.write(fmt::format("c{}/Cargo.toml", i), fmt::format(kPackage, fmt::format("c{}", i)));
    folder.write(fmt::format("c{}/src/lib.rs", i), fmt::format(kGenericModule, i));
  }
  const std::string name = fmt::format("app{}", count);
  folder.write(name + "/src/lib.rs", entry_point_over(count, "x = c{0}::part{0}::run(x);"));
  return folder.write(
      name + "/Cargo.toml",
      fmt::format(kPackage, name) + for_each_number(count, "dependencies.c{0}.path = '../c{0}'\n"));
}

}  // namespace gpuc::bench
