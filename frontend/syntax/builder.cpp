// The builder's expressions, patterns, types and statements.
#include "frontend/syntax/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "frontend/syntax/attributes.h"
#include "frontend/syntax/literals.h"
#include "frontend/syntax/skip.h"

namespace gpuc::syntax {

using namespace ast;

Builder::Builder(const Tokens& tokens, Span whole, Program& program, FileErrors& errors)
    : tokens_(tokens), whole_(whole), program_(program), errors_(errors), file_start_(start({})) {
  // Room that is never touched costs nothing, and a large file is spared the copying. The stores of
  // many small parts must go on doubling instead.
  if (tokens.list.size() > 2 * size_t{program.exprs.size()}) {
    program.exprs.reserve(program.exprs.size() + tokens.list.size());
    program.pool<Segment>().reserve(tokens.list.size() / 2);
    program.pool<Stmt>().reserve(tokens.list.size() / 4);
  }
}

bool Builder::refuse_depth(Extent& at) {
  errors_
      .report(Code::limit_exceeded, {at.span.end - 1, at.span.end},
              fmt::format("this is too long a chain: the limit is {} operations, each on the "
                          "result of the last",
                          limits::kChain))
      .help("split it with `let`");
  errors_.silence();
  at.depth = 0;
  return false;
}

// ---- Expressions ----

ExprId Builder::number(Extent& at) {
  return std::visit(Overloaded{[&](const BadNumber& bad) {
                                 Diagnostic& error = errors_.report(bad.code, at, bad.message);
                                 if (!bad.help.empty()) error.help(bad.help);
                                 if (bad.may_be_rust) errors_.doubt(error);
                                 return expr(at, Error{});
                               },
                               [&](auto literal) { return expr(at, literal); }},
                    read_number(tokens_.text(at.span)));
}

uint32_t Builder::index(Span digits) {
  const std::string_view text = tokens_.text(digits);
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error != std::errc()) {
    errors_.report(Code::invalid_literal, digits, "a tuple's fields are `0`, `1`, `2` and so on");
  }
  return value;
}

Name Builder::index_name(Span digits) {
  return {program_.symbols.intern(std::to_string(index(digits))), digits};
}

ExprId Builder::parenthesized(Extent& at, OpenList list) {
  if (list.size != 1) return expr(at, Tuple{close<ExprId>(list)});
  const auto inner = take_only<ExprId>(list);
  program_.exprs[inner].span = at;
  return inner;
}

ExprId Builder::repeat(Extent& at, OpenList values, Span semicolon, ExprId count) {
  if (values.size == 1) return expr(at, Repeat{take_only<ExprId>(values), count});
  errors_.syntax(semicolon, "expected `,` or `]`, found `;`")
      .help("`[value; count]` repeats one value");
  return expr(at, Error{});
}

ExprId Builder::method_call(Extent& at, ExprId receiver, Segment method, OpenList arguments) {
  return expr(at, MethodCall{receiver, program_.methods.add(method), close<ExprId>(arguments)});
}

ExprId Builder::with_suffix(Extent& at, ExprId operand, ExprId whole) {
  Expr& result = program_.exprs[whole];
  const auto* cast = std::get_if<Cast>(&program_[operand].kind);
  const Span cast_span = program_[operand].span;
  if (cast != nullptr && cast_span.begin == program_[cast->operand].span.begin) {
    errors_.syntax(cast_span, "a cast needs parentheses before a method, field, index or call")
        .help("write `(value as Type)`");
  }
  result.span = at;
  if (!deepen(at)) result.kind = Error{};
  return whole;
}

Head* Builder::head_of(ExprId expr) {
  auto& kind = program_.exprs[expr].kind;
  HeadId* head = nullptr;
  if (auto* block = std::get_if<Block>(&kind)) head = &block->head;
  if (auto* loop = std::get_if<Loop>(&kind)) head = &loop->head;
  if (auto* loop = std::get_if<While>(&kind)) head = &loop->head;
  if (auto* loop = std::get_if<For>(&kind)) head = &loop->head;
  if (head == nullptr) return nullptr;
  if (!*head) *head = program_.heads.add({});
  return &program_.heads[*head];
}

ExprId Builder::with_label(Name label, ExprId labelable) {
  if (Head* head = head_of(labelable)) head->label = label;
  return labelable;
}

ExprId Builder::with_attributes(Extent& at, List<Attr> attrs, ExprId expr) {
  if (attrs.empty()) return expr;
  if (Head* head = head_of(expr)) {
    head->attrs = program_.join(attrs, head->attrs);
    return expr;
  }
  ++at.depth;
  return program_.exprs.add({program_[expr].span, Block{program_.heads.add({attrs}), {}, expr}});
}

/// `if let p = a && b` would otherwise match `p` against `a && b`.
OpenList Builder::arm(OpenList arms, Span span, List<Attr> attrs, PatId pattern, ExprId guard,
                      ExprId value) {
  return append(arms, Arm{span, attrs, pattern, guard, value});
}

OpenList Builder::broken_arm(OpenList arms, Extent& at) {
  last_gap_ = at.span.begin;
  return arm(arms, at, {}, pat(at, Error{}), {}, expr(at, Error{}));
}

// ---- Paths and types ----

void Builder::give_arguments(OpenList segments, Span span, List<GenericArg> arguments) {
  Segment& last = elements<Segment>(segments).back();
  if (!last.arguments.empty()) errors_.syntax(span, "this name already has generic arguments");
  last.arguments = arguments;
}

