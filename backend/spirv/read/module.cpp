#include "backend/spirv/read/module.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kSwappedMagic = 0x03022307;
constexpr std::string_view kDebugInfoSet = "NonSemantic.Shader.DebugInfo";

uint64_t name_key(uint32_t id, uint32_t member) { return uint64_t{id} << 32 | member; }

bool is_id_operand(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_TYPE_ID ||
         type == SPV_OPERAND_TYPE_SCOPE_ID || type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

}  // namespace

class ModuleReader {
 public:
  ModuleReader(std::string_view path, Module& module) : path_(path), module_(module) {}

  void read() {
    check_header();
    parse();
    index_definitions();
    for (const Instruction& instruction : module_.instructions) note(instruction);
    assign_lines();
    find_functions();
    for (Function& function : module_.functions) link_blocks(function);
    if (module_.capabilities.empty()) fail("it is cut short after its header");
    for (const EntryPoint& entry : module_.entry_points) {
      const Instruction* function = module_.find(entry.function);
      if (function == nullptr || function->opcode != spv::OpFunction) {
        fail(fmt::format("the function of entry point `{}` is missing; is the file cut short?",
                         entry.name));
      }
    }
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw Failure(fmt::format("{}: cannot be read as SPIR-V: {}", path_, cause));
  }

