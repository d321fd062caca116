#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

bool is_rest(const Tree& tree, ast::PatId id) {
  const auto binding = tree.as<ast::BindingPat>(id);
  return tree.is<ast::RestPat>(binding && binding->pattern ? binding->pattern : id);
}

bool has_rest(const Tree& tree, List<ast::PatId> elements) {
  for (const ast::PatId element : tree[elements]) {
    if (is_rest(tree, element)) return true;
  }
  return false;
}

}  // namespace

void Patterns::check_pattern(ast::PatId id, TypeId type, ast::ExprId scrutinee) {
  pattern_ = {.first_local = walk_.locals.mark(), .scrutinee = scrutinee};
  solve();
  check_subpattern(id, type, BindingMode::Move);
}

void Patterns::check_parameters(List<ast::Param> written, std::span<const TypeId> types) {
  pattern_ = {.first_local = walk_.locals.mark(), .is_parameter = true};
  for (uint32_t i = 0; const ast::Param parameter : tree_[written]) {
    check_subpattern(parameter.pattern, types[i++], BindingMode::Move);
  }
}

void Patterns::check_subpattern(ast::PatId id, TypeId type, BindingMode mode) {
  body_.pats.at(id).type = type;
  std::visit(Overloaded{
                 [&](const ast::Error&) { poison(); },
                 [](const ast::WildPat&) {},
                 [](const ast::RestPat&) {},
                 [&](const auto& node) { match_node(id, node, type, mode); },
             },
             tree_[id].kind);
}

TypeId Patterns::peel(ast::PatId id, TypeId type, BindingMode& mode) {
  if (inference_.is_unknown(type)) walk_.agenda.force(type);
  uint16_t& layers = body_.pats.at(id).derefs;
  const TypeId pointee = inference_.strip_references(type, layers);
  for (uint16_t i = 0; i < layers; ++i) {
    const Type reference = inference_.shape(type);
    mode =
        reference.is_mutable && mode != BindingMode::Ref ? BindingMode::RefMut : BindingMode::Ref;
    type = reference.element;
  }
  return pointee;
}

bool Patterns::expect_in_pattern(ast::PatId id, TypeId given, TypeId pattern) {
  if (inference_.unify(given, pattern)) return true;
  report_pattern_type(id, given, inference_.describe(pattern));
  return false;
}

void Patterns::report_pattern_type(ast::PatId id, TypeId given, std::string_view pattern) {
  if (body_.has_error && (inference_.is_unknown(given) || inference_.resolve(given) == ty::kError))
    return;
  error(Code::type_mismatch, tree_.span(id),
        fmt::format("expected {}, found a pattern for {}", inference_.describe(given), pattern))
      .label(pattern_.scrutinee ? tree_.span(pattern_.scrutinee) : Span(),
             "the value that is matched");
}

// ---- Variables ----

/// Of the library's items, only the variants in its prelude keep a variable from having their name.
DefId Patterns::find_item(ast::Name name) {
  const ScopeId scope = walk_.environment.scope;
  const DefId declared = names_.find_declared(scope, name, Namespace::Values);
  const char first = tree_[name].front();
  const bool is_capital = first >= 'A' && first <= 'Z';
  if (declared && names_[declared].kind == DefKind::Error) {
    // What could not be read or imported is taken for a constant only if it is named like one.
    if (!is_capital) return {};
    names_.mention(name.span, names_[declared].name.span);
  }
  if (declared || !is_capital) return declared;
  const DefId other = names_.find(scope, name, Namespace::Values);
  return other && names_[other].kind == DefKind::Variant ? other : DefId();
}

