// Gives patterns their types and declares their variables, with Rust's default binding modes: a
// pattern that takes a value apart looks through references, and then binds by reference.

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

void BodyChecker::check_pattern(ast::PatId id, Ty type, ast::ExprId scrutinee) {
  pattern_ = {.first_local = checker_.locals.size(), .scrutinee = scrutinee};
  solve(tree_.span(id));
  check_subpattern(id, type, BindingMode::Move);
}

void BodyChecker::check_subpattern(ast::PatId id, Ty type, BindingMode mode) {
  pat_types_.at(id) = type;
  std::visit(Overloaded{
                 [&](const ast::Error&) { poison(); },
                 [](const ast::WildPat&) {},
                 [](const ast::RestPat&) {},
                 [&](const auto& node) { match_node(id, node, type, mode); },
             },
             tree_[id].kind);
}

Ty BodyChecker::peel(ast::PatId id, Ty type, BindingMode& mode) {
  force_variable(type, 0);
  uint16_t& layers = body_.pats.at(id).derefs;
  const Ty pointee = inference_.strip_references(type, layers);
  for (uint16_t i = 0; i < layers; ++i) {
    const Shape reference = inference_.shape(type);
    mode =
        reference.is_mutable && mode != BindingMode::Ref ? BindingMode::RefMut : BindingMode::Ref;
    type = reference.element;
  }
  return pointee;
}

bool BodyChecker::expect_in_pattern(ast::PatId id, Ty given, Ty pattern) {
  if (inference_.unify(given, pattern)) return true;
  report_pattern_type(id, given, inference_.describe(pattern));
  return false;
}

void BodyChecker::report_pattern_type(ast::PatId id, Ty given, std::string_view pattern) {
  error(Code::type_mismatch, tree_.span(id),
        fmt::format("expected {}, found a pattern for {}", inference_.describe(given), pattern))
      .label(pattern_.scrutinee ? tree_.span(pattern_.scrutinee) : Span(),
             "the value that is matched");
}

// ---- Variables ----

void BodyChecker::match_node(ast::PatId id, const ast::BindingPat& node, Ty type,
                             BindingMode mode) {
  const DefId item = names_.find_declared(environment_.scope, node.name, Namespace::Values);
  const DefKind kind = item ? names_[item].kind : DefKind::Function;
  if (kind == DefKind::Error) poison();
  if (kind != DefKind::Error && item && !is_function(item)) {
    if (!node.by_ref && !node.is_mut && !node.pattern) {
      const ConstId value = item_value(item, {}, node.name);
      if (value) body_.pats.at(id).meaning = value;
      expect_in_pattern(id, peel(id, type, mode),
                        value ? checker_.cx.constants[value].type : poison());
      return;
    }
    names_.report_wrong_kind("a new variable's name", node.name, item);
  }
  if (node.by_ref && node.is_mut) {
    if (mode == BindingMode::Ref || pattern_.is_behind_shared) {
      error(Code::not_mutable, tree_.span(id), "`ref mut` cannot borrow what is behind a `&`");
    } else if (mode == BindingMode::Move && !pattern_.is_behind_mutable && pattern_.scrutinee) {
      writes_.borrowed.push_back({pattern_.scrutinee, 0});
    }
  }
  BindingMode own = node.is_mut ? BindingMode::Move : mode;
  if (node.by_ref) own = node.is_mut ? BindingMode::RefMut : BindingMode::Ref;
  const bool by_reference = own != BindingMode::Move;
  declare_local(id, node.name,
                by_reference ? inference_.reference(type, own == BindingMode::RefMut) : type,
                node.is_mut && !node.by_ref, by_reference);
  if (node.pattern) check_subpattern(node.pattern, type, mode);
}

