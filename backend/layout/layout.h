// Where each part of a value lies in a buffer. A plain type lies as GLSL would put it, and a
// `#[repr(C)]` struct as a Rust host with glam does, whatever Vulkan makes of that.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "frontend/interface/interface.h"
#include "frontend/types/type.h"

namespace gpuc::backend {

using LayoutId = Id<struct LayoutTag>;

enum class Rules : uint8_t { Std140, Std430, Host };
inline std::string_view name_of(Rules rules) {
  constexpr std::string_view kNames[] = {"std140", "std430", "repr_c"};
  return kNames[static_cast<size_t>(rules)];
}

struct MemberLayout {
  LayoutId layout;
  uint64_t offset;
};

struct Layout {
  TypeId type;
  Rules rules;
  /// With the padding at its end. A slice adds nothing to it.
  uint64_t size = 0;
  uint64_t align = 1;
  /// The alignment that Vulkan asks for in a storage buffer, which is std430's.
  uint64_t base_align = 1;
  /// Between the elements of an array or slice, or the columns of a matrix.
  uint64_t stride = 0;
  LayoutId element;
  List<MemberLayout> members;
};

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline bool is_struct(TypeKind kind) { return kind == TypeKind::Struct || kind == TypeKind::Tuple; }
inline bool is_array(TypeKind kind) { return kind == TypeKind::Array || kind == TypeKind::Slice; }
inline bool is_buffer(Storage storage) {
  return storage == Storage::StorageBuffer || storage == Storage::Uniform ||
         storage == Storage::PushConstant;
}

/// What is left of a type without the arrays around it.
TypeId innermost(const Types& types, TypeId type);

/// Whether the global is an array of images, samplers or buffers.
bool is_descriptor_array(const Types& types, const Global& global);
/// What one descriptor of the global holds.
TypeId descriptor_type(const Types& types, const Global& global);

/// Layouts are interned. Every type given must be one that can live in a buffer.
class Layouts {
 public:
  explicit Layouts(const Types& types) : types_(types) {}

  LayoutId of(TypeId type, Rules rules);
  LayoutId of_buffer(const Global& global);

  Layout operator[](LayoutId id) const { return layouts_[id]; }
  MemberLayout member(LayoutId id, uint32_t index) const {
    return members_[layouts_[id].members][index];
  }

 private:
  void lay_out_vector(Layout& layout) const;
  void lay_out_array(Layout& layout);
  void lay_out_struct(Layout& layout);
  uint64_t align_inside(Rules rules, const Layout& part) const;

  const Types& types_;
  Store<LayoutId, Layout> layouts_;
  ListPool<MemberLayout> members_;
  std::unordered_map<uint64_t, LayoutId> known_;
};

}  // namespace gpuc::backend
