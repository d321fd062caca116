#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Records::declared_form(TypeId type) {
  if (types_.kind(type) != TypeKind::Struct) return type;
  const Span name = names_[items_.definition(type)].name.span;
  const TypeId declared =
      types_.arguments(type).empty() ? type : items_.type_of(items_.definition(type), name);
  if (!checker_.validity.validate(declared, name)) poison();
  return declared;
}

bool Records::is_tuple_struct(Record record) {
  const TypeId type = inference_.shallow(record.type);
  if (!record.variant && (types_.kind(type) != TypeKind::Struct || types_.is_enum(type))) {
    return false;
  }
  const DefId id = record.variant ? record.variant : items_.definition(type);
  return items_.record(id).form == ast::StructForm::Tuple;
}

uint32_t Records::member_count(Record record) {
  if (record.variant) return items_.record(record.variant).fields.size;
  return types_.member_count(declared_form(inference_.shallow(record.type)));
}

TypeId Records::member_type(Record record, uint32_t index, Span use) {
  record.type = inference_.shallow(record.type);
  return types_.kind(record.type) == TypeKind::Struct ? field_type(record, index, use)
                                                      : types_.member(record.type, index);
}

std::string Records::describe(Record record) {
  if (!record.variant) return inference_.describe(record.type);
  const Def& def = names_[record.variant];
  return fmt::format("`{}::{}`", tree_[names_[def.parent].name], tree_[def.name]);
}

std::string Records::field_name(Record record, uint32_t index) {
  if (!record.variant) return types_.member_name(declared_form(record.type), index);
  return std::string(tree_[tree_[items_.record(record.variant).fields][index].name]);
}

ConstId Records::variant_constant(Record record) {
  const Span span = names_[record.variant].name.span;
  const auto number = checker_.validity.variant_value(record.variant, span);
  if (number && record.type != ty::kError)
    return checker_.cx.constants.scalar(record.type, *number);
  poison();
  return {};
}

bool Records::is_visible(TypeId type, uint32_t index) {
  if (types_.kind(type) != TypeKind::Struct || types_.is_enum(type)) return true;
  const Def& def = names_[items_.definition(type)];
  const ast::Visibility written =
      checker_.program[tree_.get<ast::Struct>(def.item).fields][index].visibility;
  return names_.can_see(names_.visibility(written, def.scope), walk_.environment.scope);
}

TypeId Records::field_type(Record record, uint32_t index, Span use) {
  const TypeId type = record.type;
  const TypeId general = declared_form(type);
  if (types_.kind(type) != TypeKind::Struct) return types_.member(general, index);
  uint32_t position = index;
  if (record.variant) {
    const std::vector<Payload>& payloads = types_.struct_info(general).payloads;
    if (payloads.empty()) return poison();
    position = payloads[names_[record.variant].index].slots[index].member;
  }
  const DefId id = record.variant ? record.variant : items_.definition(type);
  TypeId held = types_.member(general, position);
  if (types_.kind(held) == TypeKind::Reference && types_.is_opaque(items_.fields(id)[index])) {
    held = types_[held].element;
  }
  const TypeId member = walk_.obligations.instantiate(held, types_.arguments(type), use);
  const Def& def = names_[id];
  const ast::FieldDecl field = tree_[items_.record(id).fields][index];
  const Span declared = field.name.span ? field.name.span : field.span;
  if (!is_visible(type, index)) names_.report_private("field", {field.name.symbol, use}, declared);
  if (checker_.options.record_names && use.end - use.begin <= tree_[field.name].size() + 1) {
    names_.record({use, declared, def.item, inference_.known(member)});
  }
  return member;
}

// ---- Literals ----

TypeId Records::infer_node(ast::ExprId id, const ast::StructLit& node, TypeId hint) {
  const Record record = read_record(node.type, Namespace::Types);
  if (record.variant) walk_.coercions.expect_instance(record.type, hint);
  const List<uint32_t> positions = place_literal(id, node, record);
  for (uint32_t i = 0; const ast::FieldInit field : tree_[node.fields]) {
    check(field.value, placed_type(record, positions, i++, field.name));
  }
  if (!node.base) return record.type;
  const Span base = tree_.span(node.base);
  check(node.base, record.type);
  if (record.variant) {
    error(Code::type_mismatch, base,
          "`..` can take the other fields of a struct, but not of a variant");
  }
  for (uint32_t i = 0; i < member_count(record); ++i) field_type(record, i, base);
  return record.type;
}

