// Which crates and features a manifest and the options come to.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "tests/crates/project.h"
#include "tests/support/repeated.h"

namespace gpuc::test {
namespace {

/// `ON` has a bit for each of the features `a`, `b` and `c`.
constexpr const char* kFeatureBits = R"(
#[cfg(feature = "a")] const A: u32 = 1; #[cfg(not(feature = "a"))] const A: u32 = 0;
#[cfg(feature = "b")] const B: u32 = 2; #[cfg(not(feature = "b"))] const B: u32 = 0;
#[cfg(feature = "c")] const C: u32 = 4; #[cfg(not(feature = "c"))] const C: u32 = 0;
pub const ON: u32 = A + B + C;
)";

Project with_bits(std::string_view manifest, std::string_view value = "bits::ON") {
  return {{{"app/Cargo.toml", package("app", manifest)},
           {"app/src/lib.rs", writes(value)},
           {"bits/Cargo.toml",
            package("bits", "[features]\ndefault = ['a']\na = []\nb = []\nc = ['b']")},
           {"bits/src/lib.rs", kFeatureBits}}};
}

TEST_CASE("a dependency has its default features and those that are asked for") {
  const auto outcome = [](std::string_view keys) {
    return with_bits(fmt::format("[dependencies]\nbits = {{ path = '../bits'{} }}", keys))
        .outcome();
  };
  CHECK(outcome("") == "1");
  CHECK(outcome(", features = ['c']") == "7");
  CHECK(outcome(", default-features = false") == "0");
  CHECK(outcome(", default_features = false, features = ['b']") == "2");
  CHECK(outcome(", features = ['d']") == "app/Cargo.toml:5 invalid_manifest");
}

TEST_CASE("the options choose the root's features") {
  const Project project = with_bits(R"([features]
default = ['first']
first = ['bits/a']
second = ['bits/b']
[dependencies]
bits = { path = '../bits', default-features = false })");
  CHECK(project.outcome() == "1");
  CHECK(project.outcome({.no_default_features = true}) == "0");
  CHECK(project.outcome({.features = {"second"}, .no_default_features = true}) == "2");
  CHECK(project.outcome({.features = {"second, bits/c"}}) == "7");
  CHECK(project.outcome({.features = {"app/second"}}) == "3");
  CHECK(project.outcome({.features = {"secnod"}}) == "invalid_variant");
  CHECK(project.outcome({.features = {"nobody/a"}}) == "invalid_variant");
}

TEST_CASE("an optional dependency comes with a feature, and `?` does not bring it in") {
  Project project = with_bits(R"([features]
weak = ['bits?/b']
strong = ['bits/c']
[dependencies]
bits = { path = '../bits', optional = true })",
                              "ON");
  project.files["app/src/lib.rs"] += R"(
#[cfg(feature = "bits")] use bits::ON;
#[cfg(not(feature = "bits"))] const ON: u32 = 100;)";
  CHECK(project.outcome() == "100");
  CHECK(project.outcome({.features = {"weak"}}) == "100");
  CHECK(project.outcome({.features = {"bits"}}) == "1");
  CHECK(project.outcome({.features = {"weak", "bits"}}) == "3");
  CHECK(project.outcome({.features = {"strong"}}) == "7");

  const Project hidden = with_bits(
      "[features]\nweak = ['bits?/b']\nwith = ['dep:bits']\n"
      "[dependencies]\nbits = { path = '../bits', optional = true }");
  CHECK(hidden.outcome({.features = {"with"}}) == "1");
  CHECK(hidden.outcome({.features = {"weak with"}}) == "3");
  CHECK(hidden.outcome({.features = {"bits"}}) == "invalid_variant");
}

TEST_CASE("a crate is built once, with the features of all that need it on this target") {
  Project project = with_bits(R"([dependencies]
bits = { path = '../bits', default-features = false }
middle.path = '../middle'
[target.'cfg(not(target_arch = "spirv"))'.dependencies]
bits = { path = '../bits', features = ['c'] }
host.path = '../nowhere'
[dev-dependencies]
bits = { path = '../bits', features = ['a'] })",
                              "bits::ON + middle::take(bits::Unit)");
  project.files["bits/src/lib.rs"] += "pub struct Unit;";
  project.files["middle/src/lib.rs"] = "pub fn take(_: bits::Unit) -> u32 { 10 * bits::ON }";
  for (const std::string key :
       {R"('cfg(target_arch = "spirv")')", R"x("cfg(all(target_arch = \"spirv\", not(unix)))")x",
        "'spirv-unknown-vulkan1.2'"}) {
    project.files["middle/Cargo.toml"] = package(
        "middle", "[target." + key +
                      ".dependencies]\n"
                      "bits = { path = './../bits/', default-features = false, features = ['b'] }");
    CHECK(project.outcome() == "22");
  }
}

