// Where the values of an entry point come from, through variables and calls. The answers ignore
// the order of instructions, so a value may come from any store to its variable.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/spirv/interface/slot.h"
#include "backend/spirv/read/module.h"

namespace gpuc::compare {

/// Whether the instruction writes through its first operand, as a store or an atomic does.
bool is_store(spv::Op op);
bool is_atomic(spv::Op op);
/// The id of what such an instruction writes.
uint32_t stored_value(const spirv::Instruction& store);

class Flow {
 public:
  Flow(const spirv::Module& module, uint32_t entry_function);

  /// Visits the instructions of `functions`, less debug information.
  void for_each_instruction(const std::function<void(const spirv::Instruction&)>& visit) const;

  /// The variable or parameter that a pointer or an image is taken from.
  uint32_t root_of(uint32_t id) const;
  /// The binding of a variable, if it has one.
  std::optional<run::Slot> slot_of(uint32_t variable) const;
  /// The number of an instruction of GLSL.std.450, and 0 for any other.
  uint32_t function_of(const spirv::Instruction& in) const;

  /// What is stored in a variable, passed for a parameter or returned by a function. A pointer
  /// parameter and the variables that are passed for it flow into each other.
  std::span<const uint32_t> inflow(uint32_t id) const;

  /// Visits the definitions that the ids depend on, each once, and goes on from those for which
  /// `visit` is true.
  void slice(std::vector<uint32_t> ids,
             const std::function<bool(const spirv::Instruction&)>& visit) const;

  /// The inputs that an instruction's operands depend on, each with the option that gives it.
  std::vector<std::string> inputs_behind(const spirv::Instruction& in) const;

  const spirv::Module& module;
  /// The entry point's, and all that it calls.
  std::vector<const spirv::Function*> functions;
  /// Those to memory that outlives the invocation: buffers, images, outputs and workgroup memory.
  std::vector<const spirv::Instruction*> stores;

 private:
  void add_call(const spirv::Instruction& call);
  void add_store(const spirv::Instruction& store);
  std::string input_name(const spirv::Instruction& in) const;

  std::unordered_map<uint32_t, std::vector<uint32_t>> inflow_;
};

}  // namespace gpuc::compare
