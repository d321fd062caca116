// Changes a module that has been read: new function bodies, and the ids, types, constants, names
// and decorations that they need, each in its section.
#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::spirv {

using Words = std::vector<uint32_t>;

/// Appends an instruction. `words` are all but the first.
void append(Words& out, spv::Op opcode, std::span<const uint32_t> words);
inline void append(Words& out, spv::Op opcode, std::initializer_list<uint32_t> words) {
  append(out, opcode, std::span(words.begin(), words.end()));
}

/// The words after the first of an `OpString` or an `OpName`.
Words id_and_text(uint32_t id, std::string_view text);

class ModuleEditor {
 public:
  explicit ModuleEditor(const Module& module);

  const Module& module() const { return module_; }

  /// Throws a `Failure` if the module has no id left.
  uint32_t new_id();
  /// The id of a scalar or vector type, pointer or constant, which is declared only if the module
  /// lacks it. `key` is its opcode and its words but for the result.
  uint32_t declare(const Words& key);
  /// The id of a new type, constant or global variable, with the same kind of `key`.
  uint32_t add_declaration(const Words& key);
  uint32_t bool_type() { return declare({spv::OpTypeBool}); }
  uint32_t uint_type() { return declare({spv::OpTypeInt, 32, 0}); }
  uint32_t uint_constant(uint32_t value) { return declare({spv::OpConstant, uint_type(), value}); }
  uint32_t local_pointer_to(uint32_t type) {
    return declare({spv::OpTypePointer, spv::StorageClassFunction, type});
  }
  /// The type that a local variable must have to hold this one's values: from SPIR-V 1.4, a twin
  /// without offsets and strides, to and from which `OpCopyLogical` converts.
  uint32_t local_type(uint32_t type, uint32_t depth = 0);

  /// The id of a new `OpString`.
  uint32_t add_string(std::string_view text);
  void name(uint32_t id, std::string_view name);
  void decorate(uint32_t id, spv::Decoration decoration, std::optional<uint32_t> operand = {});
  void decorate_member(uint32_t id, uint32_t member, spv::Decoration decoration, uint32_t operand);
  void add_capability(spv::Capability capability);
  /// These two change each entry point that has this function.
  void add_mode(uint32_t function, spv::ExecutionMode mode);
  void add_to_interface(uint32_t function, uint32_t variable);
  /// Drops the names and decorations of an id that is no longer defined.
  void forget(uint32_t id) { forgotten_.insert(id); }
  /// `words` go from `OpFunction` to `OpFunctionEnd`, and new functions may follow.
  void replace(const Function& function, Words words) { bodies_[function.id] = std::move(words); }

  Words finish() const;

 private:
  const Module& module_;
  uint32_t bound_;
  std::map<Words, uint32_t> declared_;
  std::map<uint32_t, uint32_t> local_types_;
  Words capabilities_;
  std::map<uint32_t, Words> interfaces_;
  Words modes_;
  Words strings_;
  Words names_;
  Words decorations_;
  Words declarations_;
  std::set<uint32_t> forgotten_;
  std::map<uint32_t, Words> bodies_;
};

}  // namespace gpuc::spirv
