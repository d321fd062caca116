// The size of each of a module's types in words, and where its parts lie in registers and memory.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backend/spirv/interface/layout.h"
#include "backend/spirv/read/module.h"

namespace gpuc::sim {

/// Of one value, and of all the registers of a program.
inline constexpr uint32_t kMaxWords = 1 << 22;

struct Type {
  spv::Op kind = spv::OpNop;
  /// As a value, with no padding. It stops growing just past `kMaxWords`.
  uint32_t words = 0;
  /// These three describe a scalar, or the scalars of a vector or matrix.
  bool is_wide = false;
  bool is_float = false;
  bool is_signed = false;
  /// The type of the components, columns or elements, or what a pointer points to.
  uint32_t element = 0;
  /// 0 for an array whose length is set at run time.
  uint32_t length = 0;
  std::span<const uint32_t> members;
  /// The word at which each member begins in a value.
  std::vector<uint32_t> member_starts;
  uint32_t depth = 0;
  /// What the simulator lacks to hold such a value, if anything.
  std::string_view lacking;

  bool is_array() const { return kind == spv::OpTypeArray || kind == spv::OpTypeRuntimeArray; }
};

/// A type in some memory.
struct Layout {
  uint32_t type = 0;
  /// Whether decorations give the offsets. Otherwise they are those of a value.
  bool is_explicit = false;
  run::MatrixLayout matrix;
};

struct Part {
  Layout layout;
  /// The offset of a member, or the stride of elements.
  uint32_t words;
};

class Types {
 public:
  explicit Types(const spirv::Module& module) : module_(module) {}

  /// `length` is that of an array, after specialisation.
  void add(const spirv::Instruction& declaration, uint64_t length);
  /// Throws a `Failure` if the simulator lacks the type.
  const Type& operator[](uint32_t id) const;
  /// Whether values of the type can be held in registers.
  bool fits(uint32_t id) const;

  Part member(Layout whole, uint32_t index) const;
  Part element(Layout whole) const;
  /// Where each word of a value lies in memory.
  std::vector<uint32_t> word_offsets(Layout layout) const;
  /// From the start to just past the last word.
  uint64_t extent(Layout layout) const;

 private:
  void include(Type& whole, uint32_t part, uint64_t count) const;
  void add_offsets(Layout layout, uint32_t base, std::vector<uint32_t>& offsets) const;

  const spirv::Module& module_;
  std::unordered_map<uint32_t, Type> types_;
};

/// Throws the `Failure` "the simulator lacks ...".
[[noreturn]] void lacks(std::string_view what);

}  // namespace gpuc::sim