void Patterns::match_node(ast::PatId id, const ast::BindingPat& node, TypeId type,
                          BindingMode mode) {
  const DefId item = find_item(node.name);
  const DefKind kind = item ? names_[item].kind : DefKind::Function;
  if (kind == DefKind::Error) poison();
  if (kind != DefKind::Error && item &&
      (kind == DefKind::Variant || !walk_.paths.is_function(item))) {
    if (!node.by_ref && !node.is_mut && !node.pattern) {
      PatMeaning meaning;
      const ValuePath path = walk_.paths.followed({.last = {node.name}, .item = item});
      const TypeId named = path.item ? walk_.paths.name_value(path, meaning) : poison();
      body_.pats.at(id).meaning = meaning;
      expect_in_pattern(id, peel(id, type, mode), named);
      return;
    }
    names_.report_wrong_kind("a new variable's name", node.name, item);
  }
  if (node.by_ref && node.is_mut) {
    if (mode == BindingMode::Ref || pattern_.is_behind_shared) {
      error(Code::not_mutable, tree_.span(id), "`ref mut` cannot borrow what is behind a `&`");
    } else if (mode == BindingMode::Move && !pattern_.is_behind_mutable && pattern_.scrutinee) {
      walk_.writes.borrowed.push_back({pattern_.scrutinee, 0});
      ++walk_.writes.by_patterns;
    }
  }
  BindingMode own = node.is_mut ? BindingMode::Move : mode;
  if (node.by_ref) own = node.is_mut ? BindingMode::RefMut : BindingMode::Ref;
  const bool by_reference = own != BindingMode::Move;
  declare_local(id, node.name,
                by_reference ? types_.reference(type, own == BindingMode::RefMut) : type,
                node.is_mut && !node.by_ref, by_reference);
  if (node.pattern) check_subpattern(node.pattern, type, mode);
}

void Patterns::declare_local(ast::PatId id, ast::Name name, TypeId type, bool is_mutable,
                             bool by_reference) {
  if (const ScopedLocal* earlier = walk_.locals.find(name.symbol, pattern_.first_local)) {
    names_.report_duplicate(name, body_[earlier->local].name.span);
  }
  LocalId local;
  if (const auto shared = pattern_.shared.find(name.symbol); shared != pattern_.shared.end()) {
    local = shared->second;
    const TypeId first = walk_.locals.type_of(local);
    if (!inference_.unify(first, type) || body_[local].is_mutable != is_mutable) {
      error(Code::invalid_pattern, name.span,
            fmt::format("`{}` must be bound alike, and to one type, in each alternative",
                        tree_[name]))
          .here(fmt::format("here it is {}", inference_.describe(type)))
          .label(body_[local].name.span, fmt::format("here it is {}", inference_.describe(first)));
    }
  } else {
    local = walk_.locals.declare({.name = name,
                                  .pattern = id,
                                  .scope = {name.span.end, name.span.end},
                                  .is_mutable = is_mutable,
                                  .is_parameter = pattern_.is_parameter},
                                 type);
  }
  walk_.locals.enter(name.symbol, local, walk_.environment.scope);
  body_.pats.at(id).meaning = meaning::Binding{local, by_reference};
}

void Patterns::match_node(ast::PatId, const ast::OrPat& node, TypeId type, BindingMode mode) {
  const size_t start = walk_.locals.mark();
  std::vector<LocalId> first;
  std::vector<LocalId> all;
  for (uint32_t i = 0; const ast::PatId alternative : tree_[node.alternatives]) {
    check_subpattern(alternative, type, mode);
    std::vector<LocalId> bound;
    for (const ScopedLocal& local : walk_.locals.since(start)) {
      bound.push_back(local.local);
      pattern_.shared.try_emplace(local.name, local.local);
    }
    walk_.locals.leave(start, 0);
    std::ranges::sort(bound);
    if (i++ == 0) all = first = bound;
    std::vector<LocalId> odd;
    std::ranges::set_symmetric_difference(first, bound, std::back_inserter(odd));
    if (odd.empty()) continue;
    const ast::Name name = body_[odd.front()].name;
    error(Code::invalid_pattern, name.span,
          fmt::format("`{}` is not bound in every alternative", tree_[name]));
    std::ranges::set_difference(bound, first, std::back_inserter(all));
  }
  for (const LocalId local : all)
    walk_.locals.enter(body_[local].name.symbol, local, walk_.environment.scope);
}

