// Literals, casts, aggregates and their parts.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {
namespace {

/// In the order of `ast::Suffix`.
constexpr TypeId kSuffixTypes[] = {{},         ty::kU32,   ty::kI32, ty::kU64, ty::kI64,
                                   ty::kUsize, ty::kIsize, ty::kF32, ty::kF64};

Ty literal_type(Inference& inference, ast::Suffix suffix, TypeSet allowed, Ty hint) {
  if (suffix != ast::Suffix::None) return kSuffixTypes[static_cast<size_t>(suffix)];
  return hint && inference.is_within(hint, allowed) ? hint : inference.fresh(allowed);
}

}  // namespace

Ty BodyChecker::infer_node(ast::ExprId, const ast::Error&, Ty) { return poison(); }

Ty BodyChecker::infer_node(ast::ExprId, const ast::IntLit& node, Ty hint) {
  return literal_type(inference_, node.suffix, sets::kIntegers, hint);
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::FloatLit& node, Ty hint) {
  return literal_type(inference_, node.suffix, sets::kFloats, hint);
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::BoolLit& node, Ty) {
  return set_value(id, Constants::boolean(node.value));
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Borrow& node, Ty) {
  return inference_.reference(inhabited(infer(node.operand)), node.is_mut);
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Underscore&, Ty) {
  error(Code::invalid_assignment, tree_.span(id),
        "`_` can stand only on the left of an assignment");
  return ty::kError;
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Cast& node, Ty) {
  const Ty target = read_type(node.type);
  if (inference_.shape(target).kind == TypeKind::Reference) return check(node.operand, target);
  const Ty source = infer(node.operand);
  // As in rustc, a literal that is cast takes the type of the cast: `0xFFFF_FFFF as u32`.
  ast::ExprId literal = value_of(node.operand);
  bool is_negated = false;
  for (auto unary = tree_.as<ast::Unary>(literal); unary && unary->op != ast::UnaryOp::Deref;
       unary = tree_.as<ast::Unary>(literal)) {
    is_negated |= unary->op == ast::UnaryOp::Neg;
    literal = value_of(unary->operand);
  }
  const TypeId wanted = inference_.known(target);
  const bool is_unsigned = Types::is_integer(wanted) && !Types::is_signed(wanted);
  if ((tree_.is<ast::IntLit>(literal) || tree_.is<ast::FloatLit>(literal)) && wanted &&
      inference_.is_variable(source) && !(is_negated && is_unsigned)) {
    inference_.unify(source, target);
  }
  return target;
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Range& node, Ty) {
  for (const ast::ExprId end : {node.low, node.high}) {
    if (end) infer(end);
  }
  error(Code::unsupported, tree_.span(id), "ranges as values are not supported")
      .note("a range can stand in the head of a `for` loop, in a pattern, or before `.contains`");
  return ty::kError;
}

// ---- Fields and elements ----

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Field& node, Ty) {
  infer(node.base);
  const Ty base = auto_deref(node.base);
  if (base == ty::kError) return base;
  const TypeId type = base.id();
  if (type && !checker_.validate(type, tree_.span(node.base))) poison();
  const auto index = type ? checker_.find_field(type, node.name.symbol) : std::nullopt;
  if (!index) {
    report_unknown_field(base, node.name);
    return poison();
  }
  set_meaning(id, meaning::Member{*index});
  return field_type(type, *index, node.name.span);
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::TupleField& node, Ty) {
  infer(node.base);
  const Ty base = auto_deref(node.base);
  if (base == ty::kError) return base;
  const Span span{tree_.span(node.base).end, tree_.span(id).end};
  const auto kind = inference_.shape(base).kind;
  if ((kind == TypeKind::Tuple || is_tuple_struct(base)) && node.index < member_count(base)) {
    set_meaning(id, meaning::Member{node.index});
    return member_type(base, node.index, span);
  }
  Diagnostic& unknown =
      error(Code::unknown_field, span,
            fmt::format("{} has no field `{}`", inference_.describe(base), node.index));
  if (kind == TypeKind::Array || kind == TypeKind::Slice) {
    unknown.help(fmt::format("index it with `[{}]`", node.index));
  }
  return ty::kError;
}