TEST_CASE("a member inherits from its workspace, and takes its patches") {
  Project project = with_bits("");
  project.files["Cargo.toml"] = R"([workspace]
members = ['app', 'bits']
default-members = ['app']
package.edition = '2021'
dependencies.flags = { package = 'bits', path = 'bits', default-features = false, features = ['b'] }
[patch.crates-io]
bits.path = 'bits')";
  const auto outcome = [&](const std::string& dependency, std::string_view value) {
    project.files["app/Cargo.toml"] =
        "[package]\nname = 'app'\nedition.workspace = true\n[dependencies]\n" + dependency;
    project.files["app/src/lib.rs"] = writes(value);
    return project.outcome();
  };
  CHECK(outcome("flags.workspace = true", "flags::ON") == "2");
  CHECK(outcome("flags = { workspace = true, features = ['a'] }", "flags::ON") == "3");
  CHECK(outcome("other.workspace = true", "1") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("bits = '1.0'", "bits::ON") == "1");
  project.input = "Cargo.toml";
  CHECK(project.outcome() == "1");
  project.files["Cargo.toml"] = "\n[workspace]\nmembers = ['app', 'bits']";
  CHECK(project.outcome() == "Cargo.toml:2 invalid_manifest");
}

TEST_CASE("a library has the name and the file that its manifest gives") {
  const Project project{
      {{"app/Cargo.toml", package("app",
                                  "[dependencies]\nmy-maths.path = '../m'\n"
                                  "vectors = { package = 'glam', version = '0.30' }\n"
                                  "spirv-std.path = '../nowhere'")},
       {"app/src/main.rs", writes("sums::TWO + vectors::UVec2::ONE.x")},
       {"m/Cargo.toml", package("my-maths", "[lib]\nname = 'sums'\npath = 'all.rs'")},
       {"m/all.rs", "mod two; pub use two::TWO;"},
       {"m/two.rs", "pub const TWO: u32 = 2;"}}};
  CHECK(project.outcome() == "3");
}

TEST_CASE("with no edition, a `use` starts from the crate's root") {
  Project project{{{"app/Cargo.toml", "package.name = 'app'"},
                   {"app/src/lib.rs",
                    "mod a { pub const N: u32 = 4; } mod b { use a::N; pub const M: u32 = N + "
                    "::a::N; }\n" +
                        writes("b::M")}}};
  CHECK(project.outcome() == "8");
  project.files["app/Cargo.toml"] = package("app");
  CHECK(project.outcome() == "app/src/lib.rs:1 unresolved_import, app/src/lib.rs:1 unknown_name");
}

TEST_CASE("the longest dotted key that a manifest can hold fits the stack") {
  const auto outcome = [](size_t parts) {
    return with_bits("[package.metadata]\na" + repeated(".a", parts) + " = 1", "1").outcome();
  };
  CHECK(outcome(limits::kManifestBytes / 2 - 100) == "1");
  CHECK(outcome(limits::kManifestBytes / 2) == "app/Cargo.toml:1 limit_exceeded");
}

TEST_CASE("a bad manifest is an error at its line") {
  const auto outcome = [](std::string_view rest) { return with_bits(rest, "1").outcome(); };
  CHECK(outcome("\n[dependencies") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("\n[=]") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("\né = 1") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("[dependencies]\nbits = 3") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("[dependencies]\nbits.path = 3") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("[dependencies]\nbits.workspace = true") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("[features]\ndefault = [\n'é', 1]") == "app/Cargo.toml:6 invalid_manifest");
  CHECK(outcome("[features]\ndefault = ['dep:none']") == "app/Cargo.toml:5 invalid_manifest");
  CHECK(outcome("[dependencies]\nbits.path = '../b'") == "app/Cargo.toml:5 crate_not_found");
  CHECK(outcome("[dependencies]\nbytes.path = '../bits'") == "app/Cargo.toml:5 crate_not_found");
  CHECK(outcome("[lib]\npath = 'gone.rs'") == "app/Cargo.toml:5 crate_not_found");
  CHECK(outcome("[target.'cfg(a b)'.dependencies]\nx = '1'") == "app/Cargo.toml:4 invalid_cfg");
  CHECK(outcome("[dependencies]\napp.path = '.'") == "app/Cargo.toml:5 crate_cycle");
  CHECK(Project{{{"app/Cargo.toml", ""}}}.outcome() == "app/Cargo.toml:1 invalid_manifest");
  CHECK(Project{{{"app/Cargo.toml", package("a")}}}.outcome() ==
        "app/Cargo.toml:2 crate_not_found");

  Project cycle = with_bits("[dependencies]\nbits.path = '../bits'");
  cycle.files["bits/Cargo.toml"] = package("bits", "[dependencies]\n\napp.path = '../app'");
  CHECK(cycle.outcome() == "bits/Cargo.toml:6 crate_cycle");
}

