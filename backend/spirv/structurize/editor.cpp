#include "backend/spirv/structurize/editor.h"

#include <algorithm>
#include <cstring>

#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kBoundWord = 3;
constexpr uint32_t kVersion14 = 0x10400;
/// SPIR-V's limit on the nesting of structs.
constexpr uint32_t kMaxTypeDepth = 255;

bool comes_before_new_strings(spv::Op opcode) {
  switch (opcode) {
    case spv::OpCapability:
    case spv::OpExtension:
    case spv::OpExtInstImport:
    case spv::OpMemoryModel:
    case spv::OpEntryPoint:
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId: return true;
    default: return false;
  }
}

bool comes_before_new_names(spv::Op opcode) {
  switch (opcode) {
    case spv::OpString:
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpName:
    case spv::OpMemberName: return true;
    default: return false;
  }
}

/// The variables that an `OpEntryPoint` lists after its name.
std::span<const uint32_t> listed_variables(const Instruction& entry) {
  return entry.operands.subspan(3 + entry.string(2).size() / sizeof(uint32_t));
}

bool describes_an_id(spv::Op opcode) {
  return opcode == spv::OpName || opcode == spv::OpDecorate || opcode == spv::OpDecorateId ||
         opcode == spv::OpDecorateString;
}

}  // namespace

Words id_and_text(uint32_t id, std::string_view text) {
  Words words(2 + text.size() / sizeof(uint32_t));
  words[0] = id;
  std::memcpy(&words[1], text.data(), text.size());
  return words;
}

void append(Words& out, spv::Op opcode, std::span<const uint32_t> words) {
  out.push_back(static_cast<uint32_t>(words.size() + 1) << spv::WordCountShift | opcode);
  out.insert(out.end(), words.begin(), words.end());
}

ModuleEditor::ModuleEditor(const Module& module) : module_(module), bound_(module.id_bound()) {
  for (const Instruction& in : module.instructions) {
    const bool may_be_needed = in.opcode == spv::OpTypeBool || in.opcode == spv::OpTypeInt ||
                               in.opcode == spv::OpTypeFloat || in.opcode == spv::OpTypePointer ||
                               in.opcode == spv::OpTypeVector || in.opcode == spv::OpConstant;
    if (!may_be_needed) continue;
    Words key = {in.opcode};
    if (in.type != 0) key.push_back(in.type);
    key.insert(key.end(), in.operands.begin(), in.operands.end());
    declared_.emplace(std::move(key), in.result);
  }
}

uint32_t ModuleEditor::new_id() {
  if (bound_ + 1 >= kMaxIdBound) throw Failure("it would need more ids than SPIR-V allows");
  return bound_++;
}

uint32_t ModuleEditor::declare(const Words& key) {
  uint32_t& id = declared_[key];
  if (id == 0) id = add_declaration(key);
  return id;
}

uint32_t ModuleEditor::add_declaration(const Words& key) {
  const auto opcode = static_cast<spv::Op>(key.front());
  const uint32_t id = new_id();
  Words words(key.begin() + 1, key.end());
  const bool has_type = opcode == spv::OpConstant || opcode == spv::OpVariable;
  words.insert(words.begin() + (has_type ? 1 : 0), id);
  append(declarations_, opcode, words);
  return id;
}

uint32_t ModuleEditor::local_type(uint32_t type, uint32_t depth) {
  const Instruction& in = module_.def(type);
  const bool is_struct = in.opcode == spv::OpTypeStruct;
  if (module_.version() < kVersion14 || (!is_struct && in.opcode != spv::OpTypeArray)) return type;
  if (depth > kMaxTypeDepth) throw Failure("its types nest more deeply than SPIR-V allows");
  if (const auto known = local_types_.find(type); known != local_types_.end()) return known->second;

  bool differs = !module_.decorations(type).empty();
  Words key = {in.opcode};
  for (const uint32_t operand : in.operands) {
    const bool is_length = !is_struct && key.size() == 2;
    key.push_back(is_length ? operand : local_type(operand, depth + 1));
    differs |= key.back() != operand;
  }
  return local_types_[type] = differs ? add_declaration(key) : type;
}

uint32_t ModuleEditor::add_string(std::string_view text) {
  const uint32_t id = new_id();
  append(strings_, spv::OpString, id_and_text(id, text));
  return id;
}

void ModuleEditor::name(uint32_t id, std::string_view name) {
  append(names_, spv::OpName, id_and_text(id, name));
}

void ModuleEditor::decorate(uint32_t id, spv::Decoration decoration,
                            std::optional<uint32_t> operand) {
  Words words = {id, static_cast<uint32_t>(decoration)};
  if (operand) words.push_back(*operand);
  append(decorations_, spv::OpDecorate, words);
}

void ModuleEditor::decorate_member(uint32_t id, uint32_t member, spv::Decoration decoration,
                                   uint32_t operand) {
  append(decorations_, spv::OpMemberDecorate,
         {id, member, static_cast<uint32_t>(decoration), operand});
}

void ModuleEditor::add_capability(spv::Capability capability) {
  append(capabilities_, spv::OpCapability, {static_cast<uint32_t>(capability)});
}

void ModuleEditor::add_mode(uint32_t function, spv::ExecutionMode mode) {
  append(modes_, spv::OpExecutionMode, {function, static_cast<uint32_t>(mode)});
}

void ModuleEditor::add_to_interface(uint32_t function, uint32_t variable) {
  interfaces_[function].push_back(variable);
}

Words ModuleEditor::finish() const {
  Words out(module_.words().begin(), module_.words().begin() + kHeaderWords);
  out[kBoundWord] = bound_;
  const auto add = [&](std::span<const uint32_t> words) {
    out.insert(out.end(), words.begin(), words.end());
  };
  std::span<const Instruction> rest = module_.instructions;
  const auto copy_while = [&](auto goes_on) {
    for (; !rest.empty() && goes_on(rest.front().opcode); rest = rest.subspan(1)) {
      const Instruction& in = rest.front();
      if (in.opcode == spv::OpEntryPoint && interfaces_.contains(in.operand(1))) {
        Words words(in.operands.begin(), in.operands.end());
        for (const uint32_t variable : interfaces_.at(in.operand(1))) {
          if (std::ranges::count(listed_variables(in), variable) == 0) words.push_back(variable);
        }
        append(out, in.opcode, words);
      } else if (!describes_an_id(in.opcode) || !forgotten_.contains(in.operand(0))) {
        add(module_.words_of(in));
      }
    }
  };
  const auto is_no_function = [](spv::Op opcode) { return opcode != spv::OpFunction; };

  add(capabilities_);
  copy_while(comes_before_new_strings);
  add(modes_);
  add(strings_);
  copy_while(comes_before_new_names);
  add(names_);
  copy_while([](spv::Op opcode) { return opcode == spv::OpModuleProcessed; });
  add(decorations_);
  copy_while(is_no_function);
  add(declarations_);
  for (const Function& function : module_.functions) {
    if (const auto body = bodies_.find(function.id); body != bodies_.end()) {
      add(body->second);
    } else {
      for (const Instruction& in : function.instructions) add(module_.words_of(in));
    }
    rest = rest.subspan(function.instructions.size());
    copy_while(is_no_function);
  }
  return out;
}

}  // namespace gpuc::spirv
