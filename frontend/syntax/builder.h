// The actions of the grammar: each makes a node of the tree from the parts of a rule.
#pragma once

#include <map>
#include <vector>

#include "frontend/base/limits.h"
#include "frontend/syntax/ast.h"
#include "frontend/syntax/syntax_errors.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {

struct ParsedFile {
  ast::ItemId root;
  /// Each `mod name;`, in order of id.
  std::vector<ast::ItemId> modules_in_files;
};

class Builder {
 public:
  Builder(const Tokens& tokens, Span whole, ast::Program& program, FileErrors& errors);

  /// After the parser, even one that gave up.
  ParsedFile result() &&;

  // ---- Lists ----
  // Lists nest, so the elements of an open one wait on a stack, and move to the program's pool side
  // by side when it closes. Whatever lies above a list on its stack was dropped after an error.

  template <class T>
  OpenList open() {
    return {static_cast<uint32_t>(stack<T>().size()), 0};
  }
  template <class T>
  OpenList append(OpenList list, const T& element) {
    if (stack<T>().size() != list.first + list.size) stack<T>().resize(list.first + list.size);
    push(stack<T>(), element);
    return {list.first, list.size + 1};
  }
  template <class T>
  OpenList list_of(const T& element) {
    return append(open<T>(), element);
  }
  template <class T>
  List<T> close(OpenList list) {
    const List<T> closed = program_.pool<T>().add(elements<T>(list));
    stack<T>().resize(list.first);
    return closed;
  }

  // ---- Expressions, patterns and types (builder.cpp) ----

  template <class Kind>
  ast::ExprId expr(Extent& at, Kind kind) {
    const bool fits = deepen(at);
    const ast::ExprId id(program_.exprs.size());
    ast::Expr& added = program_.exprs.add_blank();
    added.span = at;
    if (fits) added.kind.emplace<Kind>(kind);
    return id;
  }
  template <class Kind>
  ast::PatId pat(Extent& at, const Kind& kind) {
    return program_.pats.add(deepen(at) ? ast::Pat{at, kind} : ast::Pat{at});
  }
  template <class Kind>
  ast::TypeId type(Extent& at, const Kind& kind) {
    return program_.types.add(deepen(at) ? ast::Type{at, kind} : ast::Type{at});
  }

  ast::ExprId number(Extent& at);
  /// The `0` of `pair.0`, and of `Pair { 0: x }`.
  uint32_t index(Span digits);
  ast::Name index_name(Span digits);
  ast::Path lone_path(ast::Name name) { return {program_.pool<ast::Segment>().add({{name}})}; }
  /// The start of a path such as `::core::f32`.
  OpenList in_crates(Span colons, ast::Name crate) {
    return append(list_of(ast::Segment{{sym::kCrates, colons}}), ast::Segment{crate});
  }
  ast::ExprId variable(Extent& at, ast::Name name) { return expr(at, lone_path(name)); }
  /// `(x)` is `x`, and `(x, y)` a tuple. The same goes for patterns and types.
  ast::ExprId parenthesized(Extent& at, OpenList list);
  ast::ExprId repeat(Extent& at, OpenList values, Span semicolon, ast::ExprId count);
  ast::ExprId method_call(Extent& at, ast::ExprId receiver, ast::Segment method,
                          OpenList arguments);
  /// A call, index or field was made from its suffix alone; this stretches it over its operand.
  ast::ExprId with_suffix(Extent& at, ast::ExprId operand, ast::ExprId whole);
  ast::ClosureId closure_head(OpenList params, bool is_move) {
    return program_.closures.add({close<ast::Param>(params), {}, program_.exprs.size(), is_move});
  }
  ast::ExprId closure(Extent& at, ast::ClosureId head, ast::TypeId result, ast::ExprId body) {
    program_.closures[head].result = result;
    return expr(at, ast::Closure{head, body});
  }
  ast::ExprId with_label(ast::Name label, ast::ExprId labelable);
  ast::ExprId with_attributes(Extent& at, List<ast::Attr> attrs, ast::ExprId expr);
  OpenList arm(OpenList arms, Span span, List<ast::Attr> attrs, ast::PatId pattern,
               ast::ExprId guard, ast::ExprId value);
  OpenList broken_arm(OpenList arms, Extent& at);

  void give_arguments(OpenList segments, Span span, List<ast::GenericArg> arguments);
  /// `Fn(A, B) -> R` is spelled out as `Fn<(A, B), Output = R>`. The result is optional.
  ast::TypeId callable_bound(Extent& at, OpenList segments, OpenList params, ast::TypeId result);
  ast::TypeId parenthesized_type(Extent& at, OpenList list);
  ast::TypeId associated(Span span, const ast::AssociatedArgument& argument) {
    return program_.types.add({span, argument});
  }
  /// These stand for a value and a type that the language leaves out.
  ast::ExprId refused(Extent& at, Feature feature);
  ast::TypeId refused_type(Extent& at, Feature feature);
  ast::TypeId macro_type(Extent& at, OpenList segments, Span arguments);

  ast::PatId path_pattern(Extent& at, ast::Path path);
  /// `binding @ pattern`.
  ast::PatId bind(Extent& at, ast::PatId binding, ast::PatId pattern);
  ast::Name name_bound_by(ast::PatId binding) const;
  ast::PatId parenthesized_pattern(Extent& at, OpenList list);
  List<ast::PatId> tuple_elements(OpenList list);
  List<ast::PatId> array_elements(OpenList list);

  // ---- Built-in macros, which are written out at once (macros.cpp) ----