bool BodyChecker::is_tuple_struct(Ty type) {
  const DefId def = checker_.definition_of(inference_.shallow(type).id());
  const auto written = def ? tree_.as<ast::Struct>(names_[def].item) : std::nullopt;
  return written && written->form == ast::StructForm::Tuple;
}

uint32_t BodyChecker::member_count(Ty type) {
  const TypeId id = inference_.shallow(type).id();
  const DefId def = checker_.definition_of(id);
  if (!def) return inference_.shape(type).count;
  if (!checker_.validate(id, names_[def].name.span)) poison();
  return types_.member_count(id);
}

Ty BodyChecker::member_type(Ty type, uint32_t index, Span use) {
  const Shape shape = inference_.shape(type);
  if (shape.kind == TypeKind::Tuple) return inference_.tuple_member(type, index);
  if (shape.kind == TypeKind::Struct) return field_type(inference_.known(type), index, use);
  return shape.element;
}

/// Checks that the field may be used here.
Ty BodyChecker::field_type(TypeId type, uint32_t index, Span use) {
  const TypeId member = types_.member(type, index);
  const DefId id = checker_.definition_of(type);
  if (!id) return member;
  const Def& def = names_[id];
  const ast::FieldDecl field = tree_[tree_.get<ast::Struct>(def.item).fields][index];
  const Span declared = field.name.span ? field.name.span : field.span;
  if (!names_.can_see(names_.visibility(field.visibility, def.scope), environment_.scope)) {
    names_.report_private("field", {field.name.symbol, use}, declared);
  }
  if (use.end - use.begin <= tree_[field.name].size() + 1) {
    names_.record({use, declared, def.item, member});
  }
  return member;
}

