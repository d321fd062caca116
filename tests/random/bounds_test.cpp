// Random programs whose indices lie at or near what their tests and loops allow, so that a check
// that is wrongly removed or lifted shows. rustc says what each lane writes, and whether it panics.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <sstream>

#include "tests/random/batch.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::random {
namespace {

using test::Words;

constexpr uint32_t kRow = 6;

/// Writes the function `run(lane, x, a, out)`, which is the same text in .gpu and in Rust.
class BoundsWriter {
 public:
  explicit BoundsWriter(uint64_t seed) : random_(seed) {}

  std::string functions() {
    const std::string helper = body();
    has_helper_ = true;
    return fmt::format(
        "fn helper(lane: u32, mut x: u32, a: &[u32], out: &mut [u32; 6]) -> u32 {{\n{}}}\n"
        "fn run(lane: u32, mut x: u32, a: &[u32], out: &mut [u32; 6]) -> u32 {{\n{}}}\n",
        helper, body());
  }

 private:
  uint32_t below(size_t count) { return random_() % count; }
  template <class Items>
  std::string pick(const Items& items) {
    return items[below(std::size(items))];
  }
  std::string fill(std::string text) {
    for (size_t at = 0; (at = text.find('$', at)) != std::string::npos;) {
      const char hole = text[at + 1];
      const std::string part = hole == 'v'   ? pick(variables_)
                               : hole == 'k' ? std::to_string(1 + below(6))
                               : hole == 'n' ? length()
                               : hole == 'c' ? condition()
                               : hole == 'b' ? block()
                                             : number();
      text.replace(at, 2, part);
      at += part.size();
    }
    return text;
  }

  std::string length() {
    return fill(pick(std::array{"(a.len() as u32)", "(a.len() as u32)", "6u32", "$ku32", "$v",
                                "(a.len() as u32 / $k)", "(a.len() as u32 - $k)"}));
  }

  /// Mostly one that was just tested, or is near one.
  std::string number() {
    if (below(3) == 0 || depth_ > 6) return pick(variables_);
    if (below(2) == 0) return recent_;
    ++depth_;
    recent_ = fill(pick(std::array{
        "($e + $k)", "($e - $k)", "($e + $v)", "($n - $v)", "($n - 1 - $v)", "($e * $k + $v)",
        "($e / $k)", "($e % $k)", "($e % $n)", "($v / $v)", "($e & $k)", "($e >> 1)", "$e.min($n)",
        "$e.max($v)", "(($e as i32 - $k) % $k) as u32", "(($e as i32 - $k).abs() as u32)",
        "(if $c { $v } else { $k })", "($v * $n + $v)"}));
    recent_ = "(" + recent_ + ")";
    --depth_;
    return recent_;
  }

  std::string condition() {
    ++depth_;
    std::string text = fill(pick(
        std::array{"$e < $n", "$e < $n", "$e < $n", "$e <= $n", "$e >= $n", "$n > $e", "$e == $n",
                   "$e != 0", "!($e < $n)", "($e as i32) < $n as i32", "$v < $n && $e < $n",
                   "$v >= $n || $e >= $n", "($v < $n && a[$v as usize] > 2)"}));
    --depth_;
    return "(" + text + ")";
  }

  std::string access() {
    return fill(pick(std::array{"s += a[$e as usize];", "s += a[$e as usize];",
                                "s ^= t[$e as usize];", "t[$e as usize] = s;",
                                "out[$e as usize] += s + 1;", "out[5] += a[$e as usize];"}));
  }

  std::string loop() {
    const std::string head = fill(
        pick(std::array{"for # in 0..$n.min(9) {", "for # in $e..$n.min(9) {",
                        "for # in 0..a.len() as u32 {", "for # in (0..$n.min(9)).rev() {",
                        "for # in 1..=$ku32 {", "for # in 0..$n.min(9) as i32 { let # = # as u32;",
                        "let mut _# = $e; while _# < $n.min(9) { let # = _#; _# += $k;",
                        "let mut _# = $n; while _# > 0 { let # = _#; _# /= 4;",
                        "let mut _# = $e; while a[_# as usize] != $k { let # = _#; _# += 1;"}));
    const std::string name = fmt::format("i{}", variables_.size());
    variables_.push_back(name);
    recent_ = below(2) == 0 ? name : fill("(" + name + " + $v)");
    ++loops_;
    const std::string inside = block();
    --loops_;
    variables_.pop_back();
    recent_ = "x";
    std::string text;
    for (const char c : head) text += c == '#' ? name : std::string(1, c);
    return text + inside + "}";
  }

  std::string statement() {
    const uint32_t roll = nesting_ < 4 ? below(20) : below(10);
    if (roll < 7) return access();
    if (roll < 8) return fill("x = $e;");
    if (roll < 9 && has_helper_) return fill("x = helper($e, $v, a, out);");
    if (roll < 10)
      return fill(loops_ == 0     ? "if $c { return $e; }"
                  : below(2) == 0 ? "if $c { break; }"
                                  : "if $c { continue; }");
    if (roll < 15) return fill(below(3) == 0 ? "if $c {$b} else {$b}" : "if $c {$b}");
    return loop();
  }

  std::string block() {
    ++nesting_;
    std::string text = "\n";
    for (uint32_t count = 1 + below(nesting_ == 1 ? 3 : 2); count > 0; --count) {
      text += statement() + "\n";
    }
    --nesting_;
    return text;
  }

