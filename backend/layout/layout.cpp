#include "backend/layout/layout.h"

#include <algorithm>
#include <vector>

namespace gpuc::backend {

TypeId innermost(const Types& types, TypeId type) {
  while (is_array(types.kind(type))) type = types[type].element;
  return type;
}

bool is_descriptor_array(const Types& types, const Global& global) {
  const TypeKind kind = types.kind(global.type);
  return kind == TypeKind::RuntimeArray || (global.storage == Storage::Opaque && is_array(kind));
}

TypeId descriptor_type(const Types& types, const Global& global) {
  return is_descriptor_array(types, global) ? types[global.type].element : global.type;
}

LayoutId Layouts::of_buffer(const Global& global) {
  return of(descriptor_type(types_, global),
            global.storage == Storage::Uniform ? Rules::Std140 : Rules::Std430);
}

LayoutId Layouts::of(TypeId type, Rules rules) {
  // An array of the host's structs is the host's array, even where std140 would pad it.
  const TypeId inner = innermost(types_, type);
  if (types_.kind(inner) == TypeKind::Struct && types_.struct_info(inner).repr_c) {
    rules = Rules::Host;
  }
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
  const uint64_t bytes = Types::bits(scalar) / 8;
  const uint32_t count = std::max(types_.member_count(layout.type), 1U);
  layout.size = bytes * count;
  layout.base_align = bytes * (count == 3 ? 4 : count);
  // Of glam's vectors only `Vec4` is a SIMD register.
  const uint64_t host_align = scalar == ty::kF32 && count == 4 ? 16 : bytes;
  layout.align = layout.rules == Rules::Host ? host_align : layout.base_align;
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
  // glam keeps a `Mat2` in one SIMD register.
  if (layout.rules == Rules::Host && type.kind == TypeKind::Matrix && type.count == 2) {
    layout.align = 16;
  }
}

// A host's struct keeps its own bytes inside a plain one, which puts it where GLSL would.
uint64_t Layouts::align_inside(Rules rules, const Layout& part) const {
  if (rules == part.rules) return part.align;
  const uint64_t align = std::max(part.align, part.base_align);
  return rules == Rules::Std140 ? round_up(align, 16) : align;
}

void Layouts::lay_out_struct(Layout& layout) {
  std::vector<MemberLayout> members;
  if (types_.kind(layout.type) == TypeKind::Struct) {
    layout.align = std::max(types_.struct_info(layout.type).align, 1U);
  }
  for (uint32_t i = 0; i < types_.member_count(layout.type); ++i) {
    const LayoutId id = of(types_.member(layout.type, i), layout.rules);
    const Layout part = layouts_[id];
    const uint64_t align = align_inside(layout.rules, part);
    const uint64_t offset = round_up(layout.size, align);
    members.push_back({id, offset});
    layout.size = offset + (part.rules == layout.rules ? part.size : round_up(part.size, align));
    layout.align = std::max(layout.align, align);
    layout.base_align = std::max(layout.base_align, part.base_align);
  }
  if (layout.rules == Rules::Std140) layout.align = round_up(layout.align, 16);
  layout.size = round_up(layout.size, layout.align);
  layout.members = members_.add(members);
}

}  // namespace gpuc::backend