void BodyChecker::report_unknown_field(Ty type, ast::Name name) {
  const TypeId id = type.id();
  if (id && checker_.has_gaps(id)) return;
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
      id && (!checker_.members(id, name.symbol).empty() || swizzle_of(type, text));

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

Ty BodyChecker::infer_node(ast::ExprId, const ast::Index& node, Ty) {
  infer(node.base);
  const Ty base = auto_deref(node.base);
  if (tree_.is<ast::Range>(node.index)) {
    error(Code::unsupported, tree_.span(node.index), "subslices are not supported")
        .help("pass the whole slice, with the bounds beside it");
    return ty::kError;
  }
  const Shape shape = inference_.shape(base);
  const bool has_elements = shape.element && shape.kind != TypeKind::SampledImage &&
                            (shape.kind != TypeKind::MaybeUninit ||
                             checker_.cx.sources.file_of(tree_.span(node.base)).is_library());
  check(node.index, has_elements ? Ty(ty::kUsize) : Ty());
  if (has_elements) return shape.element;
  if (base == ty::kError) return base;
  Diagnostic& wrong = error(Code::not_indexable, tree_.span(node.base),
                            fmt::format("{} cannot be indexed", inference_.describe(base)));
  if (shape.kind == TypeKind::Tuple && shape.count != 0)
    wrong.help("a tuple's members are `.0`, `.1` and so on");
  return ty::kError;
}

// ---- Aggregates ----

Ty BodyChecker::infer_node(ast::ExprId, const ast::Tuple& node, Ty hint) {
  const Shape wanted = hint ? inference_.shape(hint) : Shape();
  const bool has_hints = wanted.kind == TypeKind::Tuple && wanted.count == node.elements.size;
  const size_t first = member_stack_.size();
  for (uint32_t i = 0; const ast::ExprId element : tree_[node.elements]) {
    const Ty expected = has_hints ? inference_.tuple_member(hint, i++) : Ty();
    const Ty found = check(element, expected, hint_reason_);
    member_stack_.push_back(expected ? expected : inhabited(found));
  }
  const Ty type = inference_.tuple(std::span(member_stack_).subspan(first));
  member_stack_.resize(first);
  return type;
}

BodyChecker::Join BodyChecker::join_elements(Ty hint) {
  const Shape wanted = hint ? inference_.shape(hint) : Shape();
  return start_join(wanted.kind == TypeKind::Array ? wanted.element : Ty());
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Array& node, Ty hint) {
  Join join = join_elements(hint);
  for (const ast::ExprId element : tree_[node.elements]) check_branch(join, element);
  return inference_.array(join.type ? join.type : inference_.fresh_diverging(), node.elements.size);
}

Ty BodyChecker::infer_node(ast::ExprId, const ast::Repeat& node, Ty hint) {
  Join join = join_elements(hint);
  check_branch(join, node.value);
  const ConstId count = checker_.evaluate(node.count, ty::kUsize, environment_);
  if (!count) return poison();
  return inference_.array(join.type ? join.type : inference_.fresh_diverging(),
                          checker_.cx.constants[count].bits);
}

Ty BodyChecker::infer_node(ast::ExprId id, const ast::StructLit& node, Ty) {
  const TypeId type = read_record_type(node.type);
  const List<uint32_t> positions = place_literal(id, node, type);
  for (uint32_t i = 0; const ast::FieldInit field : tree_[node.fields]) {
    check(field.value, placed_type(type, positions, i++, field.name));
  }
  if (node.base) {
    check(node.base, type);
    for (uint32_t i = 0; i < types_.member_count(type); ++i)
      field_type(type, i, tree_.span(node.base));
  }
  return type;
}

TypeId BodyChecker::read_record_type(ast::TypeId written) {
  const Ty type = read_type(written);
  const auto kind = inference_.shape(type).kind;
  if (kind == TypeKind::Struct || kind == TypeKind::Vector || kind == TypeKind::Matrix) {
    if (!checker_.validate(type.id(), tree_.span(written))) poison();
    return type.id();
  }
  if (kind != TypeKind::Error) {
    error(Code::wrong_kind_of_name, tree_.span(written),
          fmt::format("expected a struct, found {}", inference_.describe(type)));
  }
  return poison().id();
}

List<uint32_t> BodyChecker::place_literal(ast::ExprId id, const ast::StructLit& node, TypeId type) {
  const List<uint32_t> positions =
      place_fields(type, tree_[node.fields], static_cast<bool>(node.base), tree_.span(node.type));
  set_meaning(id, meaning::Fields{positions});
  return positions;
}

Ty BodyChecker::placed_type(TypeId type, List<uint32_t> positions, uint32_t index, ast::Name name) {
  const uint32_t position = body_.positions[positions][index];
  return position == kNoField ? poison() : field_type(type, position, name.span);
}

List<uint32_t> BodyChecker::place_names(TypeId type, std::span<const ast::Name> written,
                                        bool has_rest, Span span) {
  std::vector<uint32_t> positions;
  std::vector<Span> given(types_.member_count(type));
  bool is_whole = type != ty::kError && !checker_.has_gaps(type);
  for (const ast::Name name : written) {
    const auto position =
        type == ty::kError ? std::nullopt : checker_.find_field(type, name.symbol);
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
    missing += fmt::format("{}`{}`", count == 1 ? "" : ", ", types_.member_name(type, i));
  }
  if (count != 0) {
    error(Code::missing_field, span,
          fmt::format("this `{}` lacks the field{} {}{}", types_.name(type), count == 1 ? "" : "s",
                      missing,
                      count > kMostListed ? fmt::format(" and {} more", count - kMostListed) : ""));
  }
  return body_.positions.add(positions);
}

}  // namespace gpuc::sema
