// What one crate sees of another.
#include <doctest/doctest.h>

#include "backend/spirv/read/module.h"
#include "tests/crates/project.h"

namespace gpuc::test {
namespace {

Project two_crates(std::string app, std::string library) {
  return {{{"app/Cargo.toml", package("app", "[dependencies]\nlib.path = '../lib'")},
           {"app/src/lib.rs", std::move(app)},
           {"lib/Cargo.toml", package("lib")},
           {"lib/src/lib.rs", std::move(library)}}};
}

TEST_CASE("the release of glam that a manifest asks for decides what a method means") {
  const auto outcome = [](std::string_view dependencies) {
    const std::string source =
        writes(
            "(Vec2::splat(-0.25).fract().x > 0.0) as u32 * 10 + Vec2::X.reflect(Vec2::Y).x as "
            "u32") +
        "trait Own { fn reflect(self, n: Vec2) -> Vec2; }\n"
        "impl Own for Vec2 { fn reflect(self, _: Vec2) -> Vec2 { self * 7.0 } }";
    const std::string manifest = package("app", "[dependencies]\n" + std::string(dependencies));
    return Project{{{"app/Cargo.toml", manifest}, {"app/src/lib.rs", source}}}.outcome();
  };
  CHECK(outcome("glam = '0.24'") == "17");
  CHECK(outcome("glam = { version = '=0.27.0' }") == "7");
  CHECK(outcome("glam = '0.30'") == "1");
  CHECK(outcome("glam = '>=0.22'") == "1");
  CHECK(outcome("spirv-std = '0.9'") == "17");
  CHECK(outcome("spirv-std = { version = '0.9', git = 'elsewhere' }") == "1");
  CHECK(outcome("spirv-std = '0.9'\nglam = '0.29'") == "1");
}

TEST_CASE("`crate` and `pub(crate)` stop at the crate") {
  const std::string library = R"(pub(crate) const N: u32 = 3;
pub fn n() -> u32 { crate::N }
pub struct S { pub(crate) x: u32 }
impl S { pub fn new() -> S { S { x: 1 } } pub(crate) fn get(&self) -> u32 { self.x } })";
  const auto outcome = [&](std::string_view value) {
    return two_crates(writes(value) + "const N: u32 = 40;", library).outcome();
  };
  CHECK(outcome("lib::n() + crate::N") == "43");
  CHECK(outcome("lib::N") == "app/src/lib.rs:1 private_item");
  CHECK(outcome("lib::S::new().x") == "app/src/lib.rs:1 private_item");
  CHECK(outcome("lib::S::new().get()") == "app/src/lib.rs:1 private_item");
}

TEST_CASE("a crate is named by `extern crate`, by `::`, and from any module") {
  CHECK(two_crates("extern crate lib as other; extern crate self as me; const M: u32 = 100;\n"
                   "mod deep { mod lib { pub const N: u32 = 10; }\n"
                   "pub const K: u32 = other::N + ::lib::N + lib::N + me::M; }\n" +
                       writes("deep::K"),
                   "pub const N: u32 = 1;")
            .outcome() == "112");
}

TEST_CASE("a crate passes on the built-in crates, and its own names come before theirs") {
  const std::string library = R"(pub use spirv_std::glam; pub use glam::*;
pub use self::prelude::*; pub mod prelude { pub use crate::own::*; }
pub mod user { pub use crate::uvec2 as pair; }
mod own { pub fn uvec2(a: u32, b: u32) -> u32 { a * b } })";
  CHECK(two_crates(writes("lib::glam::uvec2(1, 2).y + lib::UVec3::Z.z + lib::user::pair(5, 6)"),
                   library)
            .outcome() == "33");
}

TEST_CASE("traits and generics work across crates, under the orphan rule") {
  const std::string library = R"(pub struct Unit;
pub trait Shape { fn sides(&self) -> u32; fn twice(&self) -> u32 { 2 * self.sides() } }
pub fn total(shape: impl Shape) -> u32 { shape.twice() + 1 })";
  const std::string square =
      "struct Square; impl lib::Shape for Square { fn sides(&self) -> u32 { 4 } }\n";
  CHECK(two_crates(square + writes("lib::total(Square)"), library).outcome() == "9");
  CHECK(two_crates(square + writes("Square.twice()"), library).messages().find("use lib::Shape;") !=
        std::string::npos);
  CHECK(two_crates("impl lib::Unit {}\nimpl lib::Shape for u32 { fn sides(&self) -> u32 { 0 } }\n" +
                       writes("1"),
                   library)
            .outcome() == "app/src/lib.rs:1 invalid_impl, app/src/lib.rs:2 invalid_impl");
}

TEST_CASE("a dependency's entry points count if the crate is named") {
  const auto names = [](const std::string& app) {
    const CompileResult result =
        two_crates(app, "pub mod sky { #[spirv(fragment)] pub fn main_fs() {} }").compile();
    REQUIRE(result.ok());
    std::string all;
    for (const auto& entry : spirv::Module::read("", result.words).entry_points) {
      all += std::string(entry.name) + " ";
    }
    return all;
  };
  CHECK(names(writes("1")) == "main ");
  CHECK(names("pub use lib;") == "sky::main_fs ");
  CHECK(names("use lib as _;" + writes("1")) == "main sky::main_fs ");
}

TEST_CASE("a dependency gives no warnings, and errors only where it is reached") {
  const std::string library = R"(#![deny(warnings)]
pub fn good() -> u32 { let unused = 1; 5 }
pub fn bad() -> u32 { true }
pub fn worse() -> u32 { let = ; })";
  CHECK(two_crates(writes("lib::good()"), library).outcome() == "5");
  CHECK(two_crates(writes("lib::bad()"), library).outcome() == "lib/src/lib.rs:3 type_mismatch");
  CHECK(two_crates(writes("lib::worse()"), library).outcome() == "lib/src/lib.rs:4 syntax_error");
}

}  // namespace
}  // namespace gpuc::test
