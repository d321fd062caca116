// After `-O`, a closure, an iterator or a struct of slices leaves no more than the code by hand.
#include <doctest/doctest.h>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

struct Twins {
  std::string_view abstract;
  std::string_view by_hand;
};

constexpr std::string_view kAbstractions = R"(
    struct Pair<'a> { left: &'a [u32], right: &'a [u32] }
    impl Pair<'_> { fn at(&self, i: usize) -> u32 { self.left[i] * self.right[i] } }
    fn repeat(times: u32, mut step: impl FnMut(u32)) { for i in 0..times { step(i); } }
)";

/// Each has `a` and `b`, which are slices, and `n`, and gives a `u32`.
constexpr Twins kTwins[] = {
    {"let mut s = 0; repeat(n, |i| s += i * n); s",
     "let mut s = 0; for i in 0..n { s += i * n; } s"},
    {"let p = Pair { left: a, right: b }; let mut s = 0; for i in 0..n { s += p.at(i as usize); } "
     "s",
     "let mut s = 0; for i in 0..n as usize { s += a[i] * b[i]; } s"},
    {"a.iter().zip(b).map(|(x, y)| x * y).sum()",
     "let mut s = 0; for i in 0..a.len().min(b.len()) { s += a.index_unchecked(i) * "
     "b.index_unchecked(i); } s"},
    {"a.iter().filter(|&&x| x > n).map(|x| x * 3).filter(|x| x % 2 == 0).sum()",
     "let mut s = 0; for &x in a { if x > n { if x * 3 % 2 == 0 { s += x * 3; } } } s"},
    {"let mut s = 0; for (i, x) in a.iter().filter(|&&x| x > 2).enumerate() { if *x == n { "
     "continue; } s += i as u32; } s",
     "let (mut s, mut i) = (0, 0); for &x in a { if x > 2 { i += 1; if x == n { continue; } s += i "
     "- 1; } } s"},
    {"let t = [n, 2, 3, 4]; (0..4).map(|i| t[i] << i).fold(0, |s, x| s ^ x)",
     "let t = [n, 2, 3, 4]; let mut s = 0; for i in 0..4 { s ^= t[i] << i; } s"},
    {"(1..=n).rev().skip(2).step_by(2).take(3).sum()",
     "let (mut s, mut i) = (0, n as i32 - 2); while i > 0 && i >= n as i32 - 6 { s += i as u32; i "
     "-= 2; } s"},
    {"a.iter().take_while(|&&x| x != n).count() as u32",
     "let mut s = 0; for &x in a { if x == n { break; } s += 1; } s"},
    {"a.iter().any(|&x| x == n) as u32",
     "let mut s = 0; for &x in a { if x == n { s = 1; break; } } s"},
    {"a.iter().position(|&x| x == n).unwrap_or(9) as u32",
     "let mut s = 9; for i in 0..a.len() { if a[i] == n { s = i as u32; break; } } s"},
    {"a.iter().copied().max().unwrap_or(0)",
     "let mut s = 0; if !a.is_empty() { s = a[0]; for i in 1..a.len() { s = s.max(a[i]); } } s"},
    {"a.chunks_exact(2).map(|two| two[0] * two[1]).sum()",
     "let mut s = 0; for i in 0..a.len() / 2 { s += a[2 * i] * a[2 * i + 1]; } s"},
    {"(0..n).flat_map(|i| 0..i).sum()",
     "let mut s = 0; for i in 0..n { for j in 0..i { s += j; } } s"},
    {"a.iter().filter_map(|&x| if x > n { Some(x - n) } else { None }).sum()",
     "let mut s = 0; for &x in a { if x > n { s += x - n; } } s"},
    {"let mut s = 0; for i in 0..n as usize { if let Some(x) = a.get(i) { s += x; } } s",
     "let mut s = 0; for i in 0..n as usize { if i < a.len() { s += a[i]; } } s"},
    {"let t: [u32; 4] = array::from_fn(|i| i as u32 * n); t[n as usize % 4]",
     "let mut t = [0; 4]; for i in 0..4 { t[i] = i as u32 * n; } t[n as usize % 4]"},
};

Words optimised(std::string_view code) {
  const std::string slices = R"(
      #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] a: &[u32],
      #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] b: &[u32])";
  const std::string body =
      "let n = lane + 5; let _ = n; *data.index_unchecked_mut(0) = {" + std::string(code) + "};";
  return compile_gpu(std::string(kAbstractions) + kernel(body, slices), {.optimize = true});
}

TEST_CASE("abstraction leaves no more loops, variables or branches than code by hand") {
  const run::Job job = compute_job({{0}, {3, 8, 1, 5, 6, 9}, {2, 7, 1, 8, 2}});
  for (const Twins& twins : kTwins) {
    CAPTURE(twins.abstract);
    const Words abstract = optimised(twins.abstract);
    const Words by_hand = optimised(twins.by_hand);
    for (const spv::Op op : {spv::OpLoopMerge, spv::OpVariable, spv::OpBranchConditional,
                             spv::OpSwitch, spv::OpFunctionCall}) {
      CAPTURE(op);
      CHECK(count(abstract, op) <= count(by_hand, op));
    }
    CHECK(run_in_simulator(abstract, job).buffers == run_in_simulator(by_hand, job).buffers);
  }
}

}  // namespace
}  // namespace gpuc::test
