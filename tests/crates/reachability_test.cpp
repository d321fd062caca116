// What gpuc lacks is an error only where an entry point reaches it, and then one.
#include <doctest/doctest.h>

#include "tests/crates/project.h"
#include "tests/support/repeated.h"

namespace gpuc::test {
namespace {

/// The items are on the first line and on, and the entry point comes after them.
Project crate_of(const std::string& items, std::string_view value) {
  return {{{"app/Cargo.toml", package("app", "[dependencies]\nrand = '0.8'\nserde = '1'")},
           {"app/src/lib.rs", items + "\n" + writes(value)}}};
}

constexpr const char* kHostCode = R"rs(
extern crate alloc;
use core::fmt::{self, Display, Write};
use rand::{Rng, prelude::*};
use std::{collections::HashMap, io, time};
#[derive(Clone, Debug, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub struct Cell { #[serde(default)] pub x: u32 }
impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { write!(f, "{}", self.x) }
}
impl fmt::Debug for Scene { fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { f.write_str("") } }
impl From<Cell> for String { fn from(cell: Cell) -> String { cell.to_string() } }
impl From<&str> for Cell { fn from(text: &str) -> Cell { Cell { x: text.len() as u32 } } }
impl From<u32> for Cell { fn from(x: u32) -> Cell { let time = x; Cell { x: time } } }
impl<T: Display> Named for T {}
impl Named for *const u32 {}
impl !Sync for Scene {}
unsafe impl Send for Cell {}
pub fn send<T: Send>(_: T) {}
pub fn sent() { send(Cell { x: 1 }) }
pub struct Key(u32);
impl core::hash::Hash for Key { fn hash<H: core::hash::Hasher>(&self, to: &mut H) { self.0.hash(to) } }
impl FromIterator<u32> for Key { fn from_iter<I: IntoIterator<Item = u32>>(_: I) -> Key { Key(0) } }
pub fn load(c: bool) -> Result<u32> { let (a, b) = if c { (open(), 1) } else { (None, 2) }; Ok(b) }
pub trait Lending { type Part<'a> where Self: 'a; }
pub trait Named { fn name(&self) -> String { String::new() } }
pub trait Sized2 { fn size(&self) -> u32 { println!("none"); 0 } }
impl Sized2 for Cell { fn size(&self) -> u32 { self.x } }
pub struct Scene { cells: Vec<Cell>, index: HashMap<u128, Box<dyn Fn(u32) -> u32 + Send>> }
pub union Bits { whole: u32, real: f32 }
pub static mut COUNT: u32 = 0;
pub const NAME: &str = "cells";
const HUGE: u128 = 0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff;
extern "C" { fn abort() -> !; }
macro_rules! twice { ($e:expr) => { 2 * $e }; }
pub(crate) use twice;
pub async fn save(scene: &Scene) -> io::Result<()> { write(scene).await }
pub fn roll<#[cfg(never)] U, R: Rng>(rng: &mut R) -> u32 { rng.gen_range(0..6) + rand::random::<u32>() }
pub fn call(f: fn(u32) -> u32, p: *mut u32) -> char { let _ = p as *const u32; 'a' }
pub fn widen(v: Vec3) -> u32 { v.some_method_of_a_later_glam() + u32::from_str_radix("1", 2) }
pub fn depth(n: u32) -> u32 { if n == 0 { 0 } else { 1 + depth(n - 1) } }
pub fn pick<'a>(c: bool, a: &'a u32, b: &'a Cell) -> &'a u32 { if c { a } else { &b.x } }
pub fn picked(c: bool) -> u32 { let (a, b) = (1, Cell { x: 2 }); *pick(c, &a, &b) }
pub fn first(scene: &Scene) -> u32 { let Cell { x } = scene.cells.last(); *x }
pub fn tell(f: &mut fmt::Formatter, c: char) -> u32 {
    f.debug_struct("Cell").field("x", &1).finish();
    match (c, "name") { ('a'..='z', "name" | "other") => 1, _ => 2 }
}
#[tokio::main] pub fn start() { let _ = None as Option<u32>; }
#[test] fn works() { undefined() }
)rs";

TEST_CASE("host code that is not reached says nothing") {
  CHECK(crate_of(kHostCode, "Cell::from(7).size()").outcome() == "7");
  Project file = crate_of(kHostCode, "Cell::from(7).size()");
  file.input = "app/src/lib.rs";
  CHECK(file.outcome() == "7");
  CHECK(crate_of(repeated("fn f{0}() { println!(\"{0}\"); }\n", 300), "1").outcome() == "1");
}