Record Records::read_record(ast::TypeId written, Namespace space) {
  if (const auto path = tree_.as<ast::Path>(written)) {
    if (const std::optional<ValuePath> found = walk_.paths.find_variant(*path, space)) {
      const TypeId type = found->item ? walk_.paths.constructed_type(*found) : poison();
      if (type == ty::kError) return poison();
      names_.record(found->last.name.span, found->item, inference_.known(type));
      return {type, found->item};
    }
  }
  const TypeId type = inference_.shallow(read_type(written, TypeReader::Omitted::Inferred));
  const auto kind = inference_.shape(type).kind;
  if ((kind == TypeKind::Struct && !types_.is_enum(type)) || kind == TypeKind::Vector ||
      kind == TypeKind::Matrix) {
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

List<uint32_t> Records::place_literal(ast::ExprId id, const ast::StructLit& node, Record record) {
  const List<uint32_t> positions =
      place_fields(record, tree_[node.fields], static_cast<bool>(node.base), tree_.span(node.type));
  body_.exprs.at(id).meaning = meaning_of<ExprMeaning>(record, positions);
  return positions;
}

TypeId Records::placed_type(Record record, List<uint32_t> positions, uint32_t index,
                            ast::Name name) {
  const uint32_t position = body_.positions[positions][index];
  return position == kNoField ? poison() : field_type(record, position, name.span);
}

List<uint32_t> Records::place_names(Record record, std::span<const ast::Name> written,
                                    bool has_rest, Span span) {
  const TypeId type = record.type;
  Validity& validity = checker_.validity;
  std::vector<uint32_t> positions;
  std::vector<Span> given(member_count(record));
  bool is_whole = type != ty::kError && !validity.has_gaps(type);
  for (const ast::Name name : written) {
    const auto position = record.variant ? validity.find_field(record.variant, name.symbol)
                                         : validity.find_field(type, name.symbol);
    positions.push_back(position.value_or(kNoField));
    if (!position) {
      if (type != ty::kError) report_unknown_field(record, name);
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
    missing += fmt::format("{}`{}`", count == 1 ? "" : ", ", field_name(record, i));
  }
  if (count != 0) {
    error(Code::missing_field, span,
          fmt::format("this {} lacks the field{} {}{}", describe(record), count == 1 ? "" : "s",
                      missing,
                      count > kMostListed ? fmt::format(" and {} more", count - kMostListed) : ""));
  }
  return body_.positions.add(positions);
}

void Records::report_unknown_field(Record record, ast::Name name) {
  const TypeId type = record.type;
  walk_.paths.record_members(type, name);
  if (checker_.validity.has_gaps(type)) return;
  if (types_.is_abstract(type) && walk_.solver.has_broken_assumption()) return;
  const std::string_view text = tree_[name];
  const auto kind = inference_.shape(type).kind;
  std::vector<std::string> fields;
  const bool is_whole_enum = !record.variant && types_.has_payloads(type);
  if (!is_whole_enum &&
      (kind == TypeKind::Struct || kind == TypeKind::Vector || kind == TypeKind::Matrix)) {
    for (uint32_t i = 0; names_.suggests() && i < member_count(record); ++i) {
      fields.push_back(field_name(record, i));
    }
  }
  Suggester suggester(text);
  for (const std::string& field : fields) suggester.consider(field);
  const bool is_method = static_cast<bool>(walk_.lookup.method(type, name.symbol, Reach::Library));

  Diagnostic& unknown = error(Code::unknown_field, name.span,
                              fmt::format("{} has no field `{}`", describe(record), text));
  constexpr size_t kMostListed = 8;
  if (is_method) {
    unknown.help(fmt::format("it is a method: call it, as in `.{}()`", text))
        .fix("call the method", {name.span.end, name.span.end}, "()");
  } else if (is_whole_enum) {
    unknown.help(
        "the fields of an enum are those of its variants: reach them with `match` or `if let`");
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
