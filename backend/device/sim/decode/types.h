// The size of each of a module's types in words, and where its parts lie in registers and memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backend/device/sim/code.h"
#include "backend/spirv/interface/layout.h"
#include "backend/spirv/read/module.h"
#include "frontend/base/error.h"

namespace gpuc::sim {

/// Of one value, and of all the registers of a program.
inline constexpr uint32_t kMaxWords = 1 << 22;

struct Type {
  spv::Op kind = spv::OpNop;
  /// As a value, with no padding. It stops growing just past `kMaxWords`.
  uint32_t words = 0;
  /// In memory that has no decorations to lay it out. The size stops growing as `words` does.
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  /// These three describe a scalar, or the scalars of a vector or matrix.
  Format format = Format::Word;
  bool is_float = false;
  bool is_signed = false;
  /// The type of the components, columns or elements, or what a pointer points to.
  uint32_t element = 0;
  /// 0 for an array whose length is set at run time.
  uint32_t length = 0;
  std::span<const uint32_t> members;
  /// The word at which each member begins in a value.
  std::vector<uint32_t> member_starts;
  /// The byte at which each begins in memory that has no decorations.
  std::vector<uint32_t> member_offsets;
  uint32_t depth = 0;
  /// What the simulator lacks to hold such a value, if anything.
  std::string lacking;

  bool is_array() const { return kind == spv::OpTypeArray || kind == spv::OpTypeRuntimeArray; }
};

enum class Packing : uint8_t {
  /// Distances are in registers, as in a value.
  Registers,
  /// Distances are in bytes, and each scalar is aligned to its size.
  Natural,
  /// Distances are in bytes, and decorations give them.
  Explicit,
};

/// A type in some memory.
struct Layout {
  uint32_t type = 0;
  Packing packing = Packing::Registers;
  run::MatrixLayout matrix;
};

struct Part {
  Layout layout;
  /// The offset of a member, or the stride of elements.
  uint32_t distance;
};

/// Where one scalar of a value lies.
struct Cell {
  uint32_t offset;
  Format format;
};

class Types {
 public:
  explicit Types(const spirv::Module& module) : module_(module) {}

  /// `length` is that of an array, or of a lane's share of a cooperative matrix, after
  /// specialisation.
  void add(const spirv::Instruction& declaration, uint64_t length);
  /// Throws a `Failure` if the simulator lacks the type.
  const Type& operator[](uint32_t id) const;
  /// Whether values of the type can be held in registers.
  bool fits(uint32_t id) const;

  Part member(Layout whole, uint32_t index) const;
  Part element(Layout whole) const;
  /// They are in the order of the value's registers.
  std::vector<Cell> cells(Layout layout) const;
  /// The bytes from the start to just past the last scalar.
  uint64_t extent(Layout layout) const;

 private:
  uint32_t include(Type& whole, uint32_t part, uint64_t count);
  void add_cells(Layout layout, uint32_t base, std::vector<Cell>& cells) const;

  const spirv::Module& module_;
  std::unordered_map<uint32_t, Type> types_;
};

/// `decode` catches it, to say where in the source it arose.
struct Lack : Failure {
  using Failure::Failure;
};

/// Throws the `Lack` "the simulator lacks ...".
[[noreturn]] void lacks(std::string_view what);

}  // namespace gpuc::sim