  ast::ExprId string(Extent& at);
  /// The value that `ray_query!` gives its variable.
  ast::ExprId ray_query(Extent& at);
  /// `guard` is optional.
  ast::ExprId matches(Extent& at, ast::ExprId value, ast::PatId pattern, ast::ExprId guard);
  ast::ExprId panicking(Extent& at, Panicking macro, OpenList arguments);
  /// `ending` is put after the format.
  ast::ExprId print(Extent& at, OpenList arguments, std::string_view ending);

  // ---- Statements (builder.cpp) ----

  OpenList expr_statement(OpenList statements, Span span, List<ast::Attr> attrs, ast::ExprId expr,
                          bool has_semicolon);
  /// A `;` on its own, which may belong to the block before it.
  void end_statement(OpenList statements, Span semicolon);
  OpenList broken_let(OpenList statements, Extent& at, List<ast::Attr> attrs, ast::PatId pattern,
                      ast::TypeId type);
  OpenList broken_statement(OpenList statements, Start start, Extent& at);
  ast::ExprId block(Extent& at, List<ast::Attr> inner, OpenList statements);

  // ---- Items (builder_items.cpp) ----

  Start start(List<ast::Attr> attrs) const {
    return {attrs, program_.exprs.size(), program_.pats.size()};
  }
  ast::ItemId item(Extent& at, ast::Name name, const decltype(ast::Item::kind)& kind);
  ast::ItemId with_visibility(Span whole, ast::Visibility visibility, ast::ItemId item);
  ast::ItemId finish_item(Start start, ast::ItemId item);
  ast::ItemId broken_item(Start start, Extent& at);
  Span doc_before(Span span) const;
  /// These stand for a body, value or type that only a trait or the standard library may leave out.
  ast::ExprId missing(Extent& semicolon, std::string_view message);
  ast::TypeId missing_type(Extent& semicolon);
  ast::ItemId generic(List<ast::GenericParam> generics, List<ast::Requirement> requirements,
                      ast::ItemId item);

  ast::ItemId function(Extent& at, ast::Name name, Params params, ast::Function function);
  /// Only `self`, `&self` and their kin may be a parameter without a type. Reports any other.
  bool needs_no_type(ast::PatId pattern);
  ast::Param self_param(Span span, List<ast::Attr> attrs, ast::PatId pattern);
  OpenList field(OpenList fields, Span span, List<ast::Attr> attrs, ast::Visibility visibility,
                 ast::Name name, ast::TypeId type);
  ast::ItemId structure(Extent& at, ast::Name name, OpenList fields, ast::StructForm form);
  ast::ItemId trait(Extent& at, ast::Name name, ast::Trait trait, List<ast::Attr> inner,
                    OpenList items);
  ast::ItemId impl(Extent& at, ast::Impl impl, List<ast::Attr> inner, OpenList items);
  ast::ItemId module(Extent& at, ast::Name name, List<ast::Attr> inner, OpenList items);
  ast::ItemId module_in_file(Extent& at, ast::Name name);
  void finish_file(List<ast::Attr> inner, OpenList items);

  // A `use` tree is flattened as it is read, under a prefix that grows and shrinks. `names` is how
  // many of the prefix's names the branch that ends has added.
  void start_use();
  void enter_prefix(ast::Name name) { prefix_.push_back(name); }
  void leave_prefix(uint32_t names) { prefix_.resize(prefix_.size() - names); }
  void import(uint32_t names, ast::Name alias = {});
  void import_all(uint32_t names, Span star);
  ast::ItemId finish_use(Extent& at);

 private:
  template <class T>
  std::vector<T>& stack() {
    return stacks_;
  }
  template <class T>
  std::span<T> elements(OpenList list) {
    return std::span(stack<T>()).subspan(list.first, list.size);
  }
  /// Removes a list of one element.
  template <class T>
  T take_only(OpenList list) {
    const T only = stack<T>()[list.first];
    stack<T>().resize(list.first);
    return only;
  }

  /// Counts one more level, and gives false if that is too many.
  bool deepen(Extent& at) { return ++at.depth <= limits::kChain || refuse_depth(at); }
  bool refuse_depth(Extent& at);

  ast::ExprId assert_equal(Extent& at, bool is_equal, std::span<const ast::ExprId> arguments);
  /// `if !condition { failure }`, as a statement.
  ast::ExprId unless(Extent& at, ast::ExprId condition, ast::ExprId failure);
  ast::ExprId run_if(Extent& at, ast::ExprId condition, ast::ExprId statement);

  /// Null unless it is a loop or a block.
  ast::Head* head_of(ast::ExprId expr);
  List<ast::PatId> pattern_elements(OpenList list, bool may_bind_rest);
  ast::ItemId container(ast::ItemId item, List<ast::Attr> inner, List<ast::ItemId> items);
  List<ast::ItemId> members(OpenList items, std::string_view holder);
  void add_import(std::span<const ast::Name> path, ast::Name name, Span span, bool is_self);

  template <class... T>
  struct Stacks : std::vector<T>... {};
  Stacks<ast::ExprId, ast::PatId, ast::TypeId, ast::ItemId, ast::Name, ast::GenericArg,
         ast::Segment, ast::FieldPat, ast::Stmt, ast::FieldInit, ast::Branch, ast::Arm,
         ast::GenericParam, ast::Requirement, ast::Param, ast::FieldDecl, ast::Variant>
      stacks_;

  const Tokens& tokens_;
  Span whole_;
  ast::Program& program_;
  FileErrors& errors_;
  Start file_start_;
  ParsedFile file_;
  /// Where the last statement or arm that was skipped starts.
  uint32_t last_gap_ = 0;

  /// What has been left out before each of these semicolons. It is an error unless a trait turns
  /// out to be around it.
  std::map<uint32_t, std::string_view> missing_;

  std::vector<ast::Name> prefix_;
  std::vector<ast::Import> imports_;
  size_t imported_names_ = 0;
};

}  // namespace gpuc::syntax