void BodyChecker::declare_local(ast::PatId id, ast::Name name, Ty type, bool is_mutable,
                                bool by_reference) {
  const uint32_t earlier = innermost_local(name.symbol);
  if (earlier != Checker::kNoLocal && earlier >= pattern_.first_local) {
    names_.report_duplicate(name, body_[checker_.locals[earlier].local].name.span);
  }
  LocalId local;
  if (const auto shared = pattern_.shared.find(name.symbol); shared != pattern_.shared.end()) {
    local = shared->second;
    const Ty first = local_types_[local];
    if (!inference_.unify(first, type) || body_[local].is_mutable != is_mutable) {
      error(Code::invalid_pattern, name.span,
            fmt::format("`{}` must be bound alike, and to one type, in each alternative",
                        tree_[name]))
          .here(fmt::format("here it is {}", inference_.describe(type)))
          .label(body_[local].name.span, fmt::format("here it is {}", inference_.describe(first)));
    }
  } else {
    local = body_.locals.add({.name = name,
                              .pattern = id,
                              .scope = {name.span.end, name.span.end},
                              .is_mutable = is_mutable,
                              .is_parameter = pattern_.is_parameter});
    local_types_.add(type);
  }
  push_local(name.symbol, local);
  body_.pats.at(id).meaning = meaning::Binding{local, by_reference};
}

