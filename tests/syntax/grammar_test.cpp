// What well-formed text parses to.
#include <doctest/doctest.h>

#include <cmath>

#include "frontend/syntax/dump.h"
#include "tests/syntax/parsed.h"

using namespace gpuc;
using namespace gpuc::test;

namespace {

template <class Literal>
Literal literal(const std::string& text) {
  const Parsed parsed("const C: T = " + text + ";");
  REQUIRE(parsed.errors() == "");
  return std::get<Literal>(parsed.program[std::get<ast::Const>(parsed.item(0).kind).value].kind);
}

}  // namespace

TEST_CASE("operators bind as Rust's do, in a statement, a value and a condition") {
  const std::pair<std::string, std::string> cases[] = {
      {"a - b - c * d % e", "-(-(a b) %(*(c d) e))"},
      {"a || b && c == d | e ^ f & g << h + i", "||(a &&(b ==(c |(d ^(e &(f <<(g +(h i))))))))"},
      {"a >> b >= c", ">=(>>(a b) c)"},
      {"a = b >>= c += d", "=(a >>=(b +=(c d)))"},
      {"-a as u32 < b", "<(cast to u32(-(a)) b)"},
      {"!*a.b[c](d)", "!(*(call(index(field b(a) c) d)))"},
      {"&&mut a & b", "&(&(&mut(a)) b)"},
      {"a + 1..=b * 2", "..=(+(a 1) *(b 2))"},
      {"a || return b + c", "||(a return(+(b c)))"},
      {"(a + b) * c", "*(+(a b) c)"},
  };
  for (const auto& [text, tree] : cases) {
    CHECK(shape(text) == tree);
    CHECK(shape("let x = " + text + ";") == "let(x " + tree + ")");
    CHECK(shape("while " + text + " {}") == "while(" + tree + " block)");
  }
}

TEST_CASE("a block ends its statement unless a dot follows") {
  CHECK(shape("if a {} *p = 1;") == "statement(if(a block)) statement(=(*(p) 1))");
  CHECK(shape("match x {}.f()") == "method call f(match(x))");
  CHECK(shape("loop {} (a)") == "statement(loop(block)) a");
  CHECK(shape("let x = {a} - 1;") == "let(x -(block(a) 1))");
  CHECK(shape("{a};") == "statement(block(a))");
}

TEST_CASE("a brace after a condition starts the body") {
  CHECK(shape("if a == b { c }") == "if(==(a b) block(c))");
  CHECK(shape("if (S { x }).x {}") == "if(field x(struct S(x)) block)");
  CHECK(shape("for i in 0.. { a }") == "for(i ..(0) block(a))");
  CHECK(shape("if let S { x, .. } = s {}") == "if(let(struct S(x the rest ..) s) block)");
}

TEST_CASE("an else-if chain is flat") {
  CHECK(shape("if a {} else if b {} else {}") == "if(a block b block block)");
}

TEST_CASE("a dot after digits") {
  CHECK(shape("1..2") == "..(1 2)");
  CHECK(shape("1. + 2.5") == "+(float 1 float 2.5)");
  CHECK(shape("1.max(2)") == "method call max(1 2)");
  CHECK(shape("t.0.1.x") == "field x(field 1(field 0(t)))");
}

TEST_CASE("generic arguments close one angle at a time") {
  CHECK(shape("let a: A<B<C>>= x;") == "let(a A<B<C>> x)");
  CHECK(shape("f::<u32, { N }, -1,>(x)") == "call(f<u32, { N }, -1> x)");
  CHECK(shape("x.f::<A<B>>()") == "method call f<A<B>>(x)");
  CHECK(shape("<[u32; 2]>::f") == "<[u32; 2]>::f");
}

TEST_CASE("jumps, labels and where attributes go") {
  CHECK(shape("'a: loop { break 'a 1; continue 'a; break }") ==
        "loop 'a(block(statement(break 'a(1)) statement(continue 'a) break))");
  CHECK(shape("#[a] 'b: while c {} d") == "statement(while 'b(#[a] c block)) d");
  CHECK(shape("#[a] let x = #[b] loop {};") == "let(#[a] x loop(#[b] block))");
  CHECK(shape("#[a] f(); #[b] g") == "statement(#[a] call(f)) block(#[b] g)");
}

