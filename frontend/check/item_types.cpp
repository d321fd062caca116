// Structs, enums and aliases, and what makes a type one that a value can have.

#include <fmt/format.h>

#include <bit>

#include "frontend/base/limits.h"
#include "frontend/base/path_name.h"
#include "frontend/check/checker.h"
#include "frontend/check/prelude.h"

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

std::string_view name_of(const Tree& tree, const ast::Attr& attr) {
  return attr.name ? tree[attr.name] : "";
}

}  // namespace

TypeId Checker::type_of(DefId id, Span use) {
  const Def& def = names[id];
  if (def.kind == DefKind::BuiltIn) return def.type;
  Memo<TypeId>& memo = item_types_[id];
  if (memo.progress == Progress::Done) return memo.value;
  if (memo.progress == Progress::UnderWay) {
    report_cycle(id, use);
    return ty::kError;
  }
  const Demand demand(*this, use);
  if (!demand) return ty::kError;
  memo.progress = Progress::UnderWay;
  const auto alias = tree.as<ast::TypeAlias>(def.item);
  memo = {Progress::Done, alias ? read_type(alias->type, {def.scope}) : declare_type(id)};
  return memo.value;
}

TypeId Checker::declare_type(DefId id) {
  const Def& def = names[id];
  const ast::Item item = tree[def.item];
  const TypeId type =
      def.kind == DefKind::Struct
          ? cx.types.add_struct({tree[def.name], def.name.span})
          : cx.types.add_enum({tree[def.name], def.name.span, read_enum_repr(item.attrs)});
  definitions_[type] = id;
  if (item.has_gaps) types_with_gaps_.insert(type);
  return type;
}

DefId Checker::definition_of(TypeId type) const {
  const auto found = definitions_.find(type);
  return found == definitions_.end() ? DefId() : found->second;
}

bool Checker::has_gaps(TypeId type) const { return types_with_gaps_.contains(type); }

// ---- Validity ----