void BodyChecker::match_node(ast::PatId, const ast::OrPat& node, Ty type, BindingMode mode) {
  const size_t start = checker_.locals.size();
  std::vector<LocalId> first;
  std::vector<LocalId> all;
  for (uint32_t i = 0; const ast::PatId alternative : tree_[node.alternatives]) {
    check_subpattern(alternative, type, mode);
    std::vector<LocalId> bound;
    for (const ScopedLocal& local : std::span(checker_.locals).subspan(start)) {
      bound.push_back(local.local);
      pattern_.shared.try_emplace(local.name, local.local);
    }
    pop_locals(start, 0);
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
  for (const LocalId local : all) push_local(body_[local].name.symbol, local);
}

// ---- Values ----

Ty BodyChecker::check_pattern_value(ast::ExprId value) {
  const Ty type = infer(value);
  if (const auto* local = std::get_if<LocalId>(&body_[value].meaning)) {
    error(Code::not_constant, tree_.span(value),
          fmt::format("`{}` is a variable, but a pattern needs a constant",
                      tree_[body_[*local].name]))
        .help("compare in a guard: `x if x < limit`");
    return ty::kError;
  }
  return type;
}

void BodyChecker::match_node(ast::PatId id, const ast::ValuePat& node, Ty type, BindingMode mode) {
  const Ty given = peel(id, type, mode);
  expect_in_pattern(id, given, check_pattern_value(node.value));
}

void BodyChecker::match_node(ast::PatId id, const ast::RangePat& node, Ty type, BindingMode mode) {
  const Ty given = peel(id, type, mode);
  for (const ast::ExprId end : {node.low, node.high}) {
    if (end && !expect_in_pattern(id, given, check_pattern_value(end))) return;
  }
  if (!inference_.narrow(given, sets::kNumbers)) {
    error(Code::invalid_pattern, tree_.span(id),
          fmt::format("a range pattern matches numbers, not {}", inference_.describe(given)));
  }
}

// ---- Taking values apart ----

void BodyChecker::match_node(ast::PatId id, const ast::RefPat& node, Ty type, BindingMode) {
  const Ty pointee = inference_.fresh();
  if (!expect_in_pattern(id, type, inference_.reference(pointee, node.is_mut))) {
    inference_.unify(pointee, ty::kError);
  }
  bool& is_behind = node.is_mut ? pattern_.is_behind_mutable : pattern_.is_behind_shared;
  const bool was_behind = std::exchange(is_behind, true);
  check_subpattern(node.pointee, pointee, BindingMode::Move);
  is_behind = was_behind;
}

Ty BodyChecker::fresh_tuple(uint32_t count) {
  scratch_types_.clear();
  while (scratch_types_.size() < count) scratch_types_.push_back(inference_.fresh());
  return inference_.tuple(scratch_types_);
}

void BodyChecker::match_node(ast::PatId id, const ast::TuplePat& node, Ty type, BindingMode mode) {
  type = peel_aggregate(id, type, mode,
                        has_rest(tree_, node.elements) ? Ty() : fresh_tuple(node.elements.size));
  if (!is_error(type) && inference_.shape(type).kind != TypeKind::Tuple) {
    report_pattern_type(id, std::exchange(type, ty::kError), "a tuple");
  }
  match_elements(id, node.elements, type, mode);
}

void BodyChecker::match_node(ast::PatId id, const ast::ArrayPat& node, Ty type, BindingMode mode) {
  type = peel_aggregate(id, type, mode,
                        has_rest(tree_, node.elements)
                            ? Ty()
                            : inference_.array(inference_.fresh(), node.elements.size));
  const auto kind = inference_.shape(type).kind;
  if (kind == TypeKind::Slice) {
    error(Code::unsupported, tree_.span(id), "patterns for slices are not supported");
    type = ty::kError;
  } else if (kind != TypeKind::Error && kind != TypeKind::Array) {
    report_pattern_type(id, std::exchange(type, ty::kError), "an array");
  }
  match_elements(id, node.elements, type, mode);
}

/// As `peel`, but a value of unknown type, such as `v.into()`, takes the pattern's own, if it has
/// one.
Ty BodyChecker::peel_aggregate(ast::PatId id, Ty type, BindingMode& mode, Ty own) {
  if (own && inference_.is_variable(type) && inference_.unify(type, own)) solve(tree_.span(id));
  return peel(id, type, mode);
}

void BodyChecker::match_node(ast::PatId id, const ast::TupleStructPat& node, Ty type,
                             BindingMode mode) {
  Ty named = read_record_type(node.type);
  if (!is_error(named) && !is_tuple_struct(named)) {
    error(Code::invalid_pattern, tree_.span(node.type),
          fmt::format("{} is not a tuple struct", inference_.describe(named)))
        .help("name its fields between `{` and `}`");
    named = ty::kError;
  }
  expect_in_pattern(id, peel_aggregate(id, type, mode, named), named);
  match_elements(id, node.elements, named, mode);
}

void BodyChecker::match_node(ast::PatId id, const ast::StructPat& node, Ty type, BindingMode mode) {
  const TypeId named = read_record_type(node.type);
  expect_in_pattern(id, peel_aggregate(id, type, mode, named), named);
  const Nodes<ast::FieldPat> fields = tree_[node.fields];
  const List<uint32_t> positions =
      place_fields(named, fields, node.has_rest, tree_.span(node.type));
  body_.pats.at(id).meaning = meaning::Fields{positions};
  for (uint32_t i = 0; const ast::FieldPat field : fields) {
    check_subpattern(field.pattern, placed_type(named, positions, i++, field.name), mode);
  }
}

void BodyChecker::match_elements(ast::PatId id, List<ast::PatId> elements, Ty type,
                                 BindingMode mode) {
  const bool skips = has_rest(tree_, elements);
  const uint32_t written = elements.size - (skips ? 1 : 0);
  const bool fits = check_arity(tree_.span(id), type, written, skips);
  for (uint32_t index = 0; const ast::PatId element : tree_[elements]) {
    if (!is_rest(tree_, element)) {
      const bool exists = fits && index < member_count(type);
      check_subpattern(element, exists ? member_type(type, index++, tree_.span(id)) : poison(),
                       mode);
      continue;
    }
    if (fits) index += member_count(type) - written;
    if (tree_.is<ast::BindingPat>(element)) {
      error(Code::unsupported, tree_.span(element),
            "binding the rest of an array is not supported");
      check_subpattern(element, ty::kError, mode);
    }
  }
}

bool BodyChecker::check_arity(Span span, Ty type, uint32_t written, bool has_rest) {
  if (is_error(type) || checker_.has_gaps(type.id())) return false;
  const uint32_t count = member_count(type);
  if (has_rest ? written <= count : written == count) return true;
  error(Code::invalid_pattern, span,
        fmt::format("this has {} element{}, but {} has {}", written, written == 1 ? "" : "s",
                    inference_.describe(type), count));
  return false;
}

}  // namespace gpuc::sema