TEST_CASE("patterns") {
  const auto pattern = [](const std::string& text) { return shape("let " + text + ";"); };
  CHECK(pattern("(a,)") == "let(tuple(a))");
  CHECK(pattern("(a)") == "let(a)");
  CHECK(pattern("(..)") == "let(tuple(the rest ..))");
  CHECK(pattern("| -1 | A::B") == "let(one of(equal to(-(1)) equal to(A::B)))");
  CHECK(pattern("n @ 1..=MAX") == "let(n(..=(1 MAX)))");
  CHECK(pattern("[ref mut a, r @ ..]") == "let(array(ref mut a r(the rest ..)))");
  CHECK(pattern("&mut x") == "let(behind &mut(x))");
  CHECK(pattern("S(_, 5..)") == "let(struct S(anything _ ..(5)))");
  CHECK(shape("let 1 = x else { return };") == "let(equal to(1) x block(return))");
  CHECK(shape("(a, _, ..) = b") == "=(tuple(a nowhere _ ..) b)");
}

TEST_CASE("match arms need a comma only after what is not a block") {
  CHECK(
      shape("match x { 0 => {} -1 if g => a, _ => if b {} else {} }") ==
      "match(x arm(equal to(0) block) arm(equal to(-(1)) g a) arm(anything _ if(b block block)))");
}

TEST_CASE("numbers") {
  CHECK(literal<ast::IntLit>("0xFF_f32").value == 0xFFF32);
  CHECK(literal<ast::IntLit>("0b1_0u64").suffix == ast::Suffix::U64);
  CHECK(literal<ast::IntLit>("0o17").value == 15);
  CHECK(literal<ast::IntLit>("18446744073709551615").value == UINT64_MAX);
  CHECK(literal<ast::FloatLit>("1f32").suffix == ast::Suffix::F32);
  CHECK(literal<ast::FloatLit>("1_0.2_5e-_1").f64 == 1.025);
  CHECK(literal<ast::FloatLit>("1e-45").f32 == 1e-45F);
  CHECK(literal<ast::FloatLit>("1e-60").f32 == 0);
  CHECK(std::isinf(literal<ast::FloatLit>("1e39").f32));
  // By way of a double this would be a tie, and round down.
  CHECK(literal<ast::FloatLit>("16777217.0000000001").f32 == 16777218.0F);
}

TEST_CASE("names, comments and line endings") {
  CHECK(shape("r#type + größe + 角度") == "+(+(type größe) 角度)");
  CHECK(shape("a /* b /* c */ \xFF */ + // \xFE\r\n d") == "+(a d)");
}

TEST_CASE("a use tree is flattened") {
  CHECK(Parsed("use ::{a, b::*};").dump() == "file\n  use  (line 1)\n    ::a\n    ::b::*\n");
  CHECK(
      Parsed("use a::{self, b as c, d::{*, e,}, f as _};").dump() ==
      "file\n  use  (line 1)\n    a\n    a::b as `c`\n    a::d::*\n    a::d::e\n    a::f as `_`\n");
}

TEST_CASE("self is spelled out, and lifetimes are dropped") {
  const Parsed parsed("impl S { fn f<'a>(&'a mut self, x: &'a T<'a>,) {} fn g(mut self) {} }");
  CHECK(parsed.errors() == "");
  CHECK(parsed.dump().find("`self`\n        type: &mut Self") != std::string::npos);
  CHECK(parsed.dump().find("`mut self`\n        type: Self") != std::string::npos);
}

TEST_CASE("an item knows its visibility, doc comment and nodes") {
  const Parsed parsed(
      "const A: u32 = 1;\n/// One\r\n#[inline]\n/// Two\r\npub(crate) const unsafe fn f(x: u32) { "
      "x }\n"
      "struct S(pub (u32, u32), pub(super) u32);");
  REQUIRE(parsed.errors() == "");
  const ast::Item& f = parsed.item(1);
  CHECK(f.visibility == ast::Visibility::Crate);
  CHECK(parsed.sources.text(f.doc) == "/// One\r\n#[inline]\n/// Two");
  CHECK(f.exprs.first == 1);
  CHECK(f.exprs.size() == 2);
  CHECK(f.pats.size() == 1);
  const auto fields = parsed.program[std::get<ast::Struct>(parsed.item(2).kind).fields];
  CHECK(fields[0].visibility == ast::Visibility::Public);
  CHECK(fields[1].visibility == ast::Visibility::Super);
  CHECK(parsed.program[fields[1].name] == "1");
}