  std::string body() {
    recent_ = "x";
    const std::string statements = block();
    return "let (mut s, mut t) = (0u32, [lane; 6]);" + statements +
           fill("out[0] += s + t[1];\n$e\n");
  }

  std::mt19937_64 random_;
  std::vector<std::string> variables_ = {"lane", "x"};
  std::string recent_;
  uint32_t depth_ = 0;
  uint32_t nesting_ = 0;
  uint32_t loops_ = 0;
  bool has_helper_ = false;
};

/// Each is run on slices of these lengths, with a barrier after it for odd seeds.
constexpr std::array<uint32_t, 3> kSliceLengths = {0, 5, 12};
constexpr std::array<uint32_t, 8> kFirstValues = {0, 3, 1, UINT32_MAX, 4, 0x8000'0000, 11, 2};

Words slice_of(uint32_t length) {
  Words words;
  for (uint32_t i = 0; i < length; ++i) words.push_back(i * 5 % 7);
  return words;
}

std::string bounds_shader(const std::string& functions, bool waits) {
  return fmt::format(
      "{}struct Slice {{ unused: u32, words: [u32] }}\n"
      "#[spirv(compute(threads(8)))] pub fn main(#[spirv(local_invocation_index)] lane: u32,\n"
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] rows: &mut [[u32; 6]; 8],\n"
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] a: &Slice) {{\n"
      "let out = &mut rows[lane as usize]; let x = out[0];\n"
      "let result = run(lane, x, &a.words, out); {} out[1] += result;\n}}\n",
      functions, waits ? "workgroup_memory_barrier_with_group_sync();" : "");
}

/// For each length: the rows of all lanes, and then how many of them panicked.
std::string bounds_rust(size_t index, const std::string& functions) {
  std::string text = fmt::format("mod program{} {{\n{}pub fn show() {{\n", index, functions);
  for (const uint32_t length : kSliceLengths) {
    text += fmt::format("crate::show(run, &[{}]);\n", fmt::join(slice_of(length), ", "));
  }
  return text + "}\n}\n";
}

constexpr std::string_view kBoundsHarness = R"(
fn show(run: fn(u32, u32, &[u32], &mut [u32; 6]) -> u32, a: &[u32]) {
    let mut panics = 0;
    for (lane, x) in FIRST.into_iter().enumerate() {
        let mut out = [x, 0, 0, 0, 0, 0];
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let result = run(lane as u32, x, a, &mut out);
            out[1] += result;
        }));
        panics += ran.is_err() as u32;
        for word in out { print!("{word} "); }
    }
    println!("{panics}");
}
)";

TEST_CASE("programs near their bounds panic where rustc's do" *
          doctest::skip(!test::is_on_path("rustc"))) {
  const uint64_t first = setting("GPUC_SEED", 1);
  std::vector<std::string> programs;
  std::string rust =
      fmt::format("const FIRST: [u32; 8] = [{}];{}", fmt::join(kFirstValues, ", "), kBoundsHarness);
  std::string calls;
  for (uint64_t i = 0; i < setting("GPUC_PROGRAMS", 150); ++i) {
    programs.push_back(BoundsWriter(first + i).functions());
    rust += bounds_rust(i, programs.back());
    calls += fmt::format("program{}::show();\n", i);
  }
  std::istringstream answers(run_rust(rust, calls));

  Words rows(kFirstValues.size() * kRow);
  for (size_t lane = 0; lane < kFirstValues.size(); ++lane) rows[lane * kRow] = kFirstValues[lane];
  uint64_t lanes = 0;
  uint64_t panicked = 0;
  for (uint64_t seed = first; const std::string& functions : programs) {
    const std::string text = bounds_shader(functions, seed % 2 != 0);
    INFO("seed " << seed << ":\n" << text);
    const bool on_driver = seed % 16 < 2;
    const Words words = test::compile_gpu(
        text, {.reports_panics = !on_driver, .optimize = seed % 5 == 0, .debug_info = true});
    const spirv::Module module = test::read_module(words);
    for (const uint32_t length : kSliceLengths) {
      CAPTURE(length);
      Words expected(rows.size());
      uint64_t panics = 0;
      for (uint32_t& word : expected) answers >> word;
      REQUIRE(static_cast<bool>(answers >> panics));
      lanes += kFirstValues.size();
      panicked += panics;

      Words slice = slice_of(length);
      slice.insert(slice.begin(), 0);
      const run::Job job = test::compute_job({rows, slice});
      const sim::Outcome outcome = sim::simulate(module, job, {.stop_at_panic = false});
      REQUIRE_MESSAGE(
          !outcome.fault,
          sim::describe(
              module, outcome.fault.value_or(sim::Fault{.instruction = spirv::InstructionId(0)})));
      REQUIRE(outcome.outputs.buffers.at({}) == expected);
      for (const sim::Fault& panic : outcome.panics) panics -= panic.panics;
      REQUIRE(
          (on_driver ? test::run_on_device(words, job).buffers.at({}) == expected : panics == 0));
    }
    ++seed;
  }
  // Both outcomes are common, or the batch shows little.
  CHECK(panicked * 5 > lanes);
  CHECK(panicked * 5 < lanes * 4);
}

}  // namespace
}  // namespace gpuc::random
