// The built-in macros. Each becomes what rustc's would expand to, so that later stages know only
// `panic!`:
//
//     cfg!(unix)                 false
//     matches!(x, 1 | 2)         match x { 1 | 2 => true, _ => false }
//     ray_query!(let mut q)      let mut q = &mut RayQuery::new();
//     assert!(c)                 if !c { panic!("assertion failed: c"); }
//     debug_assert!(c)           if false { assert!(c); }        without `debug_assertions`
#include <algorithm>
#include <cctype>

#include "frontend/syntax/attributes.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/format_string.h"
#include "frontend/syntax/literals.h"
#include "frontend/syntax/reader.h"

namespace gpuc::syntax {
namespace {

using MacroKind = Panicking::Kind;

struct BuiltInMacro {
  std::string_view name;
  std::string_view message;
};

/// In the order of `Panicking::Kind`.
constexpr BuiltInMacro kPanickingMacros[] = {
    {"panic", "explicit panic"},
    {"unreachable", "internal error: entered unreachable code"},
    {"todo", "not yet implemented"},
    {"unimplemented", "not implemented"},
    {"assert", "assertion failed: "},
    {"assert_eq", "assertion `left == right` failed"},
    {"assert_ne", "assertion `left != right` failed"},
};

const BuiltInMacro& built_in(MacroKind kind) { return kPanickingMacros[static_cast<size_t>(kind)]; }

/// It has one space for each run of white space.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char each : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(each)) != 0;
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : each;
  }
  return line;
}

}  // namespace

TokenKind Reader::macro(Value& value, Extent& extent) {
  const uint32_t name = last_of_path();
  const uint32_t open = name + 2;
  const std::string_view first = tokens_.text(current_);
  if (!tokens_[open].opens() || tokens_.is(current_ - 1, TOKEN_PATH) ||
      (name != current_ && first != "core" && first != "std" && first != "spirv_std" &&
       first != "macros")) {
    return TOKEN_NAME;
  }
  const auto holds = [&](List<ast::Attr> condition) {
    const ast::Name cfg{program_.symbols.intern("cfg"), tokens_[name].span};
    const Span whole = cfg.span.to(tokens_[tokens_.after(open) - 1].span);
    return cfg_holds({.name = cfg, .span = whole, .arguments = condition}, configuration_, program_,
                     errors_);
  };
  const auto take = [&](uint32_t end, TokenKind kind) {
    cursor_ = end;
    extent.span.end = tokens_[end - 1].span.end;
    return kind;
  };
  std::string_view text = tokens_.text(name);
  if (text == "ray_query") return take(open + 1, TOKEN_RAY_QUERY);
  if (text == "matches") return take(open + 1, TOKEN_MATCHES);
  if (text == "debug_printf") return take(open + 1, TOKEN_PRINTF);
  if (text == "debug_printfln") return take(open + 1, TOKEN_PRINTFLN);
  if (text == "cfg") {
    return take(tokens_.after(open),
                holds(read_arguments(tokens_, open, program_)) ? TOKEN_TRUE : TOKEN_FALSE);
  }
  const bool is_debug = text.starts_with("debug_assert");
  if (is_debug) text.remove_prefix(std::string_view("debug_").size());
  const auto* found = std::ranges::find(kPanickingMacros, text, &BuiltInMacro::name);
  if (found == std::end(kPanickingMacros)) return TOKEN_NAME;
  value.macro = {static_cast<MacroKind>(found - kPanickingMacros), true};
  if (is_debug) {
    const ast::Name setting{program_.symbols.intern("debug_assertions"), tokens_[name].span};
    value.macro.runs = holds(program_.pool<ast::Attr>().add({{setting, setting.span}}));
  }
  return take(open + 1, TOKEN_PANICKING);
}

ast::ExprId Builder::string(Extent& at) {
  return expr(at, ast::StringLit{program_.symbols.intern(read_string(tokens_.text(at.span)))});
}

ast::ExprId Builder::ray_query(Extent& at) {
  const auto name = [&](std::string_view text) {
    return ast::Name{program_.symbols.intern(text), at};
  };
  OpenList segments = in_crates(at, name("spirv_std"));
  for (const std::string_view step : {"ray_tracing", "RayQuery", "new"}) {
    segments = append(segments, ast::Segment{name(step)});
  }
  const ast::ExprId maker = expr(at, ast::Path{close<ast::Segment>(segments)});
  return expr(at, ast::Borrow{expr(at, ast::Call{maker, {}}), true});
}

