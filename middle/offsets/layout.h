// Where each part of a value lies in a buffer. A plain type lies as GLSL would put it. A
// `#[repr(C)]` struct, and every type of a `.rs` file, lies as it does in a Rust host with glam,
// whatever Vulkan makes of that. `size_of` and `transmute` go by the host's rules too.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/interface/interface.h"
#include "frontend/types/type.h"
#include "middle/offsets/rust_order.h"

namespace gpuc {

using LayoutId = Id<struct LayoutTag>;

/// `ReprC` keeps every struct's fields in order. `Rust` does so only where the struct says so.
enum class Rules : uint8_t { Std140, Std430, ReprC, Rust };
inline bool is_host(Rules rules) { return rules == Rules::ReprC || rules == Rules::Rust; }
inline std::string_view name_of(Rules rules) {
  constexpr std::string_view kNames[] = {"std140", "std430", "repr_c", "rust"};
  return kNames[static_cast<size_t>(rules)];
}

/// An enum with no `repr` has 4 bytes in a buffer, and as few as it can to rustc.
enum class EnumSizes : uint8_t { Word, AsRustc };

struct MemberLayout {
  LayoutId layout;
  uint64_t offset = 0;
  /// How many members lie before it. Those of no size count as the last.
  uint32_t position = 0;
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
  /// In the order of their declaration, which need not be that of their offsets.
  List<MemberLayout> members;
  /// How many of them have a size. SPIR-V has no struct without one, so a buffer leaves the rest
  /// out.
  uint32_t stored_members = 0;
  /// The part that has the most invalid values, by which rustc orders the fields around it.
  Niche niche;
  /// Some struct in it has its members in another order than they were declared in, or leaves
  /// one out.
  bool is_reordered = false;
};

inline bool is_struct(TypeKind kind) { return kind == TypeKind::Struct || kind == TypeKind::Tuple; }
inline bool is_array(TypeKind kind) { return kind == TypeKind::Array || kind == TypeKind::Slice; }
inline bool is_buffer(Storage storage) {
  return storage == Storage::StorageBuffer || storage == Storage::Uniform ||
         storage == Storage::PushConstant || storage == Storage::ShaderRecord;
}

/// What is left of a type without the arrays around it.
TypeId innermost(const Types& types, TypeId type);
bool is_repr_c(const Types& types, TypeId type);

/// Whether the global is an array of images, samplers or buffers.
bool is_descriptor_array(const Types& types, const Global& global);
/// What one descriptor of the global holds.
TypeId descriptor_type(const Types& types, const Global& global);

/// Layouts are interned. No type that is given may hold a reference or an image.
class Layouts {
 public:
  explicit Layouts(const Types& types, EnumSizes enums = EnumSizes::Word)
      : types_(types), enums_(enums) {}

  LayoutId of(TypeId type, Rules rules);
  LayoutId of_buffer(const Global& global);

  Layout operator[](LayoutId id) const { return layouts_[id]; }
  MemberLayout member(LayoutId id, uint32_t index) const {
    return members_[layouts_[id].members][index];
  }
  /// The indices of a struct's stored members, from the lowest offset to the highest.
  std::vector<uint32_t> memory_order(LayoutId id) const;

 private:
  void lay_out_vector(Layout& layout) const;
  void lay_out_array(Layout& layout);
  void lay_out_struct(Layout& layout);
  uint64_t align_inside(Rules rules, const Layout& part) const;

  const Types& types_;
  EnumSizes enums_;
  Store<LayoutId, Layout> layouts_;
  ListPool<MemberLayout> members_;
  std::unordered_map<uint64_t, LayoutId> known_;
};

}  // namespace gpuc
