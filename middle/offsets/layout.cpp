#include "middle/offsets/layout.h"

#include <algorithm>
#include <vector>

namespace gpuc {
namespace {

uint64_t least_bytes(const EnumInfo& info) {
  if (info.variants.size() <= 1) return 0;
  const auto value = [](const EnumInfo::Variant& each) { return static_cast<int32_t>(each.value); };
  const auto [low, high] = std::ranges::minmax(info.variants, {}, value);
  for (const int bytes : {1, 2}) {
    const int32_t values = 1 << 8 * bytes;
    const int32_t least = value(low) < 0 ? -values / 2 : 0;
    if (least <= value(low) && value(high) < least + values) return bytes;
  }
  return 4;
}

}  // namespace

TypeId innermost(const Types& types, TypeId type) {
  while (is_array(types.kind(type))) type = types[type].element;
  return type;
}

bool is_repr_c(const Types& types, TypeId type) {
  return types.kind(type) == TypeKind::Struct && types.struct_info(type).repr_c;
}

bool is_descriptor_array(const Types& types, const Global& global) {
  if (global.storage == Storage::Address) return false;
  const TypeKind kind = types.kind(global.type);
  return kind == TypeKind::RuntimeArray || (global.storage == Storage::Opaque && is_array(kind));
}

TypeId descriptor_type(const Types& types, const Global& global) {
  return is_descriptor_array(types, global) ? types[global.type].element : global.type;
}

LayoutId Layouts::of_buffer(const Global& global) {
  const TypeId type = descriptor_type(types_, global);
  if (global.packing != BlockPacking::Usual) {
    return of(type, global.packing == BlockPacking::Std140 ? Rules::Std140 : Rules::Std430);
  }
  const Rules glsl = global.storage == Storage::Uniform ? Rules::Std140 : Rules::Std430;
  return of(type, global.convention == Convention::RustGpu ? Rules::Rust : glsl);
}

std::vector<uint32_t> Layouts::memory_order(LayoutId id) const {
  std::vector<uint32_t> order(layouts_[id].members.size);
  for (uint32_t i = 0; i < order.size(); ++i) order[member(id, i).position] = i;
  order.resize(layouts_[id].stored_members);
  return order;
}

LayoutId Layouts::of(TypeId type, Rules rules) {
  // An array of the host's structs is the host's array, even where std140 would pad it.
  if (!is_host(rules) && is_repr_c(types_, innermost(types_, type))) rules = Rules::ReprC;
  const uint64_t key = uint64_t{type.index} << 2 | static_cast<uint64_t>(rules);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  Layout layout{type, rules};
  const TypeKind kind = types_.kind(type);
  if (is_struct(kind)) {
    lay_out_struct(layout);
  } else if (is_array(kind) || kind == TypeKind::Matrix) {
    lay_out_array(layout);
  } else {
    lay_out_vector(layout);
  }
  return known_[key] = layouts_.add(layout);
}

// Or a scalar, as a vector of one.
void Layouts::lay_out_vector(Layout& layout) const {
  const TypeId scalar = types_.scalar_of(layout.type);
  uint64_t bytes = scalar == ty::kBool ? 1 : Types::bits(scalar) / 8;
  if (enums_ == EnumSizes::AsRustc && scalar == ty::kIsize && layout.type != scalar) {
    bytes = least_bytes(types_.enum_info(layout.type));
  }
  const uint32_t count = std::max(types_.member_count(layout.type), 1U);
  layout.base_align = bytes * (count == 3 ? 4 : count);
  // Of glam's vectors only `Vec3A` and `Vec4` are SIMD registers.
  const bool is_register = layout.type == ty::kVec3A || (scalar == ty::kF32 && count == 4);
  layout.size = is_register ? 16 : bytes * count;
  layout.align = is_host(layout.rules) && !is_register ? bytes : layout.base_align;
  layout.align = std::max<uint64_t>(layout.align, 1);
  if (types_.kind(layout.type) == TypeKind::Enum) {
    layout.niche = niche_of(types_.enum_info(layout.type), bytes);
  } else if (layout.type == ty::kBool) {
    layout.niche = {.values = 254, .bytes = 1};
  }
}

// Or a matrix, as an array of its columns.
void Layouts::lay_out_array(Layout& layout) {
  const Type type = types_[layout.type];
  layout.element = of(type.element, layout.rules);
  const Layout element = layouts_[layout.element];
  layout.base_align = element.base_align;
  layout.align = layout.rules == Rules::Std140 ? round_up(element.align, 16) : element.align;
  layout.stride = round_up(element.size, layout.align);
  layout.size = layout.stride * type.count;
  if (type.kind == TypeKind::Array) layout.niche = element.niche;
  layout.is_reordered = element.is_reordered;
  // glam keeps a `Mat2` in one SIMD register.
  if (is_host(layout.rules) && type.kind == TypeKind::Matrix && layout.size == 16) {
    layout.align = 16;
  }
}

// A host's struct keeps its own bytes inside a plain one, which puts it where GLSL would.
uint64_t Layouts::align_inside(Rules rules, const Layout& part) const {
  if (rules == part.rules || types_.is_empty(part.type)) return part.align;
  const uint64_t align = std::max(part.align, part.base_align);
  return rules == Rules::Std140 ? round_up(align, 16) : align;
}

void Layouts::lay_out_struct(Layout& layout) {
  if (types_.kind(layout.type) == TypeKind::Struct) {
    layout.align = std::max(types_.struct_info(layout.type).align, 1U);
  }
  if (types_.member_count(layout.type) == 0) return;
  std::vector<MemberLayout> members;
  std::vector<FieldBytes> fields;
  bool is_placed_by_hand = false;
  for (uint32_t i = 0; i < types_.member_count(layout.type); ++i) {
    members.push_back({of(types_.member(layout.type, i), layout.rules)});
    const Layout part = layouts_[members.back().layout];
    const uint64_t align = align_inside(layout.rules, part);
    const uint64_t size = part.rules == layout.rules ? part.size : round_up(part.size, align);
    const Field asked = types_.kind(layout.type) == TypeKind::Struct
                            ? types_.struct_info(layout.type).fields[i]
                            : Field();
    is_placed_by_hand |= asked.offset || asked.align > 1;
    fields.push_back(
        {size, std::max<uint64_t>(align, asked.align), part.niche, asked.offset.value_or(0)});
    layout.align = std::max(layout.align, fields.back().align);
    layout.base_align = std::max(layout.base_align, part.base_align);
  }
  // rustc leaves the last field of a tuple in place, as it does a slice, which must end the struct.
  const bool keeps_last = types_.kind(layout.type) == TypeKind::Tuple ||
                          types_.kind(layouts_[members.back().layout].type) == TypeKind::Slice;
  Placement placed =
      layout.rules == Rules::Rust && !is_repr_c(types_, layout.type) && !is_placed_by_hand
          ? place_as_rustc(fields, layout.align, keeps_last)
          : place_in_order(fields);
  const auto is_stored = [&](uint32_t i) {
    return !types_.is_empty(types_.member(layout.type, i));
  };
  const size_t left_out = std::ranges::stable_partition(placed.order, is_stored).size();
  layout.stored_members = members.size() - left_out;
  layout.is_reordered = left_out != 0;
  for (uint32_t position = 0; const uint32_t i : placed.order) {
    members[i].offset = placed.offsets[i];
    members[i].position = position++;
    layout.is_reordered |= members[i].position != i || layouts_[members[i].layout].is_reordered;
  }
  layout.size = placed.end;
  layout.niche = placed.niche;
  // A device address lies as a 64-bit number does.
  if (layout.rules == Rules::Std140 && layout.stored_members != 0 &&
      !types_.has_role(layout.type, StructRole::Address)) {
    layout.align = round_up(layout.align, 16);
  }
  layout.size = round_up(layout.size, layout.align);
  layout.members = members_.add(members);
}

}  // namespace gpuc
