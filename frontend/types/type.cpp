#include "frontend/types/type.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/hash.h"

namespace gpuc {
namespace {

constexpr std::string_view kSimpleNames[] = {"{error}", "!",   "bool", "u32", "i32", "usize",
                                             "isize",   "u64", "i64",  "f32", "f64"};
constexpr std::string_view kVectorPrefixes[] = {"",      "",    "B",   "U", "I", "USize",
                                                "ISize", "U64", "I64", "",  "D"};
constexpr std::string_view kDimNames[] = {"1D", "2D", "3D", "cube", "rect", "buffer", "subpass"};

std::string image_name(const ImageInfo& image) {
  std::string name = fmt::format("Image!({}, type={}", kDimNames[static_cast<size_t>(image.dim)],
                                 kSimpleNames[image.scalar.index]);
  if (image.sampled != Known::Unknown) {
    name += image.sampled == Known::Yes ? ", sampled" : ", sampled=false";
  }
  if (image.depth == Known::Yes) name += ", depth";
  if (image.arrayed) name += ", arrayed";
  if (image.multisampled) name += ", multisampled";
  return name + ")";
}

}  // namespace

size_t Types::Hash::operator()(const Type& type) const {
  const uint64_t head = static_cast<uint64_t>(type.kind) * 2 + (type.is_mutable ? 1 : 0);
  return hash_mix(hash_mix(head << 32, type.element.index), type.count);
}

Types::Types() {
  for (uint32_t kind = 0; kind < ty::kUnit.index; ++kind) types_.add({static_cast<TypeKind>(kind)});
  tuple({});
  types_.add({TypeKind::Vector, false, ty::kF32, 3});
}

TypeId Types::intern(const Type& type) {
  const auto [entry, added] = interned_.try_emplace(type);
  if (added) entry->second = types_.add(type);
  return entry->second;
}

TypeId Types::vector(TypeId scalar, uint32_t count) {
  return intern({TypeKind::Vector, false, scalar, count});
}

TypeId Types::matrix(uint32_t size) {
  return intern({TypeKind::Matrix, false, vector(ty::kF32, size), size});
}

TypeId Types::array(TypeId element, uint32_t count) {
  return intern({TypeKind::Array, false, element, count});
}

TypeId Types::slice(TypeId element) { return intern({TypeKind::Slice, false, element}); }

TypeId Types::runtime_array(TypeId element) {
  return intern({TypeKind::RuntimeArray, false, element});
}

TypeId Types::maybe_uninit(TypeId element) {
  return intern({TypeKind::MaybeUninit, false, element, 1});
}

TypeId Types::reference(TypeId target, bool is_mutable) {
  return intern({TypeKind::Reference, is_mutable, target});
}

TypeId Types::tuple(std::span<const TypeId> members) {
  size_t hash = members.size();
  for (const TypeId member : members) hash = hash_mix(hash, member.index);
  for (auto [entry, end] = tuples_by_hash_.equal_range(hash); entry != end; ++entry) {
    if (std::ranges::equal(tuple_members(entry->second), members)) return entry->second;
  }
  const TypeId id = types_.add({TypeKind::Tuple, false, {}, static_cast<uint32_t>(tuples_.size())});
  tuples_.emplace_back(members.begin(), members.end());
  tuples_by_hash_.emplace(hash, id);
  return id;
}

TypeId Types::image(const ImageInfo& info) {
  const uint32_t index = std::ranges::find(images_, info) - images_.begin();
  if (index == images_.size()) images_.push_back(info);
  return intern({TypeKind::Image, false, {}, index});
}

TypeId Types::sampler() { return intern({TypeKind::Sampler}); }

TypeId Types::sampled_image(TypeId image) { return intern({TypeKind::SampledImage, false, image}); }

TypeId Types::add_struct(StructInfo info) {
  structs_.push_back(std::move(info));
  return types_.add({TypeKind::Struct, false, {}, static_cast<uint32_t>(structs_.size() - 1)});
}

TypeId Types::add_enum(EnumInfo info) {
  enums_.push_back(std::move(info));
  return types_.add({TypeKind::Enum, false, {}, static_cast<uint32_t>(enums_.size() - 1)});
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

bool Types::is_opaque(TypeId id) const {
  Type type = types_[id];
  while (type.kind == TypeKind::Array || type.kind == TypeKind::Slice ||
         type.kind == TypeKind::RuntimeArray) {
    type = types_[type.element];
  }
  return type.kind >= TypeKind::Image;
}

bool Types::holds_reference(TypeId id) const {
  const Type type = types_[id];
  if (type.element) return type.kind == TypeKind::Reference || holds_reference(type.element);
  for (uint32_t i = 0; i < member_count(id); ++i) {
    if (holds_reference(member(id, i))) return true;
  }
  return false;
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
    case TypeKind::U32:
    case TypeKind::I32:
    case TypeKind::Usize:
    case TypeKind::Isize:
    case TypeKind::U64:
    case TypeKind::I64:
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
      out += fmt::format("{}Vec{}{}", kVectorPrefixes[type.element.index], type.count,
                         id == ty::kVec3A ? "A" : "");
      break;
    case TypeKind::Matrix: out += fmt::format("Mat{}", type.count); break;
    case TypeKind::Array: wrap("[", fmt::format("; {}]", type.count)); break;
    case TypeKind::Slice: wrap("[", "]"); break;
    case TypeKind::RuntimeArray: wrap("RuntimeArray<", ">"); break;
    case TypeKind::MaybeUninit: wrap("MaybeUninit<", ">"); break;
    case TypeKind::Reference: wrap(type.is_mutable ? "&mut " : "&", ""); break;
    case TypeKind::Struct: out += struct_info(id).name; break;
    case TypeKind::Enum: out += enum_info(id).name; break;
    case TypeKind::Image: out += image_name(image_info(id)); break;
    case TypeKind::Sampler: out += "Sampler"; break;
    case TypeKind::SampledImage: wrap("SampledImage<", ">"); break;
  }
}

std::string Types::member_name(TypeId id, uint32_t index) const {
  if (kind(id) == TypeKind::Struct) return std::string(struct_info(id).fields[index].name);
  if (kind(id) == TypeKind::Vector) return {"xyzw"[index]};
  if (kind(id) == TypeKind::Matrix) return fmt::format("{}_axis", "xyzw"[index]);
  return std::to_string(index);
}

}  // namespace gpuc