ast::ExprId Builder::matches(Extent& at, ast::ExprId value, ast::PatId pattern, ast::ExprId guard) {
  const ast::Arm yes{at, {}, pattern, guard, expr(at, ast::BoolLit{true})};
  const ast::Arm no{at, {}, pat(at, ast::WildPat{}), {}, expr(at, ast::BoolLit{false})};
  return expr(at, ast::Match{value, program_.pool<ast::Arm>().add({yes, no})});
}

ast::ExprId Builder::run_if(Extent& at, ast::ExprId condition, ast::ExprId statement) {
  const ast::ExprId body =
      block(at, {}, expr_statement(open<ast::Stmt>(), at, {}, statement, true));
  return expr(at, ast::If{program_.pool<ast::Branch>().add({{condition, body}})});
}

ast::ExprId Builder::unless(Extent& at, ast::ExprId condition, ast::ExprId failure) {
  Extent written{program_[condition].span};
  return run_if(at, expr(written, ast::Unary{ast::UnaryOp::Not, condition}), failure);
}

// It is `{ let left = &a; let right = &b; assert!(*left == *right, ...); }`, with names that no
// program can write.
ast::ExprId Builder::assert_equal(Extent& at, bool is_equal,
                                  std::span<const ast::ExprId> arguments) {
  const auto side = [&](size_t i) {
    return ast::Name{program_.symbols.intern(i == 0 ? "{left}" : "{right}"),
                     program_[arguments[i]].span};
  };
  const auto read = [&](size_t i) {
    Extent written{side(i).span};
    return expr(written, ast::Unary{ast::UnaryOp::Deref, variable(written, side(i))});
  };
  OpenList statements = open<ast::Stmt>();
  for (const size_t i : {0, 1}) {
    Extent written{side(i).span};
    const ast::Let let{pat(written, ast::BindingPat{side(i)}),
                       {},
                       expr(written, ast::Borrow{arguments[i], false})};
    statements = append(statements, ast::Stmt{at, {}, let});
  }
  FormatString message(tokens_, program_, errors_);
  message.add_text(built_in(is_equal ? MacroKind::AssertEq : MacroKind::AssertNe).message);
  if (arguments.size() > 2) message.add_text(": ");
  const bool is_read = arguments.size() == 2 || message.add_formatted(arguments.subspan(2));
  for (const size_t i : {0, 1}) {
    message.add_text(i == 0 ? " (left: " : ", right: ");
    message.add_value(read(i));
  }
  message.add_text(")");
  const ast::Binary test{is_equal ? ast::BinaryOp::Eq : ast::BinaryOp::Ne, read(0), read(1)};
  const ast::ExprId holds = expr(at, test);
  const ast::ExprId failure = is_read ? expr(at, message.finish()) : expr(at, ast::Error{});
  return block(at, {}, expr_statement(statements, at, {}, unless(at, holds, failure), true));
}

ast::ExprId Builder::panicking(Extent& at, Panicking macro, OpenList list) {
  const std::span<const ast::ExprId> open_arguments = elements<ast::ExprId>(list);
  const std::vector<ast::ExprId> arguments(open_arguments.begin(), open_arguments.end());
  stack<ast::ExprId>().resize(list.first);
  const size_t tested = macro.kind < MacroKind::Assert    ? 0
                        : macro.kind == MacroKind::Assert ? 1
                                                          : 2;
  if (arguments.size() < tested) {
    errors_.syntax(
        at, tested == 1 ? "an assertion needs a condition" : "this assertion needs two values");
    return expr(at, ast::Error{});
  }
  ast::ExprId whole;
  if (tested == 2) {
    whole = assert_equal(at, macro.kind == MacroKind::AssertEq, arguments);
  } else {
    FormatString message(tokens_, program_, errors_);
    const bool has_own = arguments.size() > tested;
    const bool is_prefix = macro.kind != MacroKind::Panic && tested == 0;
    if (!has_own || is_prefix) message.add_text(built_in(macro.kind).message);
    if (has_own && is_prefix) message.add_text(": ");
    if (!has_own && tested != 0)
      message.add_text(on_one_line(tokens_.text(program_[arguments[0]].span)));
    const bool is_read = !has_own || message.add_formatted(std::span(arguments).subspan(tested));
    whole = is_read ? expr(at, message.finish()) : expr(at, ast::Error{});
    if (tested != 0) whole = unless(at, arguments[0], whole);
  }
  return macro.runs ? whole : run_if(at, expr(at, ast::BoolLit{false}), whole);
}

}  // namespace gpuc::syntax