  void check_header() const {
    const std::vector<uint32_t>& words = module_.words_;
    if (words.empty()) fail("it is empty");
    if (words[0] == kSwappedMagic) fail("its words are big-endian, and Vulkan takes the host's");
    if (words[0] != spv::MagicNumber) fail("it does not begin with SPIR-V's magic number");
    if (words.size() < kHeaderWords) fail("it is cut short in its header");
    if (module_.id_bound() > kMaxIdBound) {
      fail(fmt::format("its id bound, {}, is over the limit of {}", words[3], kMaxIdBound));
    }
    // The parser can only say where it stopped, so the commonest damage is named here.
    for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
      const size_t count = words[at] >> spv::WordCountShift;
      if (count == 0) fail(fmt::format("the instruction at word {} has no length", at));
      if (count > words.size() - at) {
        fail(fmt::format("it is cut short in the instruction at word {}", at));
      }
    }
  }

  void parse() {
    module_.is_id_.resize(module_.words_.size());
    const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(
        spvContextCreate(SPV_ENV_UNIVERSAL_1_6), spvContextDestroy);
    const auto on_instruction = [](void* reader, const spv_parsed_instruction_t* parsed) {
      static_cast<ModuleReader*>(reader)->add(*parsed);
      return SPV_SUCCESS;
    };
    spv_diagnostic raw = nullptr;
    // The parser only says where the operands are, and they are read from the module's own words.
    const std::vector<uint32_t> words = for_any_parser(module_.words_);
    const spv_result_t result = spvBinaryParse(context.get(), this, words.data(), words.size(),
                                               nullptr, on_instruction, &raw);
    const std::unique_ptr<spv_diagnostic_t, void (*)(spv_diagnostic)> complaint(
        raw, spvDiagnosticDestroy);
    if (result != SPV_SUCCESS) fail(complaint ? complaint->error : "it is malformed");
  }

  void add(const spv_parsed_instruction_t& parsed) {
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      if (is_id_operand(operand.type)) module_.is_id_[next_word_ + operand.offset] = 1;
    }
    const size_t skipped = 1 + (parsed.type_id != 0 ? 1 : 0) + (parsed.result_id != 0 ? 1 : 0);
    const size_t count = parsed.num_words - skipped;
    module_.instructions.push_back({
        .opcode = static_cast<spv::Op>(parsed.opcode),
        .type = parsed.type_id,
        .result = parsed.result_id,
        .index = InstructionId(module_.instructions.size()),
        .offset = next_word_,
        .operands = std::span(module_.words_).subspan(next_word_ + skipped, count),
        .is_id = std::span(module_.is_id_).subspan(next_word_ + skipped, count),
    });
    next_word_ += parsed.num_words;
  }

  void index_definitions() {
    module_.definitions_.resize(module_.id_bound());
    for (const Instruction& instruction : module_.instructions) {
      const uint32_t id = instruction.result;
      if (id == 0) continue;
      if (id >= module_.id_bound()) {
        fail(fmt::format("%{} is not below the id bound, {}", id, module_.id_bound()));
      }
      if (module_.definitions_[id].instruction) fail(fmt::format("%{} is defined twice", id));
      module_.definitions_[id].instruction = instruction.index;
    }
  }

  /// Records what an instruction says about the module or about an id.
  void note(const Instruction& in) {
    switch (in.opcode) {
      case spv::OpCapability:
        module_.capabilities.push_back(static_cast<spv::Capability>(in.operand(0)));
        break;
      case spv::OpExtension: module_.extensions.push_back(in.string(0)); break;
      case spv::OpEntryPoint: add_entry_point(in); break;
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId: add_mode(in); break;
      case spv::OpName:
        module_.names_[name_key(in.operand(0), Decoration::kWhole)] = in.string(1);
        break;
      case spv::OpMemberName:
        module_.names_[name_key(in.operand(0), in.operand(1))] = in.string(2);
        break;
      case spv::OpDecorate:
      case spv::OpDecorateId:
      case spv::OpDecorateString: decorate(in, Decoration::kWhole, 1); break;
      case spv::OpMemberDecorate:
      case spv::OpMemberDecorateString: decorate(in, in.operand(1), 2); break;
      case spv::OpGroupDecorate:
      case spv::OpGroupMemberDecorate:
        fail("it uses decoration groups, which `spirv-opt --flatten-decorations` removes");
      case spv::OpSource:
        if (in.operands.size() > 2) add_source(in.operand(2), in.string(3));
        break;
      case spv::OpSourceContinued: continue_source(in.string(0)); break;
      case spv::OpExtInst:
        if (is_debug(in, NonSemanticShaderDebugInfo100DebugSource)) {
          add_source(in.operand(2), module_.string(in.operand(3)));
        } else if (is_debug(in, NonSemanticShaderDebugInfo100DebugSourceContinued)) {
          continue_source(module_.string(in.operand(2)));
        }
        break;
      default: break;
    }
  }

  void add_entry_point(const Instruction& in) {
    const std::string_view name = in.string(2);
    const size_t first_variable = std::min(2 + name.size() / 4 + 1, in.operands.size());
    module_.entry_points.push_back({.model = static_cast<spv::ExecutionModel>(in.operand(0)),
                                    .function = in.operand(1),
                                    .name = name,
                                    .interface = in.operands.subspan(first_variable)});
  }

  void add_mode(const Instruction& in) {
    for (EntryPoint& entry : module_.entry_points) {
      if (entry.function != in.operand(0)) continue;
      entry.modes.push_back(
          {static_cast<spv::ExecutionMode>(in.operand(1)), in.operands.subspan(2)});
    }
  }

  void decorate(const Instruction& in, uint32_t member, size_t kind_at) {
    module_.decorations_[in.operand(0)].push_back(
        {static_cast<spv::Decoration>(in.operand(kind_at)), member,
         in.operands.subspan(kind_at + 1)});
  }

  void add_source(uint32_t file, std::string_view text) {
    module_.sources.push_back({file, module_.string(file), std::string(text)});
  }

  void continue_source(std::string_view text) {
    if (!module_.sources.empty()) module_.sources.back().text += text;
  }

  bool is_debug(const Instruction& in, uint32_t number) const {
    return in.opcode == spv::OpExtInst && in.operand(1) == number &&
           module_.string(in.operand(0)).starts_with(kDebugInfoSet);
  }

  SourceLine debug_line(const Instruction& in) const {
    const Instruction* source = module_.find(in.operand(2));
    return {source != nullptr ? source->operand(2) : 0,
            static_cast<uint32_t>(module_.constant(in.operand(3)).value_or(0)),
            static_cast<uint32_t>(module_.constant(in.operand(5)).value_or(0))};
  }

  /// A line holds until the next one, or the end of its block.
  void assign_lines() {
    SourceLine line;
    for (Instruction& in : module_.instructions) {
      if (in.opcode == spv::OpLine) {
        line = {in.operand(0), in.operand(1), in.operand(2)};
      } else if (is_debug(in, NonSemanticShaderDebugInfo100DebugLine)) {
        line = debug_line(in);
      } else if (in.opcode == spv::OpNoLine ||
                 is_debug(in, NonSemanticShaderDebugInfo100DebugNoLine)) {
        line = {};
      }
      in.line = line;
      if (is_terminator(in.opcode)) line = {};
    }
  }

  void find_functions() {
    const std::span<const Instruction> all = module_.instructions;
    for (size_t at = 0; at < all.size(); ++at) {
      const spv::Op opcode = all[at].opcode;
      if (opcode == spv::OpLabel || opcode == spv::OpFunctionEnd || is_terminator(opcode)) {
        fail(fmt::format("an {} stands outside any function", opcode_name(opcode)));
      }
      if (opcode != spv::OpFunction) continue;
      const size_t first = at++;
      while (at < all.size() && all[at].opcode != spv::OpFunctionEnd &&
             all[at].opcode != spv::OpFunction) {
        ++at;
      }
      if (at == all.size() || all[at].opcode != spv::OpFunctionEnd) {
        fail(fmt::format("it is cut short in function %{}", all[first].result));
      }
      add_function(all.subspan(first, at + 1 - first));
    }
  }

  void add_function(std::span<const Instruction> instructions) {
    Function function{.id = instructions.front().result, .instructions = instructions};
    const Instruction* label = nullptr;
    const Instruction* merge = nullptr;
    for (const Instruction& in : instructions.subspan(1)) {
      if (in.opcode == spv::OpLabel || in.opcode == spv::OpFunctionEnd) {
        if (label != nullptr) fail(fmt::format("block %{} has no terminator", label->result));
        label = &in;
        merge = nullptr;
      } else if (label == nullptr) {
        if (in.opcode == spv::OpFunctionParameter) {
          function.parameters.push_back(in.result);
        } else if (!module_.is_debug_info(in)) {
          fail(fmt::format("an {} in function %{} stands outside any block", opcode_name(in.opcode),
                           function.id));
        }
      } else if (in.opcode == spv::OpLoopMerge || in.opcode == spv::OpSelectionMerge) {
        merge = &in;
      } else if (is_terminator(in.opcode)) {
        module_.definitions_[label->result].place = function.blocks.size();
        function.blocks.add(
            {.label = label->result, .instructions = {label, &in + 1}, .merge = merge});
        label = nullptr;
      }
    }
    module_.definitions_[function.id].place = module_.functions.size();
    module_.functions.add(std::move(function));
  }

  void link_blocks(Function& function) const {
    // The block that last branched to each, so that a switch with many cases stays linear.
    Store<BlockId, BlockId> last_source(function.blocks.size());
    for (const BlockId id : function.blocks.ids()) {
      Block& block = function.blocks[id];
      const auto target = [&](uint32_t label) {
        const BlockId found = module_.block_id(label);
        if (found.index >= function.blocks.size() || function.blocks[found].label != label) {
          fail(fmt::format("block %{} names %{}, which is no block of its function", block.label,
                           label));
        }
        return found;
      };
      if (block.merge != nullptr) block.merge_block = target(block.merge->operand(0));
      if (block.is_loop_header()) block.continue_block = target(block.merge->operand(1));

      const Instruction& exit = block.terminator();
      if (exit.opcode != spv::OpBranch && exit.opcode != spv::OpBranchConditional &&
          exit.opcode != spv::OpSwitch) {
        continue;
      }
      for (size_t at = exit.opcode == spv::OpBranch ? 0 : 1; at < exit.operands.size(); ++at) {
        if (exit.is_id[at] == 0) continue;
        const BlockId next = target(exit.operands[at]);
        if (std::exchange(last_source[next], id) != id) block.successors.push_back(next);
      }
    }
  }

  std::string_view path_;
  Module& module_;
  uint32_t next_word_ = kHeaderWords;
};