// ---- Values ----

TypeId Patterns::check_pattern_value(ast::ExprId value) {
  const TypeId type = infer(value);
  if (const auto* local = std::get_if<LocalId>(&body_[value].meaning)) {
    error(Code::not_constant, tree_.span(value),
          fmt::format("`{}` is a variable, but a pattern needs a constant",
                      tree_[body_[*local].name]))
        .help("compare in a guard: `x if x < limit`");
    return ty::kError;
  }
  return type;
}

void Patterns::match_node(ast::PatId id, const ast::ValuePat& node, TypeId type, BindingMode mode) {
  const TypeId given = peel(id, type, mode);
  expect_in_pattern(id, given, check_pattern_value(node.value));
}

void Patterns::match_node(ast::PatId id, const ast::RangePat& node, TypeId type, BindingMode mode) {
  const TypeId given = peel(id, type, mode);
  for (const ast::ExprId end : {node.low, node.high}) {
    if (end && !expect_in_pattern(id, given, check_pattern_value(end))) return;
  }
  if (!is_error(given) && !inference_.is_number(given)) {
    error(Code::invalid_pattern, tree_.span(id),
          fmt::format("a range pattern matches numbers, not {}", inference_.describe(given)));
  }
}

// ---- Taking values apart ----

void Patterns::match_node(ast::PatId id, const ast::RefPat& node, TypeId type, BindingMode) {
  const TypeId pointee = inference_.fresh();
  if (!expect_in_pattern(id, type, types_.reference(pointee, node.is_mut))) {
    inference_.unify(pointee, ty::kError);
  }
  bool& is_behind = node.is_mut ? pattern_.is_behind_mutable : pattern_.is_behind_shared;
  const bool was_behind = std::exchange(is_behind, true);
  check_subpattern(node.pointee, pointee, BindingMode::Move);
  is_behind = was_behind;
}

void Patterns::match_node(ast::PatId id, const ast::TuplePat& node, TypeId type, BindingMode mode) {
  type = peel_aggregate(id, type, mode,
                        has_rest(tree_, node.elements)
                            ? TypeId()
                            : walk_.expressions.fresh_tuple(node.elements.size));
  if (!is_error(type) && inference_.shape(type).kind != TypeKind::Tuple) {
    report_pattern_type(id, std::exchange(type, ty::kError), "a tuple");
  }
  match_elements(id, node.elements, type, mode);
}

void Patterns::match_node(ast::PatId id, const ast::ArrayPat& node, TypeId type, BindingMode mode) {
  type = peel_aggregate(id, type, mode,
                        has_rest(tree_, node.elements)
                            ? TypeId()
                            : types_.array(inference_.fresh(), node.elements.size));
  const auto kind = inference_.shape(type).kind;
  if (kind == TypeKind::Slice) {
    for (const ast::PatId element : tree_[node.elements]) {
      check_subpattern(element, is_rest(tree_, element) ? type : inference_.shape(type).element,
                       mode);
    }
    return;
  }
  if (kind != TypeKind::Error && kind != TypeKind::Array) {
    report_pattern_type(id, std::exchange(type, ty::kError), "an array");
  }
  match_elements(id, node.elements, type, mode);
}

/// As `peel`, but a value of unknown type, such as `v.into()`, takes the pattern's own, if it has
/// one.
TypeId Patterns::peel_aggregate(ast::PatId id, TypeId type, BindingMode& mode, TypeId own) {
  if (own && inference_.is_variable(type) && inference_.unify(type, own)) solve();
  return peel(id, type, mode);
}

