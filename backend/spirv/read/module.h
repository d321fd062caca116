// A SPIR-V binary, read back into instructions, definitions and blocks. Nothing here assumes that
// the module is valid: only that each instruction is well formed and each branch names a block.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/base/id.h"

namespace gpuc::spirv {

/// Older SPIRV-Headers lack this enumerator.
inline constexpr auto kMaximallyReconverges = static_cast<spv::ExecutionMode>(6023);

/// The ids of a module stay below this: the specification's universal limit.
inline constexpr uint32_t kMaxIdBound = 0x400000;

struct Instruction;
struct Function;
struct Block;

/// A place in `Module::instructions`. A plain `uint32_t` id is SPIR-V's own, and 0 is none.
using InstructionId = Id<Instruction>;
/// A place in `Module::functions`.
using FunctionId = Id<Function>;
/// A place in one function's `blocks`.
using BlockId = Id<Block>;

/// From `OpLine` or `DebugLine`. Line 0 is nowhere.
struct SourceLine {
  uint32_t file = 0;  ///< the id of an `OpString`
  uint32_t line = 0;
  uint32_t column = 0;
  explicit operator bool() const { return line != 0; }
};

struct Instruction {
  spv::Op opcode = spv::OpNop;
  uint32_t type = 0;
  uint32_t result = 0;
  InstructionId index;
  /// Where its first word stands in `Module::words()`.
  uint32_t offset = 0;
  /// The words after the opcode, the type and the result.
  std::span<const uint32_t> operands;
  /// For each of `operands`, whether it is an id.
  std::span<const uint8_t> is_id;
  SourceLine line;

  /// An operand word, or 0 past the last.
  uint32_t operand(size_t at) const { return at < operands.size() ? operands[at] : 0; }
  /// The literal string that begins at this operand word.
  std::string_view string(size_t at) const;
};

struct Decoration {
  static constexpr uint32_t kWhole = UINT32_MAX;
  spv::Decoration kind;
  uint32_t member = kWhole;
  std::span<const uint32_t> operands;
};

struct ExecutionMode {
  spv::ExecutionMode mode;
  /// Literals, or ids for a mode such as `LocalSizeId`.
  std::span<const uint32_t> operands;
};

struct EntryPoint {
  spv::ExecutionModel model;
  uint32_t function = 0;
  std::string_view name;
  std::span<const uint32_t> interface;
  std::vector<ExecutionMode> modes;

  const ExecutionMode* find_mode(spv::ExecutionMode mode) const;
};

/// From `OpSource` or `DebugSource`, with what continues them.
struct Source {
  uint32_t file = 0;  ///< the id of an `OpString`
  std::string_view path;
  std::string text;
};

struct SwitchCase {
  uint64_t value;
  uint32_t label;
};

struct Block {
  uint32_t label = 0;
  /// From the `OpLabel` to the terminator, both included.
  std::span<const Instruction> instructions;
  /// Its `OpLoopMerge` or `OpSelectionMerge`, if it has one, and the blocks that this names.
  const Instruction* merge = nullptr;
  BlockId merge_block;
  BlockId continue_block;
  /// Each once, in the terminator's order: true before false, default before the cases.
  std::vector<BlockId> successors;

  const Instruction& terminator() const { return instructions.back(); }
  bool is_loop_header() const { return merge != nullptr && merge->opcode == spv::OpLoopMerge; }
};

struct Function {
  uint32_t id = 0;
  /// From `OpFunction` to `OpFunctionEnd`, both included.
  std::span<const Instruction> instructions;
  std::vector<uint32_t> parameters;
  /// In the module's order, so the entry block is first. A mere declaration has none.
  Store<BlockId, Block> blocks;
};

/// Its parts point into its words, so it can be moved but not copied.
class Module {
 public:
  /// Throws a `Failure`, which begins with `path`, if the words are not a whole SPIR-V module.
  static Module read(std::string_view path, std::vector<uint32_t> words);

  Module() = default;
  Module(Module&&) = default;
  Module& operator=(Module&&) = default;

  std::span<const uint32_t> words() const { return words_; }
  /// As in the header: 0x00010500 is 1.5.
  uint32_t version() const { return words_[1]; }
  uint32_t id_bound() const { return words_[3]; }
  /// All of an instruction's words, the first included.
  std::span<const uint32_t> words_of(const Instruction& instruction) const;

  /// Null if nothing defines the id.
  const Instruction* find(uint32_t id) const;
  /// Throws a `Failure` if nothing defines the id.
  const Instruction& def(uint32_t id) const;
  /// The definition of a value's type.
  const Instruction& type_of(uint32_t id) const { return def(def(id).type); }
  /// The bits of a scalar constant, or the default of a specialisation constant.
  std::optional<uint64_t> constant(uint32_t id) const;
  /// The cases of an `OpSwitch`, less its default.
  std::vector<SwitchCase> cases_of(const Instruction& op_switch) const;

  /// Each is empty if there is none.
  std::string_view name(uint32_t id) const;
  std::string_view member_name(uint32_t id, uint32_t member) const;
  /// The text of an `OpString`, or the name of an `OpExtInstImport`.
  std::string_view string(uint32_t id) const;

  /// Those of the id and of its members.
  std::span<const Decoration> decorations(uint32_t id) const;
  /// The decoration's first operand, or 0 if it takes none. Nothing if it is absent.
  std::optional<uint32_t> decoration(uint32_t id, spv::Decoration kind) const;
  std::optional<uint32_t> member_decoration(uint32_t id, uint32_t member,
                                            spv::Decoration kind) const;

  bool has_capability(spv::Capability capability) const;
  bool has_extension(std::string_view extension) const;
  /// Whether the instruction only describes the program: a line, or a `NonSemantic` one that does
  /// not print.
  bool is_debug_info(const Instruction& instruction) const;
  /// Whether it is a `debugPrintfEXT`.
  bool is_print(const Instruction& instruction) const;

  /// Throws a `Failure` if the id is not a function's.
  FunctionId function_id(uint32_t id) const;
  const Function& function(uint32_t id) const { return functions[function_id(id)]; }
  /// The block with this label, in whichever function holds it. None if the id is no label.
  BlockId block_id(uint32_t label) const;

  std::vector<Instruction> instructions;
  std::vector<spv::Capability> capabilities;
  std::vector<std::string_view> extensions;
  std::vector<EntryPoint> entry_points;
  std::vector<Source> sources;
  Store<FunctionId, Function> functions;

 private:
  friend class ModuleReader;
  struct Definition {
    InstructionId instruction;
    /// A function's `FunctionId`, or a label's `BlockId`.
    uint32_t place = 0;
  };

  std::vector<uint32_t> words_;
  std::vector<uint8_t> is_id_;
  std::vector<Definition> definitions_;
  /// By id and member, each in 32 bits.
  std::unordered_map<uint64_t, std::string_view> names_;
  std::unordered_map<uint32_t, std::vector<Decoration>> decorations_;
};

/// The words of a file's bytes. Throws a `Failure` if they cannot be SPIR-V.
std::vector<uint32_t> words_from_bytes(std::string_view path, std::string_view bytes);

/// "OpIAdd".
std::string opcode_name(spv::Op opcode);
bool is_terminator(spv::Op opcode);

}  // namespace gpuc::spirv
