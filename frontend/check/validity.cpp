#include "frontend/check/validity.h"

#include <fmt/format.h>

#include <bit>

#include "frontend/base/limits.h"
#include "frontend/check/field_placement.h"
#include "frontend/resolve/prelude.h"
#include "frontend/traits/unmet_bound.h"
#include "frontend/types/formula.h"
#include "frontend/types/rewrite.h"
#include "frontend/values/fold.h"

namespace gpuc::sema {
namespace {

/// The arguments of all the attributes of one name: `C` and `align(16)` for `repr`.
std::vector<ast::Attr> arguments_of(const Tree& tree, List<ast::Attr> attrs,
                                    std::string_view name) {
  std::vector<ast::Attr> found;
  for (const ast::Attr attr : tree[attrs]) {
    if (!attr.name || tree[attr.name] != name) continue;
    for (const ast::Attr argument : tree[attr.arguments]) found.push_back(argument);
  }
  return found;
}

std::string_view attribute_name(const Tree& tree, const ast::Attr& attr) {
  return attr.name ? tree[attr.name] : "";
}

/// Whether the type is aligned to 4 bytes and has no padding, so that to pack it changes no offset.
bool is_all_words(const Types& types, TypeId type) {
  if (types.is_abstract(type)) return true;
  const TypeKind kind = types.kind(type);
  if (kind == TypeKind::Array) return is_all_words(types, types[type].element);
  if (kind == TypeKind::Tuple || (kind == TypeKind::Struct && types.struct_info(type).align <= 4)) {
    for (uint32_t i = 0; i < types.member_count(type); ++i) {
      if (!is_all_words(types, types.member(type, i))) return false;
    }
    return true;
  }
  if (kind == TypeKind::Vector && (type == ty::kVec3A || types[type].count == 4)) return false;
  const TypeId scalar = kind == TypeKind::Vector ? types[type].element : type;
  return Types::is_scalar(scalar) && scalar != ty::kBool && Types::bits(scalar) == 32;
}

uint64_t field_key(DefId structure, Symbol name) {
  return uint64_t{structure.index} << 32 | name.index;
}

}  // namespace

Validity::Validity(Items& items, Impls& impls, Answers& answers)
    : items_(items),
      impls_(impls),
      answers_(answers),
      names_(items.names),
      cx_(items.cx),
      tree_(items.tree),
      facts_(items.cx.types.size()) {}

DefId Validity::declaration_of(TypeId type) const {
  const TypeKind kind = cx_.types.kind(type);
  return kind == TypeKind::Struct || kind == TypeKind::Enum ? items_.definition(type) : DefId();
}

bool Validity::has_gaps(TypeId type) const {
  const DefId id = declaration_of(type);
  return id && items_.program[names_[id].item].has_gaps;
}

bool Validity::has_body(DefId member) const {
  const auto& kind = items_.program[names_[member].item].kind;
  if (const auto* function = std::get_if<ast::Function>(&kind))
    return static_cast<bool>(function->body);
  if (const auto* constant = std::get_if<ast::Const>(&kind))
    return static_cast<bool>(constant->value);
  const auto* alias = std::get_if<ast::TypeAlias>(&kind);
  return alias != nullptr && alias->type;
}

TypeId Validity::normalize(TypeId type, DefId owner, Span use) {
  if (!cx_.types.holds(type, kProjections)) return type;
  Inference inference(cx_.types);
  Solver solver(items_, impls_, inference, owner, answers_);
  return normalize(items_, impls_, solver, inference, type, use);
}

TypeId Validity::normalize(Items& items, Impls& impls, Solver& solver, Inference& inference,
                           TypeId type, Span use) {
  std::vector<Predicate> pending;
  const TypeId result = solver.normalize(type, pending);
  for (const Predicate& goal : pending) {
    const Answer answer = solver.prove(goal);
    if (answer < Answer::No) continue;
    if (!solver.has_broken_assumption()) {
      BoundReporter(items, impls, solver, inference)
          .report({items.trait_around(goal.subject)}, answer, use, {});
    }
    return ty::kError;
  }
  if (const TypeId known = inference.known(result)) return known;
  items.cx.diagnostics.report(Code::type_annotation_needed, use,
                              fmt::format("cannot tell what `{}` is", items.cx.types.name(type)));
  return ty::kError;
}

// ---- Validity ----

bool Validity::validate_compound(TypeId type, Span use) {
  if (is_validated(type)) return facts_[type].is_valid;
  need_turn();
  if (type.index >= facts_.size()) facts_.resize(cx_.types.size());
  if (facts_[type].progress == Progress::UnderWay && declaration_of(type)) {
    // A discriminant may use the variants before it.
    if (cx_.types.kind(type) == TypeKind::Enum) return true;
    const StructInfo& info = cx_.types.struct_info(type);
    cx_.diagnostics
        .report(Code::recursive_type, info.span, fmt::format("`{}` contains itself", info.name))
        .label(use, "through this");
    return false;
  }
  const Demand demand(items_.depth(), use, cx_.diagnostics);
  if (!demand) return false;
  facts_[type].progress = Progress::UnderWay;
  ++under_way_;
  TypeFacts facts = examine(type, use);
  const auto refuse = [&](std::string limit) {
    const DefId def = declaration_of(type);
    cx_.diagnostics
        .report(Code::limit_exceeded, def ? names_[def].name.span : use,
                fmt::format("the type `{}` is too large", cx_.types.name(type)))
        .note(std::move(limit));
    facts.is_valid = false;
  };
  if (facts.is_valid && facts.depth > limits::kNesting) {
    refuse(fmt::format("a type may be nested {} deep", limits::kNesting));
  } else if (facts.is_valid && facts.fields > limits::kTypeFields) {
    refuse(fmt::format("a type may have {} fields, with those of each field", limits::kTypeFields));
  } else if (facts.is_valid && facts.scalars > limits::kTypeScalars) {
    refuse(fmt::format("a type may hold {} scalars; a longer buffer is a slice, `[T]`",
                       limits::kTypeScalars));
  }
  facts.progress = Progress::Done;
  facts_[type] = facts;
  if (under_way_ == 1 && !validate_pointees()) facts_[type].is_valid = false;
  --under_way_;
  return facts_[type].is_valid;
}

bool Validity::is_unsized(TypeId type) const {
  if (type <= ty::kUnit) return false;
  if (is_validated(type)) return facts_[type].is_unsized;
  need_turn();
  return false;
}

bool Validity::validate_pointees() {
  bool are_valid = true;
  while (!pointees_.empty()) {
    const auto [pointee, use] = pointees_.back();
    pointees_.pop_back();
    if (cx_.types.depth(pointee) > limits::kNesting) {
      cx_.diagnostics.report(Code::limit_exceeded, use,
                             "the types behind this one's device addresses never end");
      pointees_.clear();
      return false;
    }
    are_valid &= validate(pointee, use);
  }
  return are_valid;
}

bool Validity::validate_value(TypeId type, Span use) {
  if (!validate(type, use)) return false;
  if (!is_unsized(type)) return true;
  cx_.diagnostics
      .report(Code::unsized_value, use,
              fmt::format("`{}` has no fixed size, so it cannot be a value", cx_.types.name(type)))
      .help(fmt::format("use a reference to it: `&{}`", cx_.types.name(type)));
  return false;
}

bool Validity::validate_constant(TypeId type, Span use) {
  if (!cx_.types.is_opaque(type) && !cx_.types[type].is_mutable) return true;
  cx_.diagnostics
      .report(Code::stored_reference, use,
              fmt::format("a constant cannot be a `{}`", cx_.types.name(type)))
      .help("a constant holds values, and shared references to them");
  return false;
}

Validity::TypeFacts Validity::examine(TypeId type, Span use) {
  const Type info = cx_.types[type];
  TypeFacts facts;
  if (cx_.types.has_payloads(type)) return read_payloads(type, use);
  if (info.kind == TypeKind::Struct) return read_fields(type, use);
  if (info.kind == TypeKind::Enum) {
    const TypeId declared = items_.tag_of(declaration_of(type));
    facts.is_valid = type == declared ? read_variants(type) : validate(declared, use);
  } else if (info.kind == TypeKind::Tuple) {
    facts.scalars = 0;
    for (uint32_t i = 0; i < cx_.types.member_count(type); ++i) {
      add_part(facts, type, cx_.types.member(type, i), use, false);
    }
  } else if (info.element) {
    const bool is_list = info.kind == TypeKind::Slice || info.kind == TypeKind::RuntimeArray;
    facts.scalars = 0;
    add_part(facts, type, info.element, use,
             info.kind == TypeKind::Reference || info.kind == TypeKind::RuntimeArray);
    facts.is_unsized = is_list;
    const uint32_t length = default_length(cx_.types, type);
    facts.scalars *= std::max(length, 1U);
    if (info.kind == TypeKind::Array && length == 0 &&
        !cx_.types.is_abstract(cx_.types.arguments(type)[1])) {
      cx_.diagnostics.report(Code::unsupported, use, "arrays of no elements are not supported")
          .note("SPIR-V has no such type");
      facts.is_valid = false;
    }
  }
  return facts;
}

/// Counts a field, member or element of `outer` into its facts.
void Validity::add_part(TypeFacts& whole, TypeId outer, TypeId part, Span span,
                        bool may_be_unsized) {
  const TypeKind kind = cx_.types.kind(outer);
  if (!(may_be_unsized ? validate(part, span) : validate_value(part, span))) {
    whole.is_valid = false;
    return;
  }
  if (part == ty::kNever) {
    report_never(span);
    whole.is_valid = false;
  } else if (kind == TypeKind::Tuple && cx_.types.is_opaque(part)) {
    cx_.diagnostics
        .report(Code::stored_reference, span,
                fmt::format("a tuple cannot hold a `{}`", cx_.types.name(part)))
        .help(fmt::format("hold a reference to it: `&{}`", cx_.types.name(part)));
    whole.is_valid = false;
  }
  whole.is_unsized |= facts_[part].is_unsized;
  whole.depth = std::max(whole.depth, facts_[part].depth + 1);
  whole.scalars += std::max<uint64_t>(facts_[part].scalars, 1);
  whole.fields += facts_[part].fields + (kind == TypeKind::Struct || kind == TypeKind::Tuple);
}

void Validity::report_never(Span span) {
  cx_.diagnostics.report(Code::unsupported, span, "`!` is supported only as a function's result");
}

// ---- Structs ----

Validity::TypeFacts Validity::read_fields(TypeId type, Span use) {
  const DefId id = declaration_of(type);
  const Def& def = names_[id];
  const auto written = tree_[tree_.get<ast::Struct>(def.item).fields];
  const TypeId declared = items_.type_of(id, use);
  const bool is_declared = type == declared;
  TypeFacts facts{.is_valid = !has_gaps(type), .scalars = 0};
  // The faults of the declaration are reported there, and only those of its arguments here.
  if (!is_declared && !validate(declared, use)) return {.is_valid = false};
  read_struct_repr(type, tree_[def.item].attrs);
  Span packed;
  for (const ast::Attr& repr : arguments_of(tree_, tree_[def.item].attrs, "repr")) {
    if (attribute_name(tree_, repr) == "packed") packed = repr.span;
  }
  cx_.types.fill_struct(type).role = items_.role_of(id);
  if (cx_.types.has_role(type, StructRole::Address)) {
    pointees_.emplace_back(cx_.types.arguments(type)[0], use);
  }
  for (uint32_t i = 0; i < written.size(); ++i) {
    const ast::FieldDecl field = written[i];
    const Span span = is_declared ? tree_.span(field.type) : use;
    if (const auto other = def.entry ? tree_.find(field.attrs, "also_named") : std::nullopt) {
      fields_.try_emplace(field_key(id, tree_[other->arguments][0].name.symbol), i);
    }
    const bool were_valid = std::exchange(facts.is_valid, true);
    const TypeId member = read_field(type, id, i, span);
    add_part(facts, type, member, span, i + 1 == written.size());
    if (packed && facts.is_valid && !is_all_words(cx_.types, member)) {
      cx_.diagnostics
          .report(Code::unsupported, packed, "packing that may move a field is not supported")
          .label(field.span, "this is not made of 32-bit numbers with their own alignment");
      facts.is_valid = false;
    }
    Field made{tree_[field.name], facts.is_valid ? member : ty::kError, field.span};
    read_field_placement(items_, id, field.attrs, made);
    cx_.types.fill_struct(type).fields.push_back(made);
    facts.is_valid &= were_valid;
  }
  return facts;
}

TypeId Validity::read_field(TypeId type, DefId record, uint32_t index, Span span) {
  const auto written = tree_[items_.record(record).fields];
  const ast::Name name = written[index].name;
  const uint32_t first = fields_.try_emplace(field_key(record, name.symbol), index).first->second;
  if (first != index) names_.report_duplicate(name, written[first].name.span);
  const std::vector<TypeId>& general = items_.fields(record);
  if (first != index || index >= general.size()) return ty::kError;
  const DefId id = declaration_of(type);
  const bool is_declared = type == items_.type_of(id, span);
  TypeId member = general[index];
  if (!is_declared) member = substitute(cx_.types, member, cx_.types.arguments(type));
  if (is_declared || !cx_.types.holds(member, kParameters)) {
    member = normalize(member, is_declared ? id : DefId(), span);
  }
  // A field holds an image or a sampler as a variable does, by a reference to its descriptor.
  const bool is_descriptor = member != ty::kError && cx_.types.is_opaque(member);
  return is_descriptor ? cx_.types.reference(member, false) : member;
}

void Validity::read_struct_repr(TypeId type, List<ast::Attr> attrs) {
  constexpr uint64_t kLargestAlignment = 1 << 29;
  StructInfo& info = cx_.types.fill_struct(type);
  for (const ast::Attr& repr : arguments_of(tree_, attrs, "repr")) {
    const std::string_view name = attribute_name(tree_, repr);
    if (name == "C" || name == "transparent") {
      info.repr_c = true;
    } else if (name == "align") {
      const ast::Attr argument = repr.arguments.size == 1 ? tree_[repr.arguments][0] : ast::Attr();
      const auto* bytes = std::get_if<ast::IntLit>(&argument.value);
      if (bytes != nullptr && !argument.negative && std::has_single_bit(bytes->value) &&
          bytes->value <= kLargestAlignment) {
        info.align = std::max<uint32_t>(info.align, bytes->value);
      } else {
        cx_.diagnostics.report(Code::invalid_repr, repr.span,
                               "an alignment must be a power of two, up to 2^29");
      }
    } else if (name != "Rust" && name != "packed") {
      cx_.diagnostics.report(Code::invalid_repr, repr.span, "a struct has no such representation")
          .help("write `#[repr(C)]`, with `align(N)` if needed");
    }
  }
}

std::optional<uint32_t> Validity::find_field(TypeId type, Symbol name) {
  const TypeKind kind = cx_.types.kind(type);
  if (kind == TypeKind::Struct && !cx_.types.has_payloads(type)) {
    const DefId id = declaration_of(type);
    const TypeId declared = items_.type_of(id, {});
    validate(declared, names_[id].name.span);
    const auto found = fields_.find(field_key(id, name));
    if (found != fields_.end() && found->second < cx_.types.member_count(declared))
      return found->second;
  } else if (kind == TypeKind::Vector || kind == TypeKind::Matrix) {
    const std::string_view text = tree_[name];
    const size_t index = std::string_view("xyzw").find(text[0]);
    if (index < cx_.types[type].count &&
        text.substr(1) == (kind == TypeKind::Matrix ? "_axis" : "")) {
      return index;
    }
  }
  return std::nullopt;
}

// ---- Enums ----

TypeId Validity::read_enum_repr(List<ast::Attr> attrs, bool has_payloads) {
  TypeId result = ty::kIsize;
  for (const ast::Attr& repr : arguments_of(tree_, attrs, "repr")) {
    const std::string_view name = attribute_name(tree_, repr);
    const PreludeName* known = find_in_prelude(name);
    if (known != nullptr && known->rows == 1 && Types::is_integer(known->scalar) &&
        Types::bits(known->scalar) <= 32 && !(has_payloads && Types::is_narrow(known->scalar))) {
      result = known->scalar;
    } else if (name.size() > 1 && (name[0] == 'u' || name[0] == 'i')) {
      // The host never sees an enum with fields, so the width of its tag cannot matter.
      if (has_payloads) continue;
      cx_.diagnostics
          .report(Code::unsupported, repr.span, "enums of more than 32 bits are not supported")
          .help("write `#[repr(u32)]` or `#[repr(i32)]`");
    } else if (name == "C") {
      if (result == ty::kIsize) result = ty::kI32;
    } else if (name != "Rust") {
      cx_.diagnostics.report(Code::invalid_repr, repr.span, "an enum has no such representation")
          .help("write `#[repr(u32)]` or `#[repr(i32)]`");
    }
  }
  return result;
}

bool Validity::read_variants(TypeId type) {
  const Def& def = names_[declaration_of(type)];
  const bool is_tag = type != items_.type_of(declaration_of(type), def.name.span);
  cx_.types.fill_enum(type).repr = read_enum_repr(tree_[def.item].attrs, is_tag);
  // A `#[repr(C)]` enum is held in an `i32`, and its discriminants are written as `isize`.
  const auto is_c = [&](const ast::Attr& attr) { return attribute_name(tree_, attr) == "C"; };
  const TypeId repr = std::ranges::any_of(arguments_of(tree_, tree_[def.item].attrs, "repr"), is_c)
                          ? ty::kIsize
                          : cx_.types.enum_info(type).repr;
  const int64_t largest = static_cast<int64_t>(scalar::max_of(repr));
  std::unordered_map<int64_t, Span> taken;
  bool is_valid = !has_gaps(type);
  int64_t next = 0;
  for (const ast::Variant variant : tree_[tree_.get<ast::Enum>(def.item).variants]) {
    if (variant.discriminant) {
      const ConstId given = items_.constants.read_constant(
          variant.discriminant, repr, items_.environment(declaration_of(type)));
      is_valid &= static_cast<bool>(given);
      if (cx_.constants.is_open(given)) {
        cx_.diagnostics.report(Code::not_specialisable, tree_.span(variant.discriminant),
                               "a discriminant cannot follow from a specialisation constant");
        is_valid = false;
      }
      if (given) next = cx_.constants.integer(given);
    }
    const auto [first, is_new] = taken.try_emplace(next, variant.name.span);
    if (is_valid && (!is_new || next > largest)) {
      cx_.diagnostics
          .report(Code::invalid_discriminant, variant.name.span,
                  fmt::format("`{}` would be {}, which {}", tree_[variant.name], next,
                              is_new ? "is too large" : "another variant is"))
          .label(is_new ? Span() : first->second, "this one");
      is_valid = false;
    }
    cx_.types.fill_enum(type).variants.push_back(
        {tree_[variant.name], static_cast<uint32_t>(Types::truncate(repr, next++))});
  }
  return is_valid;
}

std::optional<uint32_t> Validity::variant_value(DefId variant, Span use) {
  const Def& def = names_[variant];
  const TypeId type = items_.tag_of(def.parent);
  if (type == ty::kError || !validate(type, use)) return std::nullopt;
  const auto& variants = cx_.types.enum_info(type).variants;
  if (def.index < variants.size()) return variants[def.index].value;
  items_.report_cycle(variant, use);
  return std::nullopt;
}

Validity::TypeFacts Validity::read_payloads(TypeId type, Span use) {
  const DefId id = declaration_of(type);
  const TypeId declared = items_.type_of(id, use);
  const TypeId tag = items_.tag_of(id);
  if (!validate(type == declared ? tag : declared, use)) return {.is_valid = false};
  TypeFacts facts{.scalars = 0};
  add_part(facts, type, tag, use, false);
  std::vector<Field> members{{"tag", tag, names_[id].name.span}};
  std::vector<Payload> payloads;
  // References to different places cannot share a member, and a parameter may stand for one.
  const auto may_share = [&](TypeId general) {
    return !cx_.types.holds(general, kParameters) && !cx_.types.holds_reference(general);
  };
  std::unordered_map<TypeId, std::vector<uint32_t>> shared;
  for (const ast::Variant variant : tree_[tree_.get<ast::Enum>(names_[id].item).variants]) {
    const DefId record = Names::variant(id, payloads.size());
    Payload payload{.is_named = variant.payload.form == ast::StructForm::Named};
    std::unordered_map<TypeId, uint32_t> taken;
    for (const ast::FieldDecl field : tree_[variant.payload.fields]) {
      const uint32_t index = payload.slots.size();
      const Span span = type == declared ? tree_.span(field.type) : use;
      const TypeId member = read_field(type, record, index, span);
      facts.is_valid &= validate_value(member, span);
      const TypeId general = facts.is_valid ? items_.fields(record)[index] : ty::kError;
      uint32_t position = members.size();
      if (facts.is_valid && may_share(general)) {
        std::vector<uint32_t>& alike = shared[general];
        if (taken[general] == alike.size()) alike.push_back(position);
        position = alike[taken[general]++];
      }
      payload.slots.push_back({tree_[field.name], position});
      if (position < members.size()) continue;
      if (facts.is_valid) add_part(facts, type, member, span, false);
      const Symbol name = items_.program.symbols.intern(
          fmt::format("{}_{}", tree_[variant.name], tree_[field.name]));
      members.push_back({tree_[name], facts.is_valid ? member : ty::kError, field.span});
    }
    payloads.push_back(std::move(payload));
  }
  cx_.types.fill_struct(type).fields = std::move(members);
  cx_.types.fill_struct(type).payloads = std::move(payloads);
  return facts;
}

std::optional<uint32_t> Validity::find_field(DefId variant, Symbol name) {
  validate(items_.type_of(names_[variant].parent, {}), names_[variant].name.span);
  const auto found = fields_.find(field_key(variant, name));
  return found == fields_.end() ? std::nullopt : std::optional(found->second);
}

// ---- What is derived ----

bool Validity::is_plain(Lang method, TypeId type) {
  if (cx_.types.holds(type, kParameters | kProjections | kHiddenTypes)) return false;
  if (method != Lang::Clone && cx_.types.holds_reference(type)) return false;
  // Members tie by `==` where a plain type is ordered.
  if (Lang::Lt <= method && method <= Lang::Ge && cx_.types.member_count(type) != 0 &&
      !is_plain(Lang::Eq, type)) {
    return false;
  }
  if (!impls_.is_written(method)) return true;
  std::unordered_set<TypeId> seen;
  return is_plain(items_.trait(method), type, seen);
}

bool Validity::is_plain(DefId trait, TypeId type, std::unordered_set<TypeId>& seen) {
  if (type <= ty::kUnit || !seen.insert(type).second) return true;
  if (const DefId owner = declaration_of(type)) {
    for (const DefId impl : impls_.of_trait(trait, type)) {
      const bool is_written =
          !items_.is_library(impl) && items_.definition(items_.type_of(impl, {})) == owner;
      if (is_written) return false;
    }
  }
  if (const TypeId element = cx_.types[type].element) return is_plain(trait, element, seen);
  for (uint32_t i = 0; i < cx_.types.member_count(type); ++i) {
    if (!is_plain(trait, cx_.types.member(type, i), seen)) return false;
  }
  return true;
}

}  // namespace gpuc::sema
