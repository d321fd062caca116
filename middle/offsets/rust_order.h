// Where rustc puts the fields of a struct that has no `#[repr(C)]`. Rust promises nothing here, but
// rust-gpu gives a buffer these offsets, and so does the host. rustc sorts the fields so as to need
// little padding, and so that an enum's unused values lie at one end.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/types/type.h"

namespace gpuc {

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// An enum or a `bool` inside a type, and how many values of its size lie outside the range of its
/// variants.
struct Niche {
  uint64_t values = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};
Niche niche_of(const EnumInfo& info, uint64_t bytes);

struct FieldBytes {
  uint64_t size;
  uint64_t align;
  Niche niche;
  /// The field lies at this offset or after it.
  uint64_t least_offset = 0;
};

struct Placement {
  /// The indices of the fields, from the first in memory to the last.
  std::vector<uint32_t> order;
  /// By the fields' indices.
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  Niche niche;
};

/// Each field follows the one before it, as in C and GLSL.
Placement place_in_order(std::span<const FieldBytes> fields);
/// `align` is the whole struct's. With `keeps_last`, only the fields before the last are sorted.
Placement place_as_rustc(std::span<const FieldBytes> fields, uint64_t align, bool keeps_last);

}  // namespace gpuc