TEST_CASE("what is reached gives one error, at the thing that is lacking") {
  const auto outcome = [](const std::string& items, std::string_view value) {
    return crate_of(items, value).outcome();
  };
  const std::string first = "app/src/lib.rs:1 unsupported";
  CHECK(outcome("use rand::Dice;\nfn f(d: Dice) -> u32 { d.roll() + Dice::SIDES }",
                "f(Dice::new()) + Dice::new().roll()") == first);
  CHECK(outcome("use rand::Noise;\nfn f() -> f32 { 2f32.sqr() + 3f32.cube() }", "f() as u32") ==
        first);
  CHECK(outcome("use rand::*;", "random() + SEED + 1u32.shuffle()") == first);
  CHECK(outcome("mod a { pub use rand::Dice; }\nuse a::*;", "Dice::new()") == first);
  CHECK(outcome("fn f() -> u32 { rand::a() }\nfn g() -> u32 { rand::b() }", "f() + g()") == first);
  CHECK(outcome("struct S { v: Vec<u32> }\nfn f(s: &S) -> u32 { s.v.len() as u32 }",
                "f(&S { v: Vec::new() })") == first);
  CHECK(outcome("type T = u128;\nconst N: T = 1;", "N as u32") == first);
  CHECK(outcome("static N: u32 = 1;", "N + N") == first);
  CHECK(outcome("const fn f() -> u32 { made!() }\nconst N: u32 = f();", "N") == first);
  CHECK(outcome("struct S; impl T for S { const N: u32 = made!(); }\ntrait T { const N: u32; }\n"
                "fn f<X: T>() -> u32 { X::N }\nstruct Host(String);",
                "f::<S>()") == first);
  CHECK(outcome("trait T { fn f(&self) -> u32 { made!() } }\nimpl T for u32 {}", "1u32.f()") ==
        first);
  CHECK(outcome("fn f(n: u32) -> u32 { if n == 0 { 0 } else { f(n - 1) } }", "f(2)") ==
        "app/src/lib.rs:1 recursion");
}

TEST_CASE("what a macro may have made is blamed on the macro") {
  const std::string rules = "\nmacro_rules! make { () => { fn made() -> u32 { 1 } } }";
  CHECK(crate_of("make!();" + rules, "2").outcome() == "2");
  CHECK(crate_of("make!();" + rules, "made()").outcome() == "app/src/lib.rs:1 unsupported");
  CHECK(crate_of("make!();" + rules, "other()").outcome() == "app/src/lib.rs:3 unknown_name");
  CHECK(crate_of("rand::make! { }", "other()").outcome() == "app/src/lib.rs:1 unsupported");
  CHECK(crate_of("#[derive(serde::Packed)] struct S;", "S.pack()").outcome() ==
        "app/src/lib.rs:2 unsupported");
}

TEST_CASE("code that would run with no mention of it is never dropped in silence") {
  const std::string first = "app/src/lib.rs:1 unsupported";
  CHECK(crate_of("impl Drop for S { fn drop(&mut self) {} }\nstruct S(u32);", "S(1).0").outcome() ==
        first);
  CHECK(crate_of("impl Drop for S { fn drop(&mut self) {} }\nstruct S(u32);", "1").outcome() ==
        "1");
  CHECK(crate_of("impl T for u32 { own!(); }\ntrait T { fn f(&self) -> u32 { 1 } }\n"
                 "macro_rules! own { () => { fn f(&self) -> u32 { 2 } } }",
                 "0u32.f()")
            .outcome() == first);
  CHECK(crate_of("equal!(S);\nstruct S(u32);\nmacro_rules! equal { ($t:ty) => {\n"
                 "impl PartialEq for $t { fn eq(&self, _: &$t) -> bool { true } } } }",
                 "(S(1) == S(2)) as u32")
            .outcome() == first);
  CHECK(crate_of("#[spirv(fragment)] pub fn second(f: fn()) {}", "1").outcome() == first);
}

TEST_CASE("what is wrong in any Rust is an error anywhere in the root crate") {
  const auto outcome = [](const std::string& item) { return crate_of(item, "1").outcome(); };
  CHECK(outcome("fn f() -> u32 { true }") == "app/src/lib.rs:1 type_mismatch");
  CHECK(outcome("fn f(_: String, _: &dyn Send) -> u32 { g() }") == "app/src/lib.rs:1 unknown_name");
  CHECK(outcome("fn f() -> u32 { let x; x }") == "app/src/lib.rs:1 uninitialized");
  CHECK(outcome("fn f() { let _ = (\"a\", 'b', g()); }") == "app/src/lib.rs:1 unknown_name");
  CHECK(outcome("struct S; fn f() { S.go() }") == "app/src/lib.rs:1 unknown_method");
  CHECK(outcome("use unlisted::Thing;") == "app/src/lib.rs:1 unresolved_import");
  CHECK(outcome("fn f() { let = 1; }") == "app/src/lib.rs:1 syntax_error");
}

TEST_CASE("`--entry` leaves the other entry points unreached") {
  const Project project = crate_of("#[spirv(fragment)] pub fn other() { rand::seed() }", "4");
  CHECK(project.outcome() == "app/src/lib.rs:1 unsupported");
  CHECK(project.outcome({}, "main") == "4");
}

}  // namespace
}  // namespace gpuc::test