TEST_CASE("an attribute is a tree") {
  const Parsed parsed(R"(#[a::b(8, c = -1.5, type = f32, 2D, s = "x\"y", n * 2,)] fn f() {})");
  const ast::Program& program = parsed.program;
  const ast::Attr* attr = program.find(parsed.item(0).attrs, "a::b");
  REQUIRE(attr != nullptr);
  const auto arguments = program[attr->arguments];
  REQUIRE(arguments.size() == 6);
  CHECK(std::get<ast::IntLit>(arguments[0].value).value == 8);
  CHECK(arguments[1].negative);
  CHECK(program[std::get<ast::Word>(arguments[2].value).text] == "f32");
  CHECK(program[arguments[3].name] == "2D");
  CHECK(program[std::get<ast::StringLit>(arguments[4].value).text] == "x\"y");
  CHECK(std::holds_alternative<ast::OtherTokens>(arguments[5].value));
}

TEST_CASE("a false cfg removes any Rust") {
  CHECK(shape("#[cfg(test)] assert!(\"}\"); #[cfg(not(test))] a") == "a");
  CHECK(shape("#[cfg(x)] if let S { a } = b {} else { |c| '}' } *d") == "*(d)");
  CHECK(shape("#[cfg(x)] let a = S { b } + 1; c") == "c");
  CHECK(shape("match x { #[cfg(x)] 0 => {} #[cfg(x)] 1 => f::<A, B>(), _ => a }") ==
        "match(x arm(anything _ a))");
  CHECK(shape("S { #[cfg(x)] a: b < c, d }") == "struct S(d)");
  CHECK(shape("#[cfg_attr(any(x, all(target_arch = \"spirv\")), a, cfg_attr(x, b))] loop {}") ==
        "loop(#[a] block)");
  const Parsed parsed(
      "#[cfg(test)] impl<T> Trait for S<T> where T: Fn() {}\n"
      "#[cfg(test)] mod tests;\n"
      "struct S { #[cfg(x)] a: Map<A, B>, b: u32 }\n"
      "mod m { #![cfg(test)] trait T {} }");
  CHECK(parsed.errors() == "");
  CHECK(parsed.items().size() == 2);
  CHECK(std::get<ast::Struct>(parsed.item(0).kind).fields.size == 1);
}

TEST_CASE("the library may be generic, leave bodies out, and be read in parts") {
  SourceMap sources;
  ast::Program program;
  Diagnostics diagnostics;
  const SourceFile& file = sources.add_library(
      "lib.gpu", "impl<V: A + B> V { fn f<T: Float, const N: u32 = 3>(self) -> T::Scalar; }");
  parse_file(file, program, diagnostics);
  const ast::ItemId header =
      parse_part(file, {file.base(), file.base() + 16}, program, diagnostics);
  CHECK(diagnostics.error_count() == 0);
  CHECK(ast::dump(program, header, sources) ==
        "file\n  impl `V`  (line 1)\n    generic `V`\n      bound `A`\n      bound `B`\n");
}

TEST_CASE("the dump shows the types that it is given") {
  const Parsed parsed("fn f() { let x = 1; }");
  const ast::TypeNames names{[](ast::ExprId) { return "E"; }, [](ast::PatId) { return "P"; }};
  CHECK(ast::dump(parsed.program, parsed.root, parsed.sources, names) == R"(file
  fn `f`  (line 1)
    body: block  : E
      let  (line 1)
        pattern: binding `x`  : P
        value: integer 1  : E
)");
}

TEST_CASE("a name keeps its symbol as the table grows") {
  Symbols symbols;
  const Symbol first = symbols.intern("first");
  for (int i = 0; i < 5000; ++i) symbols.intern(std::to_string(i));
  CHECK(symbols.intern("first") == first);
  CHECK(symbols[symbols.find("4999")] == "4999");
  CHECK(symbols.find("Self") == sym::kSelfType);
  CHECK(!symbols.find("absent"));
}