std::string_view Instruction::string(size_t at) const {
  if (at >= operands.size()) return {};
  const std::string_view bytes(reinterpret_cast<const char*>(&operands[at]),
                               (operands.size() - at) * sizeof(uint32_t));
  return bytes.substr(0, bytes.find('\0'));
}

const ExecutionMode* EntryPoint::find_mode(spv::ExecutionMode mode) const {
  const auto found = std::ranges::find(modes, mode, &ExecutionMode::mode);
  return found == modes.end() ? nullptr : &*found;
}

Module Module::read(std::string_view path, std::vector<uint32_t> words) {
  Module module;
  module.words_ = std::move(words);
  ModuleReader(path, module).read();
  return module;
}

std::span<const uint32_t> Module::words_of(const Instruction& instruction) const {
  return words().subspan(instruction.offset, words_[instruction.offset] >> spv::WordCountShift);
}

const Instruction* Module::find(uint32_t id) const {
  if (id >= definitions_.size() || !definitions_[id].instruction) return nullptr;
  return &instructions[definitions_[id].instruction.index];
}

const Instruction& Module::def(uint32_t id) const {
  const Instruction* found = find(id);
  if (found == nullptr) throw Failure(fmt::format("the module uses %{} and never defines it", id));
  return *found;
}

std::optional<uint64_t> Module::constant(uint32_t id) const {
  const Instruction* found = find(id);
  if (found == nullptr) return std::nullopt;
  switch (found->opcode) {
    case spv::OpConstant:
    case spv::OpSpecConstant: return found->operand(0) | uint64_t{found->operand(1)} << 32;
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return 1;
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
    case spv::OpConstantNull: return 0;
    default: return std::nullopt;
  }
}

