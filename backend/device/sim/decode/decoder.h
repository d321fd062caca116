// What the files of this folder share while they turn SPIR-V into `Code`. Each takes one family of
// instructions.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "backend/device/sim/code.h"
#include "backend/device/sim/decode/builder.h"
#include "backend/device/sim/decode/types.h"
#include "backend/spirv/read/module.h"

namespace gpuc::sim {

using spirv::Instruction;

/// Throws a `Failure` that names whatever the simulator lacks.
Code decode(const spirv::Module& module, std::string_view entry,
            const std::map<uint32_t, uint64_t>& spec_constants, uint32_t subgroup_size);

struct Pointer {
  spv::StorageClass storage;
  Reg descriptor;
  Reg offset;
  Layout layout;
  /// As in `Address`.
  uint32_t alignment = 1;

  Address address() const;
  Value words() const { return {offset, descriptor}; }
};

class Decoder {
 public:
  Decoder(const spirv::Module& module, Code& code)
      : module(module), code(code), types(module), builder(code) {}

  /// A global variable is set up when it is first asked for.
  const Value& value(uint32_t id);
  void define(uint32_t id, Value value) { values_[id] = std::move(value); }
  const Type& type_of(uint32_t id) const { return types[module.def(id).type]; }
  /// The components of a scalar, vector or matrix.
  Scalars scalars(uint32_t id) { return split(value(id), type_of(id).format); }
  Scalar scalar(uint32_t id) { return scalars(id).at(0); }
  Reals reals(uint32_t id);
  /// A step that checks an integer as an index, which lacks only its base, length and stride.
  Index as_index(uint32_t id);
  /// The value of a constant after specialisation.
  uint64_t constant(uint32_t id);

  Pointer pointer(uint32_t id);
  /// Gives the pointer's value, and remembers its layout.
  Value point(uint32_t id, const Pointer& pointer);

  /// Calls `each` with the first component of every operand from `first_operand` on, then with the
  /// second, and so on. A scalar operand goes with every component.
  Value componentwise(const Instruction& in, size_t first_operand,
                      const std::function<Scalar(const Scalars&)>& each);
  Value componentwise(const Instruction& in, size_t first_operand, const Operation& operation);

  const spirv::Module& module;
  Code& code;
  Types types;
  Builder builder;
  /// Whether workgroup memory is laid out by decorations, in blocks that all begin at byte 0.
  bool workgroup_has_blocks = false;
  /// The register of an invocation's clock, once something has read it.
  std::optional<Reg> clock;

 private:
  std::unordered_map<uint32_t, Value>& values_ = code.registers;
  std::unordered_map<uint32_t, Layout> layouts_;
};

/// Each appends an instruction's steps and gives its value, which is empty if it has none. It gives
/// nothing if the instruction is not of its family.
using Decoded = std::optional<Value>;
Decoded decode_arithmetic(Decoder& decoder, const Instruction& in);
Decoded decode_conversion(Decoder& decoder, const Instruction& in);
Decoded decode_dot_product(Decoder& decoder, const Instruction& in);
Decoded decode_composite(Decoder& decoder, const Instruction& in);
Decoded decode_glsl(Decoder& decoder, const Instruction& in);
Decoded decode_memory(Decoder& decoder, const Instruction& in);
Decoded decode_group(Decoder& decoder, const Instruction& in);
Decoded decode_matrix(Decoder& decoder, const Instruction& in);
Decoded decode_image(Decoder& decoder, const Instruction& in);
/// Tries them all, and defines the result.
void decode_instruction(Decoder& decoder, const Instruction& in);

/// Decodes the entry point's function and all that it calls.
void decode_functions(Decoder& decoder, uint32_t entry_function);

/// Gives registers to the entry point's inputs and outputs.
void declare_stage_variables(Decoder& decoder, const spirv::EntryPoint& entry);
/// Lists a storage image even if the code never names it, as a run gives them all back.
void declare_if_storage_image(Decoder& decoder, const Instruction& variable);
/// A pointer to any other variable, which is set up by steps at the builder's cursor.
Value declare_variable(Decoder& decoder, const Instruction& variable);

/// The part of a struct, or of an array, vector or matrix, that a pointer points to.
Pointer member_of(Decoder& decoder, Pointer pointer, uint32_t index);
Pointer element_of(Decoder& decoder, Pointer pointer, Index index);
Pointer follow_indices(Decoder& decoder, Pointer pointer, std::span<const uint32_t> indices);
/// Moves a pointer by `count * stride` bytes, with no check. `count` is signed.
void advance(Builder& builder, Pointer& pointer, Scalar count, uint32_t stride);
/// The length of the array that a pointer points to.
Reg length_of(Decoder& decoder, const Pointer& array);
Decoded decode_pointer(Decoder& decoder, const Instruction& in);

/// The sum stops at the least or greatest value of its type.
Scalar saturating_add(Builder& builder, Scalar a, Scalar b, bool is_signed);

Value load(Decoder& decoder, const Pointer& pointer);
void store(Decoder& decoder, const Pointer& pointer, const Value& value);

}  // namespace gpuc::sim
