// The builder's items.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/syntax/builder.h"
#include "frontend/syntax/skip.h"

namespace gpuc::syntax {

using namespace ast;

namespace {

/// `use a::b::{c, d}` stores `a::b` twice, so a long prefix could take memory without bound.
constexpr size_t kMostImportedNames = 1'000'000;

bool binds_self(const Pat& pattern) {
  const auto* binding = std::get_if<BindingPat>(&pattern.kind);
  return binding != nullptr && binding->name.symbol == sym::kSelfValue;
}

}  // namespace

ItemId Builder::item(Extent& at, Name name, const decltype(Item::kind)& kind) {
  ++at.depth;
  return program_.items.add({.span = at, .name = name, .kind = kind});
}

ItemId Builder::with_visibility(Span whole, Visibility visibility, ItemId item) {
  program_.items[item].span = whole;
  program_.items[item].visibility = visibility;
  return item;
}

Span Builder::doc_before(Span span) const {
  return tokens_.outer_docs.empty() ? Span{} : tokens_.doc_before(tokens_.index_at(span.begin));
}

ItemId Builder::finish_item(Start start, ItemId item) {
  Item& node = program_.items[item];
  node.doc = doc_before(node.span);
  node.attrs = program_.join(start.attrs, node.attrs);
  node.exprs = {start.first_expr, program_.exprs.size()};
  node.pats = {start.first_pat, program_.pats.size()};
  if (std::holds_alternative<Function>(node.kind) || std::holds_alternative<Const>(node.kind)) {
    node.has_gaps = last_gap_ >= node.span.begin;
  }
  return item;
}

ItemId Builder::broken_item(Start start, Extent& at) {
  const uint32_t first = tokens_.index_at(at.span.begin);
  Name name = name_of_item(tokens_, first);
  if (!name) {
    const SkippedItem& skipped = program_.skipped_items.emplace_back(survey_item(tokens_, at.span));
    // These declare no name, and so leave no gap among the names.
    if (skipped.defined_macro || starts_impl(tokens_, first)) name = {sym::kUnderscore, at.span};
  }
  return finish_item(start, with_visibility(at, Visibility::Public, item(at, name, Error{})));
}

ExprId Builder::missing(Extent& semicolon, std::string_view message) {
  if (tokens_.file.is_library()) return {};
  missing_[semicolon.span.begin] = message;
  return expr(semicolon, Error{});
}

TypeId Builder::missing_type(Extent& semicolon) {
  if (tokens_.file.is_library()) return {};
  missing_[semicolon.span.begin] = "a type alias needs `=` and a type";
  return type(semicolon, Error{});
}

ItemId Builder::generic(List<GenericParam> generics, List<Requirement> requirements, ItemId item) {
  program_.items[item].generics = generics;
  program_.items[item].requirements = requirements;
  return item;
}

// ---- Functions and types ----

ItemId Builder::function(Extent& at, Name name, Params params, Function function) {
  if (params.broken) return item(at, name, Error{});
  function.params = params.list;
  for (const Param& param : program_[params.list]) {
    if (!binds_self(program_[param.pattern])) continue;
    if (&param != &program_[params.list].front()) {
      errors_.syntax(param.span, "`self` must be the first parameter");
      return item(at, name, Error{});
    }
    function.has_self = true;
  }
  const ItemId id = item(at, name, function);
  // The inner attributes of the body are the function's.
  auto* body = function.body ? std::get_if<Block>(&program_.exprs[function.body].kind) : nullptr;
  if (body != nullptr) program_.items[id].attrs = program_[std::exchange(body->head, {})].attrs;
  return id;
}

bool Builder::needs_no_type(PatId pattern) {
  const auto* reference = std::get_if<RefPat>(&program_[pattern].kind);
  if (binds_self(program_[reference != nullptr ? reference->pointee : pattern])) return true;
  errors_.syntax(program_[pattern].span, "expected `:` and a type after this parameter")
      .help("a parameter is written `name: Type`");
  return false;
}

Param Builder::self_param(Span span, List<Attr> attrs, PatId pattern) {
  Extent at{span};
  const auto* reference = std::get_if<RefPat>(&program_[pattern].kind);
  const PatId binding = reference != nullptr ? reference->pointee : pattern;
  const Segment self_type{{sym::kSelfType, program_[binding].span}};
  const TypeId self = type(at, Path{program_.pool<Segment>().add({self_type})});
  return {span, attrs, binding,
          reference != nullptr ? type(at, RefType{self, reference->is_mut}) : self};
}

OpenList Builder::field(OpenList fields, Span span, List<Attr> attrs, Visibility visibility,
                        Name name, TypeId type) {
  if (!name) name = {program_.symbols.intern(std::to_string(fields.size)), program_[type].span};
  return append(fields, FieldDecl{name, span, doc_before(span), attrs, visibility, type});
}

ItemId Builder::structure(Extent& at, Name name, OpenList fields, StructForm form) {
  return item(at, name, Struct{close<FieldDecl>(fields), form});
}

// ---- Items that hold items ----

ItemId Builder::container(ItemId item, List<Attr> inner, List<ItemId> items) {
  Item& node = program_.items[item];
  node.attrs = inner;
  node.has_gaps = std::ranges::any_of(program_[items], [&](ItemId id) {
    return std::holds_alternative<Error>(program_[id].kind) && !program_[id].name;
  });
  return item;
}

List<ItemId> Builder::members(OpenList items, std::string_view holder) {
  for (const ItemId id : elements<ItemId>(items)) {
    Item& member = program_.items[id];
    if (!std::holds_alternative<Function>(member.kind) &&
        !std::holds_alternative<Const>(member.kind) &&
        !std::holds_alternative<TypeAlias>(member.kind) &&
        !std::holds_alternative<Error>(member.kind)) {
      errors_.syntax(member.name ? member.name.span : member.span,
                     fmt::format("{} holds only functions, constants and types", holder));
      member.kind = Error{};
    }
  }
  return close<ItemId>(items);
}

ItemId Builder::trait(Extent& at, Name name, Trait trait, List<Attr> inner, OpenList items) {
  for (const ItemId id : elements<ItemId>(items)) {
    Item& member = program_.items[id];
    member.visibility = Visibility::Public;
    if (missing_.erase(member.span.end - 1) == 0) continue;
    if (auto* function = std::get_if<Function>(&member.kind)) function->body = {};
    if (auto* constant = std::get_if<Const>(&member.kind)) constant->value = {};
    if (auto* alias = std::get_if<TypeAlias>(&member.kind)) alias->type = {};
  }
  trait.items = members(items, "a trait");
  return container(item(at, name, trait), inner, trait.items);
}

ItemId Builder::impl(Extent& at, Impl impl, List<Attr> inner, OpenList items) {
  impl.items = members(items, "an `impl`");
  return container(item(at, {}, impl), inner, impl.items);
}

ItemId Builder::module(Extent& at, Name name, List<Attr> inner, OpenList items) {
  const List<ItemId> members = close<ItemId>(items);
  return container(item(at, name, Module{members, at}), inner, members);
}

ItemId Builder::module_in_file(Extent& at, Name name) {
  return file_.modules_in_files.emplace_back(item(at, name, Module{{}, at}));
}

void Builder::finish_file(List<Attr> inner, OpenList items) {
  Extent at{whole_};
  file_.root = finish_item(file_start_, module(at, {}, inner, items));
  Item& root = program_.items[file_.root];
  root.has_gaps = root.has_gaps || errors_.is_silenced();
  root.doc = {};
  for (const Span doc : tokens_.inner_docs) {
    if (doc.begin < tokens_[0].span.begin) root.doc = (root.doc ? root.doc : doc).to(doc);
  }
}

ParsedFile Builder::result() && {
  for (const auto& [at, message] : missing_) errors_.syntax({at, at + 1}, std::string(message));
  if (!file_.root) {
    file_.modules_in_files.clear();
    finish_file({}, open<ItemId>());
  }
  return std::move(file_);
}

// ---- Imports ----

void Builder::start_use() {
  prefix_.clear();
  imports_.clear();
}

void Builder::add_import(std::span<const Name> path, Name name, Span span, bool is_self) {
  imported_names_ += path.size();
  if (path.empty() || path.back().symbol == sym::kCrates) {
    errors_.syntax(span, is_self ? "`self` needs a path before it" : "`*` needs a path before it");
  } else if (imported_names_ > kMostImportedNames) {
    errors_.report(
        Code::limit_exceeded, span,
        fmt::format("too many imports: the limit for a file's paths together is {} names",
                    kMostImportedNames));
    errors_.silence();
  } else {
    imports_.push_back({program_.pool<Name>().add(path), name, is_self});
  }
}

void Builder::import(uint32_t names, Name alias) {
  std::span<const Name> path = prefix_;
  const Span span = path.back().span;
  const bool is_self = path.size() > 1 && path.back().symbol == sym::kSelfValue;
  if (is_self) path = path.first(path.size() - 1);
  add_import(path, alias ? alias : Name{path.back().symbol, span}, span, is_self);
  leave_prefix(names);
}

void Builder::import_all(uint32_t names, Span star) {
  add_import(prefix_, {}, star, false);
  leave_prefix(names);
}

ItemId Builder::finish_use(Extent& at) {
  return item(at, {}, Use{program_.pool<Import>().add(imports_)});
}

}  // namespace gpuc::syntax
