// Programs past each limit on work. The tests check that they are refused, and the benchmark how
// quickly.
#pragma once

#include <fmt/format.h>

#include <random>
#include <vector>

#include "frontend/base/limits.h"
#include "tests/support/repeated.h"

namespace gpuc::test {

/// The body has the buffer `b`, and `x`, which is known only at run time.
inline std::string shader(const std::string& body, const std::string& items = "") {
  return items +
         "\n#[spirv(compute(threads(1)))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
         "binding = 0)] b: &mut [u32]) { let x = b[0]; " +
         body + " }";
}

inline std::string nested_loops(size_t depth) {
  return shader(repeated("for _ in 0..x {", depth) + "b[1] += 1;" + repeated("}", depth));
}

inline std::string early_returns(size_t blocks) {
  return shader(repeated("if x == {0} { return; }", blocks / 2 + 1));
}

/// Each has 500 blocks.
inline std::string deep_nests(size_t count) {
  return shader("let n = b[0];" +
                repeated(repeated("if x > n {", 250) + "b[1] += 1;" + repeated("}", 250), count));
}

inline std::string call_chain(size_t depth) {
  return shader("f0();",
                repeated("fn f{0}() { f{1}() }", depth) + fmt::format("fn f{}() {{}}", depth));
}

inline std::string import_chain(const std::string& name, size_t count) {
  return shader("b[1] = m0::C;",
                repeated("mod m{0} { pub use super::m{1}::" + name + "; }", count) +
                    fmt::format("mod m{} {{ pub const C: u32 = 1; }}", count));
}

inline std::string modules_that_see_each_other(const std::string& item, size_t count) {
  return shader("", repeated("pub use m{0}::*; mod m{0} { use super::*; " + item + " }", count) +
                        fmt::format("pub fn f{}() {{}}", count));
}

/// Each arm is a clause of a hard satisfiability problem.
inline std::string hard_matches(size_t count) {
  std::mt19937 random(1);
  std::string match = "match a {";
  for (int arm = 0; arm < 260; ++arm) {
    std::vector<std::string> parts(60, "_,");
    for (int i = 0; i < 3; ++i) parts[random() % 60] = random() % 2 == 0 ? "true," : "false,";
    match += '[';
    for (const std::string& part : parts) match += part;
    match += "] => {}";
  }
  return repeated("fn f{0}(a: [bool; 60]) {" + match + "} }", count);
}

/// Each level doubles the kinds of place that the last is given.
inline std::string doubling_references(size_t levels) {
  const std::string parameters = "(s: &S, " + repeated("p{0}: &u32, ", 20) + ")";
  std::string items = fmt::format("struct S(u32, u32); fn f{}{} {{}}", levels, parameters);
  for (size_t level = 0; level < levels; ++level) {
    items += fmt::format("fn f{}{} {{", level, parameters);
    for (const char* field : {"&s.0", "&s.1"}) {
      items += fmt::format("f{}(s, {} {});", level + 1, repeated("p{1}, ", 19), field);
    }
    items += '}';
  }
  return shader("let s = S(x, x); f0(&s, " + repeated("&x, ", 20) + ");", items);
}

/// Each level doubles the instances.
inline std::string doubling_instances(size_t levels, const std::string& body) {
  return shader(
      "f0::<()>(x);",
      "struct A<T>(T); struct B<T>(T);" +
          repeated("fn f{0}<T>(x: u32) {" + body + "f{1}::<A<T>>(x); f{1}::<B<T>>(x); }", levels) +
          fmt::format("fn f{}<T>(_: u32) {{}}", levels));
}

struct Excess {
  std::string_view name;
  /// A part of the error's message.
  std::string_view cause;
  /// A size that is past the limit, and one that comes near the limits on the source itself.
  size_t least;
  size_t most;
  std::string (*generate)(size_t size);
};

inline std::vector<Excess> excesses() {
  using namespace limits;
  return {
      {"Tokens", "tokens", kTokens + 1, kSourceBytes, [](size_t n) { return std::string(n, ';'); }},
      {"Items", "too many items", kItems, 500'000, call_chain},
      {"Nesting", "nested too deeply", kNesting + 1, 2'400'000,
       [](size_t n) { return shader(repeated("(", n) + "x" + repeated(")", n) + ";"); }},
      {"Links of a chain", "too long a chain", kChain + 1, 2'400'000,
       [](size_t n) { return shader("b[1] = x" + repeated("+x", n) + ";"); }},
      {"Loops around one place", "loops are nested", kLoopDepth + 1, 250, nested_loops},
      {"Branches in a function", "branches and loops", kBranchesInFunction + 1, 600'000,
       [](size_t n) { return shader(repeated("for _ in 0..x {}", n)); }},
      {"Blocks in a function", "400000 basic blocks", kBlocksInFunction / 2, 440'000,
       [](size_t n) { return shader("let c = x > 0;" + repeated("_ = c && b[0] > x;", n)); }},
      {"Blocks to validate", "too large to validate", kValidatedBlocks, 399'000, early_returns},
      {"Nested blocks to validate", "too deep in its branches", 95, 99, deep_nests},
      {"Calls to validate", "too deep to validate", kValidatedCallDepth, kItems - 2, call_chain},
      {"Instructions", "instructions", 2500, 9000,
       [](size_t n) {
         return shader("let mut v = Vec3::splat(x as f32);" +
                       repeated("v = v" + repeated(".powf(2.0)", 100) + ";", n));
       }},
      {"Scalars in a value", "too large", kTypeScalars + 1, UINT32_MAX,
       [](size_t n) { return shader(fmt::format("let _a = [x; {}];", n)); }},
      {"Fields in a type", "too large", 15, kItems - 2,
       [](size_t n) {
         return shader("", "struct T0(u32);" + repeated("struct T{1}(T{0}, T{0});", n));
       }},
      {"Steps of constants", "steps", 1, kItems - 1,
       [](size_t n) { return shader("", repeated("const C{0}: u32 = loop {};", n)); }},
      {"Chain of definitions", "chain of definitions", 1000, kItems - 2,
       [](size_t n) {
         return shader(
             "", repeated("const C{0}: u32 = C{1};", n) + fmt::format("const C{}: u32 = 1;", n));
       }},
      {"Chain of imports", "chain of imports", 300, kItems / 2 - 2,
       [](size_t n) { return import_chain("C", n); }},
      {"Chain of `*` imports", "modules in a row", 300, kItems / 2 - 2,
       [](size_t n) { return import_chain("*", n); }},
      {"Steps through `*` imports", "steps", 3000, kItems / 4 - 1,
       [](size_t n) { return modules_that_see_each_other("pub fn f{0}() { f{1}() }", n); }},
      {"Steps to check patterns", "too many combinations to check", 5, 120, hard_matches},
      {"Combinations of patterns", "combinations", 30, 10'000,
       [](size_t n) {
         return shader("if let (" + repeated("(0, _) | (_, 1),", n) + ") = (" +
                       repeated("(x, b[{0}]),", n) + ") {}");
       }},
      {"Copies for references", "copies of functions", 20, 5000, doubling_references},
      {"Calls that hand a reference back", "handed back", kReferenceCallDepth + 1, kItems - 3,
       [](size_t n) {
         return shader("b[1] = *f0(&x);", repeated("fn f{0}(a: &u32) -> &u32 { f{1}(a) }", n) +
                                              fmt::format("fn f{}(a: &u32) -> &u32 {{ a }}", n));
       }},
      {"Generic parameters", "generic parameters", kGenericParameters + 1, 1'000'000,
       [](size_t n) { return shader("", "fn f<" + repeated("T{0},", n) + ">() {}"); }},
      {"Impls that need each other", "does not end", kSolverDepth + 2, kItems / 2 - 4,
       [](size_t n) {
         return shader("need::<S0>();",
                       "trait T {} fn need<A: T>() {}" +
                           repeated("struct S{0}; impl T for S{0} where S{1}: T {}", n) +
                           fmt::format("struct S{0}; impl T for S{0} {{}}", n));
       }},
      {"Steps to decide a bound", "does not end", 20, 100,
       [](size_t n) {
         return shader(
             "need::<()>();",
             "struct A<T>(T); struct B<T>(T); fn need<X: T0>() {}" +
                 repeated("trait T{0} {} impl<X> T{0} for X where A<X>: T{1}, B<X>: T{1} {}", n) +
                 fmt::format("trait T{0} {{}} impl<X> T{0} for X {{}}", n));
       }},
      {"Instances", "too many instances", 17, kItems - 5,
       [](size_t n) { return doubling_instances(n, ""); }},
      {"Expressions in instances", "too many instances", 14, 3000,
       [](size_t n) { return doubling_instances(n, repeated("_ = x + x;", 200)); }},
      {"Closures in each other", "too large", 300, kItems - 1,
       [](size_t n) {
         return shader("let c = |y: u32| y;" + repeated("let c = move |y: u32| c(y);", n) +
                       "b[1] = c(x);");
       }},
      {"Closures", "too many closures", kItems + 1, 800'000,
       [](size_t n) { return shader(repeated("_ = || x;", n)); }},
      {"Bytes to transmute", "too large to convert", kTransmutedBytes / 4 + 1, kTypeScalars,
       [](size_t n) {
         return shader(fmt::format("let _a: [f32; {0}] = core::mem::transmute([x; {0}]);", n));
       }},
  };
}

}  // namespace gpuc::test
