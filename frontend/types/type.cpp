#include "frontend/types/type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/base/hash.h"
#include "frontend/types/formula.h"

namespace gpuc {
namespace {

constexpr std::string_view kSimpleNames[] = {"{error}", "!",   "bool", "u8",    "i8",    "u16",
                                             "i16",     "u32", "i32",  "usize", "isize", "u64",
                                             "i64",     "f16", "f32",  "f64"};
constexpr std::string_view kVectorPrefixes[] = {"",    "",    "B", "U8",    "I8",    "U16",
                                                "I16", "U",   "I", "USize", "ISize", "U64",
                                                "I64", "F16", "",  "D"};

constexpr std::string_view kVariableNames[] = {"_", "{integer}", "{float}"};
constexpr size_t kVariableKinds = std::size(kVariableNames);

std::string value_name(TypeId scalar, uint64_t bits) {
  if (scalar == ty::kBool) return bits != 0 ? "true" : "false";
  if (!Types::is_signed(scalar)) return std::to_string(bits);
  return std::to_string(Types::extend(scalar, bits));
}

std::string image_name(const ImageInfo& image) {
  std::string name = fmt::format("Image!({}, ", kImageDimensions[static_cast<size_t>(image.dim)]);
  if (image.format != 0) {
    name += fmt::format("format={}", kImageFormats[image.format - 1]);
  } else {
    name += fmt::format("type={}", kSimpleNames[image.scalar.index]);
    if (image.components != 4) name += fmt::format(", components={}", image.components);
  }
  if (image.sampled != Known::Unknown) {
    name += image.sampled == Known::Yes ? ", sampled" : ", sampled=false";
  }
  if (image.depth != Known::Unknown)
    name += image.depth == Known::Yes ? ", depth" : ", depth=false";
  if (image.arrayed) name += ", arrayed";
  if (image.multisampled) name += ", multisampled";
  return name + ")";
}

Contents own_contents(TypeKind kind) {
  if (kind == TypeKind::Parameter) return kParameters;
  if (kind == TypeKind::Projection) return kProjections;
  if (kind == TypeKind::Hidden) return kHiddenTypes;
  if (kind == TypeKind::Variable) return kVariables;
  return kind == TypeKind::Error ? kErrors : 0;
}

}  // namespace

Types::Types() {
  for (uint32_t kind = 0; kind < ty::kUnit.index; ++kind)
    intern({static_cast<TypeKind>(kind)}, 0, {});
  tuple({});
  intern({.kind = TypeKind::Vector, .element = ty::kF32, .count = 3}, 0, {});
}

TypeId Types::intern(Type type, uint64_t tag, std::span<const TypeId> arguments,
                     std::string_view name, const Declaration* declaration) {
  uint64_t hash =
      hash_mix(static_cast<uint64_t>(type.kind) * 2 + (type.is_mutable ? 1 : 0), tag << 8);
  for (const TypeId argument : arguments) {
    if (argument == ty::kError && type.kind != TypeKind::Item) return argument;
    hash = hash_mix(hash, argument.index);
  }
  const auto is_it = [&](TypeId id) {
    const Parts& known = parts_[id];
    return types_[id].kind == type.kind && types_[id].is_mutable == type.is_mutable &&
           known.tag == tag && std::ranges::equal(known.arguments, arguments) &&
           ((type.kind != TypeKind::Parameter && type.kind != TypeKind::Formula) ||
            known.name == name);
  };
  return index_.intern(hash, 1, is_it, [&] {
    if (type.kind == TypeKind::Formula) {
      need_turn();
      has_formulas_ = true;
    } else if (declaration != nullptr && type.kind == TypeKind::Struct) {
      type.count = structs_.size();
      structs_.push_back({name, declaration->span, {}, declaration->has_payloads});
    } else if (declaration != nullptr) {
      need_turn();
      type.count = enums_.size();
      enums_.push_back({name, declaration->span, ty::kIsize});
    }
    Parts parts{tag, 0, name, {arguments.begin(), arguments.end()}};
    type.contents = own_contents(type.kind);
    if (type.kind == TypeKind::Value && is_float(arguments[0])) type.contents |= kFloatValues;
    for (const TypeId argument : arguments) {
      type.contents |= types_[argument].contents;
      parts.depth = std::max(parts.depth, parts_[argument].depth + 1);
    }
    if (type.element && !arguments.empty()) type.element = arguments[0];
    if (type.kind == TypeKind::Array) {
      type.count = kind(arguments[1]) == TypeKind::Value ? parts_[arguments[1]].tag : 0;
    }
    parts_.add(std::move(parts));
    return types_.add(type);
  });
}

void Types::share(size_t room) {
  types_.reserve_more(room);
  parts_.reserve_more(room);
  reserve_more(structs_, room);
  index_.share(room);
}

TypeId Types::vector(TypeId scalar, uint32_t count) {
  return intern({.kind = TypeKind::Vector, .element = scalar, .count = count},
                uint64_t{scalar.index} << 8 | count, {});
}

TypeId Types::quaternion(TypeId scalar) {
  return intern({.kind = TypeKind::Vector, .element = scalar, .count = 4},
                uint64_t{scalar.index} << 8 | kQuaternionTag, {});
}

TypeId Types::matrix(TypeId column, uint32_t columns) {
  return intern({.kind = TypeKind::Matrix, .element = column, .count = columns},
                uint64_t{column.index} << 8 | columns, {});
}

TypeId Types::array(TypeId element, uint32_t count) {
  return array(element, value(ty::kUsize, count));
}

TypeId Types::array(TypeId element, TypeId length) {
  return intern({.kind = TypeKind::Array, .element = element}, 0, std::array{element, length});
}

TypeId Types::wrapper(TypeKind kind, TypeId element) {
  return intern({.kind = kind, .element = element}, 0, {&element, 1});
}

TypeId Types::slice(TypeId element) { return wrapper(TypeKind::Slice, element); }
TypeId Types::runtime_array(TypeId element) { return wrapper(TypeKind::RuntimeArray, element); }
TypeId Types::sampled_image(TypeId image) { return wrapper(TypeKind::SampledImage, image); }

TypeId Types::reference(TypeId target, bool is_mutable) {
  return intern({.kind = TypeKind::Reference, .is_mutable = is_mutable, .element = target}, 0,
                {&target, 1});
}

TypeId Types::tuple(std::span<const TypeId> members) {
  return intern({.kind = TypeKind::Tuple, .count = static_cast<uint32_t>(members.size())}, 0,
                members);
}

TypeId Types::image(const ImageInfo& info) {
  const uint32_t index = std::ranges::find(images_, info) - images_.begin();
  if (index == images_.size()) {
    need_turn();
    images_.push_back(info);
  }
  return intern({.kind = TypeKind::Image, .count = index}, index, {});
}

TypeId Types::handle(TypeKind kind) { return intern({kind}, 0, {}); }

TypeId Types::declared(TypeKind kind, uint32_t tag, std::string_view name, Span span,
                       std::span<const TypeId> arguments, bool has_payloads) {
  const Declaration declaration{span, has_payloads};
  return intern({kind}, tag, arguments, name, &declaration);
}

TypeId Types::named(TypeKind kind, uint32_t tag, std::string_view name,
                    std::span<const TypeId> arguments) {
  return intern({kind}, tag, arguments, name);
}

TypeId Types::parameter(uint32_t index, std::string_view name) {
  const uint64_t tag =
      uint64_t{index} << 32 | static_cast<uint32_t>(std::hash<std::string_view>()(name));
  return intern({.kind = TypeKind::Parameter, .count = index}, tag, {}, name);
}

TypeId Types::variable(uint32_t index, VariableKind kind) {
  const size_t slot = kVariableKinds * index + static_cast<size_t>(kind);
  if (slot < variables_.size() && variables_[slot]) return variables_[slot];
  const TypeId id = intern({.kind = TypeKind::Variable, .count = index}, slot, {});
  in_turn([=, this] {
    if (slot >= variables_.size()) variables_.resize(2 * slot + 1);
    variables_[slot] = id;
  });
  return id;
}

TypeId Types::value(TypeId scalar, uint64_t bits) {
  return intern({TypeKind::Value}, bits, {&scalar, 1});
}

bool Types::have_same_head(TypeId a, TypeId b) const {
  if (arguments(a).empty()) return a == b;
  return kind(a) == kind(b) && types_[a].is_mutable == types_[b].is_mutable && tag(a) == tag(b) &&
         arguments(a).size() == arguments(b).size();
}

/// Each instance of a struct has its own fields, but those of an enum share its variants.
TypeId Types::with_arguments(TypeId id, std::span<const TypeId> arguments) {
  if (kind(id) != TypeKind::Struct) return intern(types_[id], tag(id), arguments, parts_[id].name);
  const StructInfo& info = structs_[types_[id].count];
  return declared(TypeKind::Struct, tag(id), info.name, info.span, arguments, info.is_enum);
}

uint32_t Types::variant_of(TypeId tag, uint64_t bits) const {
  const std::vector<EnumInfo::Variant>& variants = enum_info(tag).variants;
  if (bits < variants.size() && variants[bits].value == bits) return bits;
  return std::ranges::find(variants, bits, &EnumInfo::Variant::value) - variants.begin();
}

std::string Types::variant_text(TypeId id, uint32_t variant,
                                const std::function<std::string(uint32_t)>& member_text) const {
  const StructInfo& info = struct_info(id);
  const Payload& payload = info.payloads[variant];
  const bool is_in_prelude = info.name == "Option" || info.name == "Result";
  std::string text = is_in_prelude ? "" : fmt::format("{}::", info.name);
  text += enum_info(member(id, 0)).variants[variant].name;
  if (payload.slots.empty()) return text;
  for (std::string_view before = payload.is_named ? " { " : "(";
       const Payload::Slot& slot : payload.slots) {
    text += std::exchange(before, ", ");
    if (payload.is_named) text.append(slot.name).append(": ");
    text += member_text(slot.member);
  }
  return text + (payload.is_named ? " }" : ")");
}

uint32_t Types::member_count(TypeId id) const {
  const Type type = types_[id];
  if (type.kind == TypeKind::Tuple) return tuple_members(id).size();
  if (type.kind == TypeKind::Struct) return struct_info(id).fields.size();
  return type.element ? type.count : 0;
}

TypeId Types::member(TypeId id, uint32_t index) const {
  const Type type = types_[id];
  if (type.kind == TypeKind::Tuple) return tuple_members(id)[index];
  if (type.kind == TypeKind::Struct) return struct_info(id).fields[index].type;
  return type.element;
}

bool Types::is_empty(TypeId id) const {
  if (kind(id) != TypeKind::Struct && kind(id) != TypeKind::Tuple) return false;
  for (uint32_t i = 0; i < member_count(id); ++i) {
    if (!is_empty(member(id, i))) return false;
  }
  return true;
}

bool Types::is_opaque(TypeId id) const {
  Type type = types_[id];
  while (type.kind == TypeKind::Array || type.kind == TypeKind::Slice ||
         type.kind == TypeKind::RuntimeArray) {
    type = types_[type.element];
  }
  return TypeKind::Image <= type.kind && type.kind <= TypeKind::SampledImage;
}

bool Types::holds_role(TypeId id, StructRole role) const {
  if (const TypeId element = types_[id].element) return holds_role(element, role);
  for (uint32_t i = 0; i < member_count(id); ++i) {
    if (holds_role(member(id, i), role)) return true;
  }
  return has_role(id, role);
}

bool Types::holds_reference(TypeId id) const {
  const Type type = types_[id];
  if (type.element) return type.kind == TypeKind::Reference || holds_reference(type.element);
  for (uint32_t i = 0; i < member_count(id); ++i) {
    if (holds_reference(member(id, i))) return true;
  }
  return false;
}

bool Types::holds_narrow(TypeId id) const {
  if (const TypeId element = types_[id].element) return holds_narrow(element);
  for (uint32_t i = 0; i < member_count(id); ++i) {
    if (holds_narrow(member(id, i))) return true;
  }
  return is_narrow(scalar_of(id));
}

std::optional<std::string_view> Types::message_of(TypeId id) const {
  if (arguments(id).size() != 1 || kind(arguments(id)[0]) != TypeKind::Text) return std::nullopt;
  return text_of(arguments(id)[0]);
}

std::string Types::name(TypeId id) const {
  std::string out;
  append_name(out, id);
  return out;
}

void Types::append_name(std::string& out, TypeId id) const {
  // Nested tuples can have a name exponentially longer than the program that made them.
  constexpr size_t kLongestName = 300;
  if (out.size() > kLongestName) {
    if (!out.ends_with("...")) out += "...";
    return;
  }
  if (is_closure(id)) {
    const TypeId code = part(id, ClosurePart::Code);
    out += kind(code) == TypeKind::Code ? "" : "fn ";
    return append_name(out, code);
  }
  const Type type = types_[id];
  const auto wrap = [&](std::string_view before, std::string_view after) {
    out += before;
    append_name(out, type.element);
    out += after;
  };
  switch (type.kind) {
    case TypeKind::Error:
    case TypeKind::Never:
    case TypeKind::Bool:
    case TypeKind::U8:
    case TypeKind::I8:
    case TypeKind::U16:
    case TypeKind::I16:
    case TypeKind::U32:
    case TypeKind::I32:
    case TypeKind::Usize:
    case TypeKind::Isize:
    case TypeKind::U64:
    case TypeKind::I64:
    case TypeKind::F16:
    case TypeKind::F32:
    case TypeKind::F64: out += kSimpleNames[id.index]; break;
    case TypeKind::Tuple:
      out += '(';
      for (std::string_view separator; const TypeId member : tuple_members(id)) {
        out += std::exchange(separator, ", ");
        append_name(out, member);
      }
      out += member_count(id) == 1 ? ",)" : ")";
      break;
    case TypeKind::Vector:
    case TypeKind::Matrix:
      out += kVectorPrefixes[scalar_of(id).index];
      out += is_quaternion(id) ? "Quat" : type.kind == TypeKind::Vector ? "Vec" : "Mat";
      if (!is_quaternion(id)) out += static_cast<char>('0' + type.count);
      if (is_oblong(id)) out += fmt::format("x{}", types_[type.element].count);
      if (id == ty::kVec3A || type.element == ty::kVec3A) out += 'A';
      break;
    case TypeKind::Array:
      wrap("[", "; ");
      append_name(out, arguments(id)[1]);
      out += ']';
      break;
    case TypeKind::Slice: wrap("[", "]"); break;
    case TypeKind::RuntimeArray: wrap("RuntimeArray<", ">"); break;
    case TypeKind::Reference: wrap(type.is_mutable ? "&mut " : "&", ""); break;
    case TypeKind::Struct:
    case TypeKind::Enum:
    case TypeKind::Item:
      out += parts_[id].name;
      append_arguments(out, arguments(id));
      break;
    case TypeKind::Parameter:
    case TypeKind::Code:
    case TypeKind::Hidden: out += parts_[id].name; break;
    case TypeKind::Projection:
      append_name(out, arguments(id)[0]);
      out.append("::").append(parts_[id].name);
      break;
    case TypeKind::Text: out += "str"; break;
    case TypeKind::Variable: out += kVariableNames[tag(id) % kVariableKinds]; break;
    case TypeKind::Value: out += value_name(arguments(id)[0], tag(id)); break;
    case TypeKind::Formula: out += formula_text(*this, id); break;
    case TypeKind::Image: out += image_name(image_info(id)); break;
    case TypeKind::Sampler: out += "Sampler"; break;
    case TypeKind::AccelerationStructure: out += "AccelerationStructure"; break;
    case TypeKind::SampledImage: wrap("SampledImage<", ">"); break;
  }
}

void Types::append_arguments(std::string& out, std::span<const TypeId> arguments) const {
  for (std::string_view separator = "<"; const TypeId argument : arguments) {
    out += std::exchange(separator, ", ");
    append_name(out, argument);
  }
  if (!arguments.empty()) out += '>';
}

std::string Types::member_name(TypeId id, uint32_t index) const {
  if (kind(id) == TypeKind::Struct) return std::string(struct_info(id).fields[index].name);
  if (kind(id) == TypeKind::Vector) return {"xyzw"[index]};
  if (kind(id) == TypeKind::Matrix) return fmt::format("{}_axis", "xyzw"[index]);
  return std::to_string(index);
}

}  // namespace gpuc