TypeId Builder::callable_bound(Extent& at, OpenList segments, OpenList params, TypeId result) {
  const TypeId tuple = program_.types.add({at, TupleType{close<TypeId>(params)}});
  if (!result) result = program_.types.add({at, TupleType{}});
  const Name output{program_.symbols.intern("Output"), program_[result].span};
  give_arguments(segments, at,
                 program_.pool<GenericArg>().add({tuple, associated(at, {output, result})}));
  return type(at, Path{close<Segment>(segments)});
}

TypeId Builder::parenthesized_type(Extent& at, OpenList list) {
  return list.size == 1 ? take_only<TypeId>(list) : type(at, TupleType{close<TypeId>(list)});
}

ExprId Builder::refused(Extent& at, Feature feature) {
  errors_.unsupported(at, feature);
  return expr(at, Error{});
}

TypeId Builder::refused_type(Extent& at, Feature feature) {
  errors_.unsupported(at, feature);
  return type(at, Error{});
}

TypeId Builder::macro_type(Extent& at, OpenList segments, Span arguments) {
  const Name name = program_[close<Segment>(segments)].back().name;
  at.span.end = arguments.end;
  if (program_[name] != "Image") {
    errors_.unsupported_macro(name.span, program_[name]);
    return type(at, Error{});
  }
  return type(at, ImageType{read_arguments(tokens_, tokens_.index_at(arguments.begin), program_)});
}

// ---- Patterns ----

PatId Builder::path_pattern(Extent& at, Path path) {
  const Name name = program_.lone_name(path);
  const bool binds = name && name.span == at.span && name.symbol != sym::kSelfType &&
                     name.symbol != sym::kSuper && name.symbol != sym::kCrate;
  return binds ? pat(at, BindingPat{name}) : pat(at, ValuePat{expr(at, path)});
}

PatId Builder::bind(Extent& at, PatId binding, PatId pattern) {
  BindingPat whole = std::get<BindingPat>(program_[binding].kind);
  whole.pattern = pattern;
  return pat(at, whole);
}

Name Builder::name_bound_by(PatId binding) const {
  return std::get<BindingPat>(program_[binding].kind).name;
}

PatId Builder::parenthesized_pattern(Extent& at, OpenList list) {
  const List<PatId> all = tuple_elements(list);
  const PatId first = program_[all].front();
  const bool is_tuple = all.size != 1 || std::holds_alternative<RestPat>(program_[first].kind);
  return is_tuple ? pat(at, TuplePat{all}) : first;
}

List<PatId> Builder::pattern_elements(OpenList list, bool may_bind_rest) {
  const auto is_rest = [&](PatId id) {
    return id && std::holds_alternative<RestPat>(program_[id].kind);
  };
  bool has_rest = false;
  for (const PatId id : elements<PatId>(list)) {
    Pat& element = program_.pats[id];
    const auto* binding = std::get_if<BindingPat>(&element.kind);
    const bool binds_rest = binding != nullptr && is_rest(binding->pattern);
    if (!binds_rest && !is_rest(id)) continue;
    if (has_rest || (binds_rest && !may_bind_rest)) {
      errors_.syntax(element.span, has_rest ? "a pattern can have only one `..`"
                                            : "only in an array pattern can `..` be given a name");
      element.kind = Error{};
    }
    has_rest = true;
  }
  return close<PatId>(list);
}

List<PatId> Builder::tuple_elements(OpenList list) { return pattern_elements(list, false); }
List<PatId> Builder::array_elements(OpenList list) { return pattern_elements(list, true); }

// ---- Statements ----

OpenList Builder::expr_statement(OpenList statements, Span span, List<Attr> attrs, ExprId expr,
                                 bool has_semicolon) {
  if (Head* head = attrs.empty() ? nullptr : head_of(expr)) {
    head->attrs = program_.join(std::exchange(attrs, {}), head->attrs);
  }
  return append(statements, Stmt{span, attrs, ExprStmt{expr, has_semicolon}});
}

void Builder::end_statement(OpenList statements, Span semicolon) {
  if (statements.size == 0) return;
  Stmt& last = elements<Stmt>(statements).back();
  auto* statement = std::get_if<ExprStmt>(&last.kind);
  if (statement == nullptr || statement->has_semicolon) return;
  statement->has_semicolon = true;
  last.span.end = semicolon.end;
}

OpenList Builder::broken_let(OpenList statements, Extent& at, List<Attr> attrs, PatId pattern,
                             TypeId type) {
  last_gap_ = at.span.begin;
  return append(statements, Stmt{at, attrs, Let{pattern, type, expr(at, Error{})}});
}

OpenList Builder::broken_statement(OpenList statements, Start start, Extent& at) {
  last_gap_ = at.span.begin;
  if (name_of_item(tokens_, tokens_.index_at(at.span.begin))) {
    return append(statements, Stmt{at, {}, ItemStmt{broken_item(start, at)}});
  }
  // Without a semicolon it is the block's value if it comes last, which it may have been.
  return append(statements, Stmt{at, {}, ExprStmt{expr(at, Error{}), false}});
}

ExprId Builder::block(Extent& at, List<Attr> inner, OpenList statements) {
  ExprId tail;
  if (statements.size != 0) {
    const Stmt& last = elements<Stmt>(statements).back();
    const auto* statement = std::get_if<ExprStmt>(&last.kind);
    if (statement != nullptr && !statement->has_semicolon) {
      tail = with_attributes(at, last.attrs, statement->expr);
      --statements.size;
    }
  }
  const HeadId head = inner.empty() ? HeadId() : program_.heads.add({inner});
  const bool has_items = std::ranges::any_of(elements<Stmt>(statements), [](const Stmt& statement) {
    return std::holds_alternative<ItemStmt>(statement.kind);
  });
  const ExprId id = expr(at, Block{head, close<Stmt>(statements), tail});
  if (has_items) program_.blocks_with_items.push_back(id);
  return id;
}

}  // namespace gpuc::syntax
