// The commonest error of all, and the edits that usually mend it.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// Whether `x as T` or `x.f()` would apply to only a part of it.
bool needs_parentheses(const Tree& tree, ast::ExprId id, std::string_view text) {
  return (tree.is<ast::Binary>(id) || tree.is<ast::If>(id) || tree.is<ast::Match>(id)) &&
         !(text.starts_with('(') && text.find(')') == text.size() - 1);
}

void offer(Diagnostic& diagnostic, std::string_view what, Span span, std::string replacement) {
  constexpr size_t kLongestShown = 60;
  const bool is_short =
      replacement.size() <= kLongestShown && replacement.find('\n') == std::string::npos;
  diagnostic.help(is_short ? fmt::format("{}: `{}`", what, replacement) : std::string(what))
      .fix(std::string(what), span, std::move(replacement));
}

}  // namespace

void Coercions::report_mismatch(ast::ExprId id, TypeId found, TypeId expected, Reason reason) {
  Span span = tree_.span(id);
  const TypeId given = inference_.resolve(found);
  if (types_.is_closure(given) && types_.is_closure(inference_.resolve(expected))) {
    error(Code::unsupported, span, "choosing a function at run time is not supported")
        .label(reason.span, "this asks for one type, and no two functions share one")
        .help("choose inside one closure: `|x| if c { f(x) } else { g(x) }`");
    return;
  }
  const auto block = tree_.as<ast::Block>(id);
  Span semicolon;
  if (block && !block->tail) {
    if (walk_.has_gaps) return;
    span.begin = span.end - 1;
    const ast::Stmt last =
        block->statements.empty() ? ast::Stmt() : tree_[block->statements].back();
    const auto* statement = std::get_if<ast::ExprStmt>(&last.kind);
    if (statement != nullptr && statement->has_semicolon &&
        inference_.probe([&] { return inference_.unify(type_of(statement->expr), expected); })) {
      semicolon = {last.span.end - 1, last.span.end};
    }
  }
  Diagnostic& mismatch = error(Code::type_mismatch, span,
                               fmt::format("expected {}, found {}", inference_.describe(expected),
                                           inference_.describe(found)));
  if (block && !block->tail) mismatch.here("this block ends without a value");
  if (reason.span && !reason.span.contains(span) &&
      !checker_.cx.sources.file_of(reason.span).is_library()) {
    mismatch.label(reason.span, reason.text);
  }
  if (semicolon) {
    mismatch.label(semicolon, "this `;` discards the value").fix("remove the `;`", semicolon, "");
  } else if (names_.suggests()) {
    offer_conversion(mismatch, id, found, expected);
  }
  walk_.closures.advise_call(mismatch, given);
}

void Coercions::offer_conversion(Diagnostic& diagnostic, ast::ExprId id, TypeId found,
                                 TypeId expected) {
  const Span span = tree_.span(id);
  const std::string_view text = checker_.cx.sources.text(span);
  const std::string operand =
      needs_parentheses(tree_, id, text) ? fmt::format("({})", text) : std::string(text);
  const auto fits = [&](TypeId a, TypeId b) {
    uint16_t derefs = 0;
    return inference_.probe([&] { return try_coerce(a, b, derefs); });
  };
  const Type from = inference_.shape(found);
  const Type to = inference_.shape(expected);
  const auto borrow = tree_.as<ast::Borrow>(id);
  if (const auto assignment = tree_.as<ast::Assign>(id); assignment && to.kind == TypeKind::Bool) {
    diagnostic.help("to compare, write `==`");
    // Nobody meant to assign, so whether that could be done does not matter.
    std::erase(walk_.writes.assigned, assignment->target);
  } else if (to.kind == TypeKind::Reference && from.kind != TypeKind::Reference &&
             fits(types_.reference(found, true), expected)) {
    offer(diagnostic, "borrow it", span,
          fmt::format("&{}{}", to.is_mutable ? "mut " : "", operand));
  } else if (borrow && to.is_mutable && !from.is_mutable) {
    offer(diagnostic, "borrow it mutably", span,
          fmt::format("&mut {}", checker_.cx.sources.text(tree_.span(borrow->operand))));
  } else if (from.kind == TypeKind::Reference && fits(from.element, expected)) {
    offer(diagnostic, "use the value", span,
          borrow ? std::string(checker_.cx.sources.text(tree_.span(borrow->operand)))
                 : "*" + operand);
  } else if (from.kind == TypeKind::Vector && to.kind == TypeKind::Vector) {
    if (from.count == to.count && from.element == to.element) {
      offer(diagnostic, "convert it", span,
            fmt::format("{}::from({})", inference_.name(expected), text));
    } else if (from.count == to.count && to.element != ty::kBool && from.element != ty::kBool) {
      std::string name = inference_.name(expected);
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      offer(diagnostic, "convert it", span, fmt::format("{}.as_{}()", operand, name));
    } else if (from.element == to.element && from.count > to.count) {
      offer(diagnostic, "take its first components", span,
            fmt::format("{}.{}()", operand, std::string_view("xyz", to.count)));
    } else if (from.element == to.element && from.count + 1 == to.count) {
      diagnostic.help("add a component with `.extend(value)`");
    }
  } else if (to.kind == TypeKind::Vector && fits(found, to.element)) {
    offer(diagnostic, "repeat it", span,
          fmt::format("{}::splat({})", inference_.name(expected), text));
  } else if (inference_.is_number(found) && to.kind == TypeKind::Bool) {
    offer(diagnostic, "compare it", span,
          fmt::format("{} != {}", operand, inference_.is_float(found) ? "0.0" : "0"));
  } else if (inference_.is_number(expected)) {
    const auto literal = tree_.as<ast::IntLit>(id);
    const bool is_integer = inference_.is_integer(expected);
    if (literal && literal->suffix == ast::Suffix::None && !is_integer) {
      offer(diagnostic, "write a float", span, fmt::format("{}.0", literal->value));
    } else if (to.kind != TypeKind::Variable &&
               ((is_integer ? inference_.is_scalar(found) : inference_.is_number(found)) ||
                (is_integer && from.kind == TypeKind::Enum))) {
      offer(diagnostic, "convert it", span,
            fmt::format("{} as {}", operand, inference_.name(expected)));
    }
  }
}

}  // namespace gpuc::sema
