#include "backend/device/vulkan/instrument.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "backend/spirv/structurize/editor.h"

namespace gpuc::vulkan {
namespace {

using run::Declaration;
using run::Words;
using spirv::append;
using spirv::ModuleEditor;

/// A function with the type of the entry point's. `code` is all between its first label and its
/// last `OpReturn`.
Words function_like(ModuleEditor& editor, const spirv::Function& entry, uint32_t id,
                    const Words& code) {
  const spirv::Instruction& head = entry.instructions.front();
  Words words;
  append(words, spv::OpFunction, {head.type, id, spv::FunctionControlMaskNone, head.operand(1)});
  append(words, spv::OpLabel, {editor.new_id()});
  words.insert(words.end(), code.begin(), code.end());
  append(words, spv::OpReturn, {});
  append(words, spv::OpFunctionEnd, {});
  return words;
}

Words call_of(ModuleEditor& editor, const spirv::Function& entry, uint32_t callee) {
  Words words;
  append(words, spv::OpFunctionCall, {entry.instructions.front().type, editor.new_id(), callee});
  return words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The function's words under the id `id`, with what `before` gives in front of each instruction.
Words copy_of(const spirv::Module& module, const spirv::Function& function, uint32_t id,
              auto before) {
  Words words;
  for (const spirv::Instruction& in : function.instructions) {
    words = std::move(words) + before(in);
    std::ranges::copy(module.words_of(in), std::back_inserter(words));
    for (size_t at = 0; at < in.operands.size(); ++at) {
      if (in.is_id[at] && in.operands[at] == function.id) {
        words[words.size() - in.operands.size() + at] = id;
      }
    }
  }
  words[2] = id;
  return words;
}

/// The instructions that set the point size to 1, in the shader's own variable if it declares one.
Words set_point_size(ModuleEditor& editor, const run::Interface& vertex) {
  const uint32_t real = editor.declare({spv::OpTypeFloat, 32});
  const uint32_t pointer = editor.declare({spv::OpTypePointer, spv::StorageClassOutput, real});
  const auto declared = std::ranges::find(vertex.built_in_outputs, spv::BuiltInPointSize,
                                          &run::BuiltInVarying::built_in);
  Declaration place;
  if (declared != vertex.built_in_outputs.end()) {
    place = declared->declaration;
  } else {
    place.variable = editor.add_declaration({spv::OpVariable, pointer, spv::StorageClassOutput});
    editor.decorate(place.variable, spv::DecorationBuiltIn, spv::BuiltInPointSize);
  }
  editor.add_to_interface(vertex.function, place.variable);
  Words code;
  uint32_t target = place.variable;
  if (place.member != Declaration::kWhole) {
    target = editor.new_id();
    append(code, spv::OpAccessChain,
           {pointer, target, place.variable, editor.uint_constant(place.member)});
  }
  append(code, spv::OpStore,
         {target, editor.declare({spv::OpConstant, real, std::bit_cast<uint32_t>(1.0F)})});
  return code;
}

class LoopWatcher {
 public:
  LoopWatcher(const spirv::Module& module, const run::Interface& entry, run::Slot slot)
      : module_(module),
        editor_(module),
        entry_(module.function(entry.function)),
        buffer_(editor_, slot) {}

  Words finish() {
    const uint32_t check = editor_.new_id();
    const uint32_t body = editor_.new_id();
    const auto check_before_kill = [&](const spirv::Instruction& in) {
      const bool ends = in.opcode == spv::OpKill || in.opcode == spv::OpTerminateInvocation ||
                        in.opcode == spv::OpDemoteToHelperInvocation;
      return ends ? call_of(editor_, entry_, check) : Words();
    };
    for (const spirv::Function& function : module_.functions) {
      if (function.id == entry_.id) continue;
      editor_.replace(function, copy_of(module_, function, function.id, check_before_kill));
    }
    const Words calls =
        count(spv::OpAtomicIAdd) + call_of(editor_, entry_, body) + call_of(editor_, entry_, check);
    editor_.replace(entry_, function_like(editor_, entry_, entry_.id, calls) +
                                copy_of(module_, entry_, body, check_before_kill) +
                                function_like(editor_, entry_, check, last_loop()));
    return editor_.finish();
  }

 private:
  static constexpr uint32_t kTurns = 0;
  static constexpr uint32_t kUnfinished = 1;

  Words count(spv::Op step) {
    Words code;
    buffer_.atomic(code, step, kUnfinished, 1);
    return code;
  }

  Words last_loop() {
    std::array<uint32_t, 10> ids;
    for (uint32_t& id : ids) id = editor_.new_id();
    const auto [start, loop, after, whole, end, turns, before, taken, goes_on, is_whole] = ids;
    Words code;
    append(code, spv::OpLoad, {uint_, turns, buffer_.word(code, editor_.uint_constant(kTurns))});
    append(code, spv::OpBranch, {start});
    append(code, spv::OpLabel, {start});
    append(code, spv::OpBranch, {loop});
    append(code, spv::OpLabel, {loop});
    append(code, spv::OpPhi, {uint_, before, editor_.uint_constant(0), start, taken, loop});
    append(code, spv::OpIAdd, {uint_, taken, before, editor_.uint_constant(1)});
    append(code, spv::OpULessThan, {editor_.bool_type(), goes_on, taken, turns});
    append(code, spv::OpLoopMerge, {after, loop, spv::LoopControlDontUnrollMask});
    append(code, spv::OpBranchConditional, {goes_on, loop, after});
    append(code, spv::OpLabel, {after});
    append(code, spv::OpIEqual, {editor_.bool_type(), is_whole, taken, turns});
    append(code, spv::OpSelectionMerge, {end, spv::SelectionControlMaskNone});
    append(code, spv::OpBranchConditional, {is_whole, whole, end});
    append(code, spv::OpLabel, {whole});
    code = std::move(code) + count(spv::OpAtomicISub);
    append(code, spv::OpBranch, {end});
    append(code, spv::OpLabel, {end});
    return code;
  }

  const spirv::Module& module_;
  ModuleEditor editor_;
  const spirv::Function& entry_;
  uint32_t uint_ = editor_.uint_type();
  AddedBuffer buffer_;
};

}  // namespace

uint32_t append_value(ModuleEditor& editor, Words& code, spv::Op opcode, uint32_t type,
                      std::initializer_list<uint32_t> operands) {
  Words words = {type, editor.new_id()};
  words.insert(words.end(), operands);
  append(code, opcode, words);
  return words[1];
}

Words words_of_scalar(ModuleEditor& editor, Words& code, uint32_t id, uint32_t type) {
  const uint32_t uint = editor.uint_type();
  const auto word = [&](spv::Op opcode, std::initializer_list<uint32_t> operands) {
    return append_value(editor, code, opcode, uint, operands);
  };
  const run::Scalar scalar = run::scalar_of(editor.module(), type);
  if (scalar.number == run::Number::Bool)
    return {word(spv::OpSelect, {id, editor.uint_constant(1), editor.uint_constant(0)})};
  if (scalar.bytes == 8) {
    const uint32_t halves = editor.declare({spv::OpTypeVector, uint, 2});
    const uint32_t pair = append_value(editor, code, spv::OpBitcast, halves, {id});
    return {word(spv::OpCompositeExtract, {pair, 0}), word(spv::OpCompositeExtract, {pair, 1})};
  }
  if (scalar.bytes == 4) return {type == uint ? id : word(spv::OpBitcast, {id})};
  if (scalar.number == run::Number::Float) {
    const uint32_t real = editor.declare({spv::OpTypeFloat, 32});
    return {word(spv::OpBitcast, {append_value(editor, code, spv::OpFConvert, real, {id})})};
  }
  return {word(scalar.number == run::Number::Int ? spv::OpSConvert : spv::OpUConvert, {id})};
}

AddedBuffer::AddedBuffer(ModuleEditor& editor, run::Slot slot) : editor_(editor) {
  const spirv::Module& module = editor.module();
  // SPIR-V 1.3 brought the storage class, and 1.4 wants the variable in the interface.
  const bool has_class = module.version() >= 0x10300;
  const uint32_t storage = has_class ? spv::StorageClassStorageBuffer : spv::StorageClassUniform;
  const uint32_t words = editor.add_declaration({spv::OpTypeRuntimeArray, editor.uint_type()});
  editor.decorate(words, spv::DecorationArrayStride, 4);
  const uint32_t block = editor.add_declaration({spv::OpTypeStruct, words});
  editor.decorate(block, has_class ? spv::DecorationBlock : spv::DecorationBufferBlock);
  editor.decorate_member(block, 0, spv::DecorationOffset, 0);
  to_word_ = editor.declare({spv::OpTypePointer, storage, editor.uint_type()});
  variable_ = editor.add_declaration(
      {spv::OpVariable, editor.declare({spv::OpTypePointer, storage, block}), storage});
  editor.decorate(variable_, spv::DecorationDescriptorSet, slot.set);
  editor.decorate(variable_, spv::DecorationBinding, slot.binding);
  if (module.version() < 0x10400) return;
  // Entry points may share a function.
  for (const spirv::EntryPoint& each : module.entry_points) {
    editor.add_to_interface(each.function, variable_);
  }
}

uint32_t AddedBuffer::word(Words& code, uint32_t index) {
  const uint32_t pointer = editor_.new_id();
  append(code, spv::OpAccessChain, {to_word_, pointer, variable_, editor_.uint_constant(0), index});
  return pointer;
}

uint32_t AddedBuffer::atomic(Words& code, spv::Op opcode, uint32_t index, uint32_t operand) {
  return atomic_with(code, opcode, index, editor_.uint_constant(operand));
}

uint32_t AddedBuffer::atomic_with(Words& code, spv::Op opcode, uint32_t index, uint32_t operand) {
  const uint32_t scope = editor_.module().has_capability(spv::CapabilityVulkanMemoryModel)
                             ? spv::ScopeQueueFamily
                             : spv::ScopeDevice;
  const uint32_t old = editor_.new_id();
  append(
      code, opcode,
      {editor_.uint_type(), old, word(code, editor_.uint_constant(index)),
       editor_.uint_constant(scope), editor_.uint_constant(spv::MemorySemanticsMaskNone), operand});
  return old;
}

Capture capture_outputs(const spirv::Module& module, const run::Interface& vertex) {
  // The parts of one declaration have rising locations, so they come in its order.
  std::map<Declaration, uint32_t> sizes;
  for (const auto& output : vertex.outputs) {
    if (output.used) sizes[output.declaration] += output.count;
  }
  for (const auto& output : vertex.built_in_outputs) {
    if (output.used) sizes[output.declaration] += output.count;
  }
  Capture capture;
  ModuleEditor editor(module);
  std::map<Declaration, uint32_t> next;
  for (const auto& [place, size] : sizes) {
    next[place] = capture.stride;
    if (place.member == Declaration::kWhole) {
      editor.decorate(place.variable, spv::DecorationOffset, 4 * capture.stride);
    } else {
      editor.decorate_member(place.block_type, place.member, spv::DecorationOffset,
                             4 * capture.stride);
    }
    capture.stride += size;
  }
  uint32_t last = 0;
  for (const auto& [place, size] : sizes) {
    if (std::exchange(last, place.variable) == place.variable) continue;
    editor.decorate(place.variable, spv::DecorationXfbBuffer, 0);
    editor.decorate(place.variable, spv::DecorationXfbStride, 4 * capture.stride);
  }
  const auto take = [&](const auto& output) {
    return std::exchange(next[output.declaration], next[output.declaration] + output.count);
  };
  for (const auto& output : vertex.outputs) capture.outputs.push_back(take(output));
  for (const auto& output : vertex.built_in_outputs) capture.built_ins.push_back(take(output));

  editor.add_capability(spv::CapabilityTransformFeedback);
  editor.add_mode(vertex.function, spv::ExecutionModeXfb);
  const spirv::Function& entry = module.function(vertex.function);
  const uint32_t body = editor.new_id();
  const Words calls = set_point_size(editor, vertex) + call_of(editor, entry, body);
  editor.replace(entry, function_like(editor, entry, entry.id, calls) +
                            copy_of(module, entry, body, [](const auto&) { return Words(); }));
  capture.module = spirv::Module::read("the captured module", editor.finish());
  return capture;
}

spirv::Module watch_loops(const spirv::Module& module, const run::Interface& entry,
                          run::Slot slot) {
  return spirv::Module::read("the watched module", LoopWatcher(module, entry, slot).finish());
}

}  // namespace gpuc::vulkan
