#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Records::declared_form(TypeId type) {
  if (types_.kind(type) != TypeKind::Struct) return type;
  const Span name = types_.struct_info(type).span;
  const TypeId declared =
      types_.arguments(type).empty() ? type : items_.type_of(items_.definition(type), name);
  if (!checker_.validity.validate(declared, name)) poison();
  return declared;
}

bool Records::is_tuple_struct(TypeId type) {
  type = inference_.shallow(type);
  return types_.kind(type) == TypeKind::Struct &&
         tree_.get<ast::Struct>(names_[items_.definition(type)].item).form ==
             ast::StructForm::Tuple;
}

uint32_t Records::member_count(TypeId type) {
  return types_.member_count(declared_form(inference_.resolve(type)));
}

TypeId Records::member_type(TypeId type, uint32_t index, Span use) {
  type = inference_.shallow(type);
  return types_.kind(type) == TypeKind::Struct ? field_type(type, index, use)
                                               : types_.member(type, index);
}

bool Records::is_visible(TypeId type, uint32_t index) {
  if (types_.kind(type) != TypeKind::Struct) return true;
  const Def& def = names_[items_.definition(type)];
  const ast::Visibility written =
      checker_.program[tree_.get<ast::Struct>(def.item).fields][index].visibility;
  return names_.can_see(names_.visibility(written, def.scope), walk_.environment.scope);
}

TypeId Records::field_type(TypeId type, uint32_t index, Span use) {
  TypeId member = types_.member(declared_form(type), index);
  if (types_.kind(type) != TypeKind::Struct) return member;
  member = walk_.obligations.instantiate(member, types_.arguments(type), use);
  const Def& def = names_[items_.definition(type)];
  const ast::FieldDecl field = tree_[tree_.get<ast::Struct>(def.item).fields][index];
  const Span declared = field.name.span ? field.name.span : field.span;
  if (!is_visible(type, index)) names_.report_private("field", {field.name.symbol, use}, declared);
  if (checker_.options.record_names && use.end - use.begin <= tree_[field.name].size() + 1) {
    names_.record({use, declared, def.item, inference_.known(member)});
  }
  return member;
}

// ---- Literals ----

TypeId Records::infer_node(ast::ExprId id, const ast::StructLit& node, TypeId) {
  const TypeId type = read_record_type(node.type);
  const List<uint32_t> positions = place_literal(id, node, type);
  for (uint32_t i = 0; const ast::FieldInit field : tree_[node.fields]) {
    check(field.value, placed_type(type, positions, i++, field.name));
  }
  if (node.base) {
    check(node.base, type);
    for (uint32_t i = 0; i < member_count(type); ++i) field_type(type, i, tree_.span(node.base));
  }
  return type;
}

TypeId Records::read_record_type(ast::TypeId written) {
  const TypeId type = inference_.shallow(read_type(written, TypeReader::Omitted::Inferred));
  const auto kind = inference_.shape(type).kind;
  if (kind == TypeKind::Struct || kind == TypeKind::Vector || kind == TypeKind::Matrix) {
    if (const DefId id = items_.definition(type)) {
      walk_.obligations.require_bounds(id, types_.arguments(type), tree_.span(written));
    }
    return type;
  }
  if (kind != TypeKind::Error) {
    error(Code::wrong_kind_of_name, tree_.span(written),
          fmt::format("expected a struct, found {}", inference_.describe(type)));
  }
  return poison();
}

List<uint32_t> Records::place_literal(ast::ExprId id, const ast::StructLit& node, TypeId type) {
  const List<uint32_t> positions =
      place_fields(type, tree_[node.fields], static_cast<bool>(node.base), tree_.span(node.type));
  set_meaning(id, meaning::Fields{positions});
  return positions;
}

TypeId Records::placed_type(TypeId type, List<uint32_t> positions, uint32_t index, ast::Name name) {
  const uint32_t position = body_.positions[positions][index];
  return position == kNoField ? poison() : field_type(type, position, name.span);
}

List<uint32_t> Records::place_names(TypeId type, std::span<const ast::Name> written, bool has_rest,
                                    Span span) {
  std::vector<uint32_t> positions;
  std::vector<Span> given(member_count(type));
  bool is_whole = type != ty::kError && !checker_.validity.has_gaps(type);
  for (const ast::Name name : written) {
    const auto position =
        type == ty::kError ? std::nullopt : checker_.validity.find_field(type, name.symbol);
    positions.push_back(position.value_or(kNoField));
    if (!position) {
      if (type != ty::kError) report_unknown_field(type, name);
      is_whole = false;
    } else if (const Span first = std::exchange(given[*position], name.span)) {
      error(Code::duplicate_field, name.span, fmt::format("field `{}` is given twice", tree_[name]))
          .label(first, "first given here");
    }
  }
  constexpr uint32_t kMostListed = 5;
  std::string missing;
  uint32_t count = 0;
  for (uint32_t i = 0; is_whole && !has_rest && i < given.size(); ++i) {
    if (given[i] || ++count > kMostListed) continue;
    missing +=
        fmt::format("{}`{}`", count == 1 ? "" : ", ", types_.member_name(declared_form(type), i));
  }
  if (count != 0) {
    error(Code::missing_field, span,
          fmt::format("this `{}` lacks the field{} {}{}", inference_.name(type),
                      count == 1 ? "" : "s", missing,
                      count > kMostListed ? fmt::format(" and {} more", count - kMostListed) : ""));
  }
  return body_.positions.add(positions);
}

void Records::report_unknown_field(TypeId type, ast::Name name) {
  walk_.paths.record_members(type, name);
  if (checker_.validity.has_gaps(type)) return;
  if (types_.is_abstract(type) && walk_.solver.has_broken_assumption()) return;
  const TypeId id = declared_form(type);
  const std::string_view text = tree_[name];
  const auto kind = inference_.shape(type).kind;
  std::vector<std::string> fields;
  if (kind == TypeKind::Struct || kind == TypeKind::Vector || kind == TypeKind::Matrix) {
    for (uint32_t i = 0; names_.suggests() && i < types_.member_count(id); ++i) {
      fields.push_back(types_.member_name(id, i));
    }
  }
  Suggester suggester(text);
  for (const std::string& field : fields) suggester.consider(field);
  const bool is_method =
      walk_.lookup.method(type, name.symbol, Reach::Library) || walk_.calls.swizzle_of(type, text);

  Diagnostic& unknown = error(Code::unknown_field, name.span,
                              fmt::format("{} has no field `{}`", inference_.describe(type), text));
  constexpr size_t kMostListed = 8;
  if (is_method) {
    unknown.help(fmt::format("it is a method: call it, as in `.{}()`", text))
        .fix("call the method", {name.span.end, name.span.end}, "()");
  } else if (!suggester.best().empty() && text.size() > 1) {
    suggest(unknown, suggester, name.span);
  } else if (!fields.empty() && fields.size() <= kMostListed) {
    std::string list;
    for (const std::string& field : fields)
      list += fmt::format("{}`{}`", list.empty() ? "" : ", ", field);
    unknown.note("its fields are " + list);
  }
}

}  // namespace gpuc::sema