bool Checker::validate_compound(TypeId type, Span use) {
  if (type.index >= facts_.size()) facts_.resize(cx.types.size());
  if (facts_[type].progress == Progress::Done) return facts_[type].is_valid;
  if (facts_[type].progress == Progress::UnderWay && definition_of(type)) {
    // A discriminant may use the variants before it.
    if (cx.types.kind(type) == TypeKind::Enum) return true;
    const StructInfo& info = cx.types.struct_info(type);
    cx.diagnostics
        .report(Code::recursive_type, info.span, fmt::format("`{}` contains itself", info.name))
        .label(use, "through this");
    return false;
  }
  const Demand demand(*this, use);
  if (!demand) return false;
  facts_[type].progress = Progress::UnderWay;
  TypeFacts facts = examine(type, use);
  const auto refuse = [&](std::string limit) {
    const DefId def = definition_of(type);
    cx.diagnostics
        .report(Code::limit_exceeded, def ? names[def].name.span : use,
                fmt::format("the type `{}` is too large", cx.types.name(type)))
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
  return facts.is_valid;
}

bool Checker::validate_value(TypeId type, Span use) {
  if (!validate(type, use)) return false;
  if (!is_unsized(type)) return true;
  cx.diagnostics
      .report(Code::unsized_value, use,
              fmt::format("`{}` has no fixed size, so it cannot be a value", cx.types.name(type)))
      .help(fmt::format("use a reference to it: `&{}`", cx.types.name(type)));
  return false;
}

Checker::TypeFacts Checker::examine(TypeId type, Span use) {
  const Type info = cx.types[type];
  TypeFacts facts;
  if (info.kind == TypeKind::Struct) return read_fields(type);
  if (info.kind == TypeKind::Enum) {
    facts.is_valid = read_variants(type);
  } else if (info.kind == TypeKind::Tuple) {
    facts.scalars = 0;
    for (uint32_t i = 0; i < cx.types.member_count(type); ++i) {
      add_part(facts, type, cx.types.member(type, i), use, false);
    }
  } else if (info.element) {
    const bool is_list = info.kind == TypeKind::Slice || info.kind == TypeKind::RuntimeArray;
    facts.scalars = 0;
    add_part(facts, type, info.element, use,
             info.kind == TypeKind::Reference || info.kind == TypeKind::RuntimeArray);
    facts.is_unsized = is_list;
    facts.scalars *= std::max(info.count, 1U);
    if (info.kind == TypeKind::Array && info.count == 0) {
      cx.diagnostics.report(Code::unsupported, use, "arrays of no elements are not supported")
          .note("SPIR-V has no such type");
      facts.is_valid = false;
    }
  }
  return facts;
}

/// Counts a field, member or element of `outer` into its facts.
void Checker::add_part(TypeFacts& whole, TypeId outer, TypeId part, Span span,
                       bool may_be_unsized) {
  const TypeKind kind = cx.types.kind(outer);
  if (!(may_be_unsized ? validate(part, span) : validate_value(part, span))) {
    whole.is_valid = false;
    return;
  }
  const bool is_record = kind == TypeKind::Struct || kind == TypeKind::Tuple;
  if (part == ty::kNever) {
    report_never(span);
    whole.is_valid = false;
  } else if (is_record && cx.types.is_opaque(part)) {
    cx.diagnostics
        .report(Code::stored_reference, span,
                fmt::format("a {} cannot hold a `{}`",
                            kind == TypeKind::Struct ? "struct" : "tuple", cx.types.name(part)))
        .help(fmt::format("hold a reference to it: `&{}`", cx.types.name(part)));
    whole.is_valid = false;
  }
  whole.is_unsized |= facts_[part].is_unsized;
  whole.depth = std::max(whole.depth, facts_[part].depth + 1);
  whole.scalars += std::max<uint64_t>(facts_[part].scalars, 1);
  whole.fields += facts_[part].fields + (kind == TypeKind::Struct || kind == TypeKind::Tuple);
}

void Checker::report_never(Span span) {
  cx.diagnostics.report(Code::unsupported, span, "`!` is supported only as a function's result");
}

// ---- Structs ----

Checker::TypeFacts Checker::read_fields(TypeId type) {
  const Def& def = names[definition_of(type)];
  const auto written = tree[tree.get<ast::Struct>(def.item).fields];
  read_struct_repr(type, tree[def.item].attrs);
  TypeFacts facts{.is_valid = !has_gaps(type), .scalars = 0};
  for (uint32_t i = 0; i < written.size(); ++i) {
    const ast::FieldDecl field = written[i];
    const auto [first, is_new] = fields_.try_emplace(pair_key(type, field.name.symbol), i);
    if (!is_new) names.report_duplicate(field.name, written[first->second].name.span);
    const bool were_valid = std::exchange(facts.is_valid, true);
    const TypeId member = read_type(field.type, {def.scope, type});
    add_part(facts, type, member, tree.span(field.type), i + 1 == written.size());
    cx.types.struct_info(type).fields.push_back(
        {tree[field.name], facts.is_valid ? member : ty::kError, field.span});
    facts.is_valid &= were_valid && is_new;
  }
  return facts;
}

void Checker::read_struct_repr(TypeId type, List<ast::Attr> attrs) {
  constexpr uint64_t kLargestAlignment = 1 << 29;
  StructInfo& info = cx.types.struct_info(type);
  for (const ast::Attr& repr : arguments_of(tree, attrs, "repr")) {
    const std::string_view name = name_of(tree, repr);
    if (name == "C" || name == "transparent") {
      info.repr_c = true;
    } else if (name == "packed") {
      cx.diagnostics.report(Code::unsupported, repr.span, "packed structs are not supported");
    } else if (name == "align") {
      const ast::Attr argument = repr.arguments.size == 1 ? tree[repr.arguments][0] : ast::Attr();
      const auto* bytes = std::get_if<ast::IntLit>(&argument.value);
      if (bytes != nullptr && !argument.negative && std::has_single_bit(bytes->value) &&
          bytes->value <= kLargestAlignment) {
        info.align = std::max<uint32_t>(info.align, bytes->value);
      } else {
        cx.diagnostics.report(Code::invalid_repr, repr.span,
                              "an alignment must be a power of two, up to 2^29");
      }
    } else if (name != "Rust") {
      cx.diagnostics.report(Code::invalid_repr, repr.span, "a struct has no such representation")
          .help("write `#[repr(C)]`, with `align(N)` if needed");
    }
  }
}

std::optional<uint32_t> Checker::find_field(TypeId type, Symbol name) {
  const TypeKind kind = cx.types.kind(type);
  if (kind == TypeKind::Struct) {
    const auto found = fields_.find(pair_key(type, name));
    if (found != fields_.end() && found->second < cx.types.member_count(type)) return found->second;
  } else if (kind == TypeKind::Vector || kind == TypeKind::Matrix) {
    const std::string_view text = tree[name];
    const size_t index = std::string_view("xyzw").find(text[0]);
    if (index < cx.types[type].count &&
        text.substr(1) == (kind == TypeKind::Matrix ? "_axis" : "")) {
      return index;
    }
  }
  return std::nullopt;
}

// ---- Enums ----

TypeId Checker::read_enum_repr(List<ast::Attr> attrs) {
  TypeId result = ty::kIsize;
  for (const ast::Attr& repr : arguments_of(tree, attrs, "repr")) {
    const std::string_view name = name_of(tree, repr);
    const PreludeName* known = find_in_prelude(name);
    if (known != nullptr && known->rows == 1 && Types::is_integer(known->scalar) &&
        Types::bits(known->scalar) == 32) {
      result = known->scalar;
    } else if (name.size() > 1 && (name[0] == 'u' || name[0] == 'i')) {
      cx.diagnostics
          .report(Code::unsupported, repr.span, "enums of other than 32 bits are not supported")
          .help("write `#[repr(u32)]` or `#[repr(i32)]`");
    } else if (name == "C") {
      if (result == ty::kIsize) result = ty::kI32;
    } else if (name != "Rust") {
      cx.diagnostics.report(Code::invalid_repr, repr.span, "an enum has no such representation")
          .help("write `#[repr(u32)]` or `#[repr(i32)]`");
    }
  }
  return result;
}

bool Checker::read_variants(TypeId type) {
  const Def& def = names[definition_of(type)];
  // A `#[repr(C)]` enum is held in an `i32`, and its discriminants are written as `isize`.
  const auto is_c = [&](const ast::Attr& attr) { return name_of(tree, attr) == "C"; };
  const TypeId repr = std::ranges::any_of(arguments_of(tree, tree[def.item].attrs, "repr"), is_c)
                          ? ty::kIsize
                          : cx.types.enum_info(type).repr;
  const int64_t largest = Types::is_signed(repr) ? INT32_MAX : UINT32_MAX;
  std::unordered_map<int64_t, Span> taken;
  bool is_valid = !has_gaps(type);
  int64_t next = 0;
  for (const ast::Variant variant : tree[tree.get<ast::Enum>(def.item).variants]) {
    if (variant.discriminant) {
      const ConstId given = evaluate(variant.discriminant, repr, {def.scope, type});
      is_valid &= static_cast<bool>(given);
      if (given) next = cx.constants.integer(given);
    }
    const auto [first, is_new] = taken.try_emplace(next, variant.name.span);
    if (is_valid && (!is_new || next > largest)) {
      cx.diagnostics
          .report(Code::invalid_discriminant, variant.name.span,
                  fmt::format("`{}` would be {}, which {}", tree[variant.name], next,
                              is_new ? "is too large" : "another variant is"))
          .label(is_new ? Span() : first->second, "this one");
      is_valid = false;
    }
    cx.types.enum_info(type).variants.push_back(
        {tree[variant.name], static_cast<uint32_t>(next++)});
  }
  return is_valid;
}

ConstId Checker::variant_value(DefId variant, Span use) {
  const Def& def = names[variant];
  const TypeId type = type_of(def.parent, use);
  if (type == ty::kError || !validate(type, use)) return {};
  const auto& variants = cx.types.enum_info(type).variants;
  if (def.index < variants.size()) return cx.constants.scalar(type, variants[def.index].value);
  report_cycle(variant, use);
  return {};
}

// ---- What is derived ----

bool Checker::derives(DefId id, std::string_view trait) const {
  return std::ranges::any_of(
      arguments_of(tree, tree[names[id].item].attrs, "derive"),
      [&](const ast::Attr& attr) { return last_segment(name_of(tree, attr)) == trait; });
}

bool Checker::is_ordered(TypeId type, Span use) {
  const TypeKind kind = cx.types.kind(type);
  if (Types::is_scalar(type) || kind == TypeKind::Enum || type == ty::kUnit) return true;
  if (kind == TypeKind::Struct ? !derives(definition_of(type), "PartialOrd")
                               : kind != TypeKind::Tuple && kind != TypeKind::Array) {
    return false;
  }
  if (facts_[type].scalars > limits::kNesting) {
    cx.diagnostics
        .report(Code::limit_exceeded, use,
                fmt::format("`{}` is too large to order", cx.types.name(type)))
        .note(fmt::format("the limit is {} scalars", limits::kNesting));
    return true;
  }
  if (ordered_scalars_ > limits::kOrderedScalars) return true;
  ordered_scalars_ += facts_[type].scalars;
  if (ordered_scalars_ > limits::kOrderedScalars) {
    cx.diagnostics
        .report(Code::limit_exceeded, use, "this shader orders too many tuples, arrays and structs")
        .note(fmt::format("the limit is {} scalars in all", limits::kOrderedScalars))
        .help("compare them in one function, and call that");
    return true;
  }
  for (uint32_t i = 0; i < cx.types.member_count(type); ++i) {
    if (!is_ordered(cx.types.member(type, i), use)) return false;
  }
  return true;
}

ConstId Checker::default_value(TypeId type, Span use) {
  if (!validate_value(type, use)) return {};
  if (facts_[type].default_value) return facts_[type].default_value;
  if (Types::is_scalar(type)) return cx.constants.scalar(type, 0);
  const Type info = cx.types[type];
  const DefId def = definition_of(type);
  if (def ? !derives(def, "Default") : type == ty::kNever || cx.types.is_static(type)) {
    Diagnostic& error = cx.diagnostics.report(
        Code::unknown_method, use, fmt::format("`{}` has no default value", cx.types.name(type)));
    if (def) error.help("put `#[derive(Default)]` on it");
    return {};
  }
  const ConstId value =
      info.kind == TypeKind::Enum ? default_variant(type, use) : default_members(type, use);
  return facts_[type].default_value = value;
}

ConstId Checker::default_variant(TypeId type, Span use) {
  const auto variants = tree[tree.get<ast::Enum>(names[definition_of(type)].item).variants];
  for (uint32_t i = 0; i < cx.types.enum_info(type).variants.size(); ++i) {
    if (!tree.find(variants[i].attrs, "default")) continue;
    return cx.constants.scalar(type, cx.types.enum_info(type).variants[i].value);
  }
  cx.diagnostics
      .report(Code::unknown_method, use,
              fmt::format("`{}` has no default value", cx.types.name(type)))
      .help("put `#[default]` on one of its variants");
  return {};
}

ConstId Checker::default_members(TypeId type, Span use) {
  const Type info = cx.types[type];
  if (type == ty::kUnit) return Constants::kUnit;
  std::vector<ConstId> members;
  const bool is_uniform = info.kind == TypeKind::Array || info.kind == TypeKind::Vector;
  for (uint32_t i = 0; i < (is_uniform ? 1 : cx.types.member_count(type)); ++i) {
    if (info.kind == TypeKind::Matrix) {
      // glam's default matrix is the identity.
      std::vector<ConstId> column(info.count, cx.constants.real(ty::kF32, 0));
      column[i] = cx.constants.real(ty::kF32, 1);
      members.push_back(cx.constants.aggregate(info.element, column));
    } else {
      members.push_back(default_value(cx.types.member(type, i), use));
    }
    if (!members.back()) return {};
  }
  return cx.constants.aggregate(type, members);
}

}  // namespace gpuc::sema