void Patterns::match_node(ast::PatId id, const ast::TupleStructPat& node, TypeId type,
                          BindingMode mode) {
  Records& records = walk_.records;
  Record named = records.read_record(node.type, Namespace::Values);
  if (!is_error(named.type) && !records.is_tuple_struct(named)) {
    error(Code::invalid_pattern, tree_.span(node.type),
          fmt::format("{} is not a tuple {}", records.describe(named),
                      named.variant ? "variant" : "struct"))
        .help(records.member_count(named) == 0 ? "leave out the parentheses"
                                               : "name its fields between `{` and `}`");
    named = ty::kError;
  }
  if (named.variant) body_.pats.at(id).meaning = records.meaning_of<PatMeaning>(named, {});
  expect_in_pattern(id, peel_aggregate(id, type, mode, named.type), named.type);
  match_elements(id, node.elements, is_error(type) ? Record(ty::kError) : named, mode);
}

void Patterns::match_node(ast::PatId id, const ast::StructPat& node, TypeId type,
                          BindingMode mode) {
  const Record named = walk_.records.read_record(node.type, Namespace::Types);
  expect_in_pattern(id, peel_aggregate(id, type, mode, named.type), named.type);
  const Nodes<ast::FieldPat> fields = tree_[node.fields];
  const List<uint32_t> positions =
      walk_.records.place_fields(named, fields, node.has_rest, tree_.span(node.type));
  body_.pats.at(id).meaning = walk_.records.meaning_of<PatMeaning>(named, positions);
  for (uint32_t i = 0; const ast::FieldPat field : fields) {
    const TypeId member = walk_.records.placed_type(named, positions, i++, field.name);
    // A value of no known type may be a reference, which would make its fields references too.
    check_subpattern(field.pattern, is_error(type) ? ty::kError : member, mode);
  }
}

void Patterns::match_elements(ast::PatId id, List<ast::PatId> elements, Record record,
                              BindingMode mode) {
  const bool skips = has_rest(tree_, elements);
  const uint32_t written = elements.size - (skips ? 1 : 0);
  const bool fits = check_arity(tree_.span(id), record, written, skips);
  for (uint32_t index = 0; const ast::PatId element : tree_[elements]) {
    if (!is_rest(tree_, element)) {
      const bool exists = fits && index < walk_.records.member_count(record);
      check_subpattern(
          element, exists ? walk_.records.member_type(record, index++, tree_.span(id)) : poison(),
          mode);
      continue;
    }
    if (fits) index += walk_.records.member_count(record) - written;
    if (!tree_.is<ast::BindingPat>(element)) continue;
    const TypeId rest = fits ? types_.array(inference_.shape(record.type).element,
                                            walk_.records.member_count(record) - written)
                             : poison();
    check_subpattern(element, rest, mode);
    const auto* binding = std::get_if<meaning::Binding>(&body_[element].meaning);
    if (binding != nullptr && binding->by_reference &&
        inference_.shape(walk_.locals.type_of(binding->local)).is_mutable) {
      error(Code::unsupported, tree_.span(element),
            "borrowing the rest of an array mutably is not supported")
          .help("match a slice of it: `&mut array[..]`");
    }
  }
}

bool Patterns::check_arity(Span span, Record record, uint32_t written, bool has_rest) {
  TypeId& type = record.type;
  type = inference_.shallow(type);
  if (type == ty::kError || checker_.validity.has_gaps(type)) return false;
  if (types_.kind(type) == TypeKind::Array) {
    const TypeId length = types_.arguments(type)[1];
    if (!has_rest && inference_.is_unknown(length))
      inference_.unify(length, types_.value(ty::kUsize, written));
    type = inference_.resolve(type);
    if (type == ty::kError) return false;
    if (types_.is_abstract(types_.arguments(type)[1]) || types_.open_length(type)) {
      error(Code::invalid_pattern, span,
            "an array can be taken apart only if its length is a known number");
      return false;
    }
  }
  if (body_.has_error && inference_.resolve(type) == ty::kError) return false;
  const uint32_t count = walk_.records.member_count(record);
  if (has_rest ? written <= count : written == count) return true;
  error(Code::invalid_pattern, span,
        fmt::format("this has {} element{}, but {} has {}", written, written == 1 ? "" : "s",
                    walk_.records.describe(record), count));
  return false;
}

}  // namespace gpuc::sema