TEST_CASE("a manifest may have a byte order mark, CRLF and accents") {
  Project project = with_bits("");
  project.files["app/Cargo.toml"] =
      "\xEF\xBB\xBF[package]\r\nname = 'app' # été\r\n[dependencies]\r\n\tbits.path = "
      "'../bits'\r\n";
  CHECK(project.outcome() == "1");
}

TEST_CASE("`--extern` gives a crate that is not on a path") {
  Project project = with_bits("[dependencies]\nbits = { version = '1', features = ['b'] }");
  CHECK(project.outcome() == "app/src/lib.rs:1 unsupported");
  CHECK(project.outcome({.externs = {"bits=bits"}}) == "3");
  CHECK(project.outcome({.externs = {"bits=bits/Cargo.toml"}}) == "3");
  CHECK(project.outcome({.externs = {"bits=bits/src/lib.rs"}}) == "2");
  CHECK(project.outcome({.externs = {"bits=gone"}}) == "crate_not_found");
  CHECK(project.outcome({.externs = {"bits"}}) == "invalid_variant");

  project.files["one.gpu"] = writes("bits::ON + twice::ON");
  project.files["twice.gpu"] = "pub const ON: u32 = 2 * bits::ON;";
  project.input = "one.gpu";
  CHECK(project.outcome({.externs = {"bits=bits", "twice=twice.gpu"}}) == "3");
}

TEST_CASE("`--cfg` and `--features` work on one file") {
  const Project project{{{"a.gpu", kFeatureBits + writes("ON + MODE") + R"(
#[cfg(all(fast, mode = "two"))] const MODE: u32 = 20;
#[cfg(not(all(fast, mode = "two")))] const MODE: u32 = 10;)"}},
                        "a.gpu"};
  CHECK(project.outcome() == "10");
  CHECK(project.outcome({.features = {"a,c"}, .cfgs = {"fast", "mode=two"}}) == "25");
  CHECK(project.outcome({.cfgs = {"fast", R"(mode="two")", "feature=b"}}) == "22");
  CHECK(project.outcome({.cfgs = {"a b"}}) == "invalid_variant");
}

TEST_CASE("`-D` replaces a constant or a type of the root module") {
  const Project project{
      {{"a.gpu", R"(const N: usize = 2; const SCALE: f32 = 1.0; const ON: bool = false;
type T = u32; mod inner { pub const M: usize = 5; }
)" + writes("(([0; N].len() as T / 2 as T) as f32 * 10.0 * SCALE) as u32 + ON as u32")}},
      "a.gpu"};
  CHECK(project.outcome() == "10");
  CHECK(project.outcome({.defines = {"N=9", "N=inner::M + 2"}}) == "30");
  CHECK(project.outcome({.defines = {"N=7", "T=f32", "SCALE=2", "ON"}}) == "71");
  CHECK(project.outcome({.defines = {"M=1"}}) == "invalid_variant");
  CHECK(project.outcome({.defines = {"M=1"}, .shares_defines = true}) == "10");
  CHECK(project.outcome({.defines = {"N=7", "T=float"}, .shares_defines = true}) == "35");
  CHECK(project.outcome({.defines = {"N=1.5"}}) == "<-D N>:1 type_mismatch");
  CHECK(project.outcome({.defines = {"T=u128"}}) == "<-D T>:1 unsupported");
  CHECK(project.outcome({.defines = {"N=1; fn f() {} const K: u32 = 1"}}) ==
        "<-D N>:1 invalid_variant");
}

}  // namespace
}  // namespace gpuc::test