std::vector<SwitchCase> Module::cases_of(const Instruction& op_switch) const {
  std::vector<SwitchCase> cases;
  for (size_t at = 2; at + 1 < op_switch.operands.size(); ++at) {
    uint64_t value = op_switch.operands[at++];
    if (op_switch.is_id[at] == 0) value |= uint64_t{op_switch.operands[at++]} << 32;
    cases.push_back({value, op_switch.operand(at)});
  }
  return cases;
}

std::string_view Module::name(uint32_t id) const { return member_name(id, Decoration::kWhole); }

std::string_view Module::member_name(uint32_t id, uint32_t member) const {
  const auto found = names_.find(name_key(id, member));
  return found == names_.end() ? std::string_view() : found->second;
}

std::string_view Module::string(uint32_t id) const {
  const Instruction* found = find(id);
  const bool is_text =
      found != nullptr && (found->opcode == spv::OpString || found->opcode == spv::OpExtInstImport);
  return is_text ? found->string(0) : std::string_view();
}

std::span<const Decoration> Module::decorations(uint32_t id) const {
  const auto found = decorations_.find(id);
  if (found == decorations_.end()) return {};
  return found->second;
}

std::optional<uint32_t> Module::decoration(uint32_t id, spv::Decoration kind) const {
  return member_decoration(id, Decoration::kWhole, kind);
}

std::optional<uint32_t> Module::member_decoration(uint32_t id, uint32_t member,
                                                  spv::Decoration kind) const {
  for (const Decoration& decoration : decorations(id)) {
    if (decoration.kind != kind || decoration.member != member) continue;
    return decoration.operands.empty() ? 0 : decoration.operands[0];
  }
  return std::nullopt;
}

bool Module::has_capability(spv::Capability capability) const {
  return std::ranges::find(capabilities, capability) != capabilities.end();
}

bool Module::has_extension(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

bool Module::is_debug_info(const Instruction& instruction) const {
  return instruction.opcode == spv::OpLine || instruction.opcode == spv::OpNoLine ||
         (instruction.opcode == spv::OpExtInst &&
          string(instruction.operand(0)).starts_with("NonSemantic.") && !is_print(instruction));
}

bool Module::is_print(const Instruction& instruction) const {
  return instruction.opcode == spv::OpExtInst && instruction.operands.size() >= 3 &&
         string(instruction.operand(0)) == "NonSemantic.DebugPrintf";
}

FunctionId Module::function_id(uint32_t id) const {
  if (def(id).opcode != spv::OpFunction) throw Failure(fmt::format("%{} is not a function", id));
  return FunctionId(definitions_[id].place);
}

BlockId Module::block_id(uint32_t label) const {
  const Instruction* found = find(label);
  if (found == nullptr || found->opcode != spv::OpLabel) return {};
  return BlockId(definitions_[label].place);
}

std::vector<uint32_t> words_from_bytes(std::string_view path, std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  if (bytes.size() % sizeof(uint32_t) != 0) {
    const bool is_spirv = !words.empty() && words[0] == spv::MagicNumber;
    throw Failure(fmt::format("{}: cannot be read as SPIR-V: {}", path,
                              is_spirv ? "it is cut short in the middle of a word"
                                       : "it does not begin with SPIR-V's magic number"));
  }
  return words;
}

std::string opcode_name(spv::Op opcode) { return fmt::format("Op{}", spvOpcodeString(opcode)); }

bool is_terminator(spv::Op opcode) {
  switch (opcode) {
    case spv::OpBranch:
    case spv::OpBranchConditional:
    case spv::OpSwitch:
    case spv::OpReturn:
    case spv::OpReturnValue:
    case spv::OpKill:
    case spv::OpTerminateInvocation:
    case spv::OpUnreachable:
    case spv::OpIgnoreIntersectionKHR:
    case spv::OpTerminateRayKHR:
    case spv::OpEmitMeshTasksEXT: return true;
    default: return false;
  }
}

}  // namespace gpuc::spirv
