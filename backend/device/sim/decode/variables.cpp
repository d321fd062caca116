// Gives each variable its home: registers, workgroup memory or a binding.
#include <algorithm>
#include <string>

#include "backend/device/sim/decode/decoder.h"

namespace gpuc::sim {
namespace {

constexpr uint32_t kComponentsInLocation = 4;
constexpr uint64_t kMaxWorkgroupBytes = 1 << 20;

spv::StorageClass storage_of(const Instruction& variable) {
  return static_cast<spv::StorageClass>(variable.operand(0));
}

uint32_t pointee_of(const spirv::Module& module, const Instruction& variable) {
  return module.def(variable.type).operand(1);
}

bool has_initializer(const Instruction& variable) { return variable.operands.size() > 1; }

/// The type of each descriptor of a variable.
const Instruction& descriptor_type(const spirv::Module& module, const Instruction& variable) {
  const Instruction& type = module.def(pointee_of(module, variable));
  const bool is_array = type.opcode == spv::OpTypeArray || type.opcode == spv::OpTypeRuntimeArray;
  return is_array ? module.def(type.operand(0)) : type;
}

bool is_storage_image(const Instruction& type) {
  constexpr uint32_t kUsedWithoutSampler = 2;
  return type.opcode == spv::OpTypeImage && type.operand(5) == kUsedWithoutSampler &&
         type.operand(1) != spv::DimSubpassData;
}

Binding binding_of(Decoder& decoder, const Instruction& variable) {
  const spirv::Module& module = decoder.module;
  const Instruction& type = descriptor_type(module, variable);
  Binding binding{
      .kind = Binding::Kind::Buffer,
      .set = module.decoration(variable.result, spv::DecorationDescriptorSet).value_or(0),
      .binding = module.decoration(variable.result, spv::DecorationBinding).value_or(0),
      .variable = variable.result};
  switch (storage_of(variable)) {
    case spv::StorageClassPushConstant:
      binding.kind = Binding::Kind::PushConstants;
      binding.words = std::min<uint64_t>(
          (decoder.types.extent({type.result, Packing::Explicit}) + 3) / 4, kMaxWords);
      break;
    case spv::StorageClassUniformConstant:
      binding.kind =
          type.opcode == spv::OpTypeSampler ? Binding::Kind::Sampler : Binding::Kind::Image;
      binding.is_writable = is_storage_image(type);
      break;
    case spv::StorageClassUniform:
      binding.is_writable = module.decoration(type.result, spv::DecorationBufferBlock).has_value();
      break;
    default: binding.is_writable = true;
  }
  return binding;
}

Value declare_descriptor(Decoder& decoder, const Instruction& variable) {
  std::vector<Binding>& bindings = decoder.code.bindings;
  if (bindings.size() == kDescriptorsInBinding) lacks("room for over 65536 bindings");
  const bool is_array = decoder.types[pointee_of(decoder.module, variable)].is_array();
  const uint32_t descriptor = bindings.size() * kDescriptorsInBinding;
  bindings.push_back(binding_of(decoder, variable));
  bindings.back().is_required = !is_array;
  return {kZero, decoder.builder.word(descriptor)};
}

/// Each variable begins at a multiple of 8 bytes, so no word belongs to two.
Value declare_in_workgroup(Decoder& decoder, const Instruction& variable) {
  std::vector<InstructionId>& memory = decoder.code.workgroup_words;
  const uint32_t type = pointee_of(decoder.module, variable);
  // Vulkan has either all of an entry point's variables be blocks, or none.
  const bool is_block = decoder.module.decoration(type, spv::DecorationBlock).has_value();
  decoder.workgroup_has_blocks |= is_block;
  const uint64_t offset = is_block ? 0 : memory.size() * 4;
  const uint64_t end = offset + (is_block ? decoder.types.extent({type, Packing::Explicit})
                                          : decoder.types[type].bytes);
  if (end > kMaxWorkgroupBytes) lacks("room for over 1 MiB of workgroup memory");
  // Vulkan allows no initialiser but null here.
  const size_t words = (end + 7) / 8 * 2;
  memory.resize(std::max(memory.size(), words), variable.index);
  if (has_initializer(variable))
    std::fill_n(&memory[offset / 4], words - offset / 4, InstructionId());
  const Type& declared = decoder.types[type];
  decoder.code.workgroup_variables[variable.result] = {
      static_cast<uint32_t>(offset),
      declared.is_array() ? static_cast<uint32_t>(decoder.types[declared.element].bytes) : 0};
  return {decoder.builder.word(offset), kZero};
}

/// Finds the location and component, or the built-in, of each word of a stage's variable.
class StageWalk {
 public:
  StageWalk(const Decoder& decoder, std::vector<StageWord>& words, Reg first)
      : decoder_(decoder), words_(words), next_(first) {}

  void variable(const Instruction& in) {
    const auto decoration = [&](spv::Decoration kind) {
      return decoder_.module.decoration(in.result, kind);
    };
    // The second source of a blend has no place among a run's outputs.
    if (decoration(spv::DecorationIndex).value_or(0) != 0) return;
    decorated(pointee_of(decoder_.module, in), false, decoration);
  }

 private:
  using Decorations = std::function<std::optional<uint32_t>(spv::Decoration)>;

  void decorated(uint32_t type, bool is_flat, const Decorations& decoration) {
    if (const auto built_in = decoration(spv::DecorationBuiltIn)) {
      const uint32_t count = decoder_.types[type].words;
      for (uint32_t i = 0; i < count; ++i) {
        words_.push_back({next_++, true, *built_in, i, count, false});
      }
      return;
    }
    location_ = decoration(spv::DecorationLocation).value_or(location_);
    const uint32_t component = decoration(spv::DecorationComponent).value_or(0);
    if (decoration(spv::DecorationPerVertexKHR))
      return walk_corners(decoder_.types[type], component);
    walk(type, component, is_flat || decoration(spv::DecorationFlat));
  }

  /// Each element has the same locations, at another corner of the triangle.
  void walk_corners(const Type& array, uint32_t component) {
    const uint32_t location = location_;
    for (uint32_t corner = 0; corner < array.length; ++corner) {
      const size_t first = words_.size();
      location_ = location;
      walk(array.element, component, false);
      for (StageWord& word : std::span(words_).subspan(first)) word.corner = corner;
    }
  }

  void walk(uint32_t id, uint32_t component, bool is_flat) {
    const Type& type = decoder_.types[id];
    if (type.kind == spv::OpTypeStruct) {
      for (uint32_t i = 0; i < type.members.size(); ++i) {
        decorated(type.members[i], is_flat, [&](spv::Decoration kind) {
          return decoder_.module.member_decoration(id, i, kind);
        });
      }
    } else if (type.is_array() || type.kind == spv::OpTypeMatrix) {
      for (uint32_t i = 0; i < type.length; ++i) walk(type.element, component, is_flat);
    } else {
      if (bytes_in(type.format) == 1 || type.format == Format::BFloat16) {
        lacks("8-bit and `bfloat16_t` inputs and outputs of a stage");
      }
      const bool is_interpolated = !is_flat && type.is_float && type.format != Format::Wide;
      const uint32_t end = component + type.words;
      for (uint32_t at = component; at < end; ++at) {
        words_.push_back({next_++, false, location_ + at / kComponentsInLocation,
                          at % kComponentsInLocation, kComponentsInLocation, is_interpolated,
                          type.format, type.is_signed});
      }
      location_ += (end + kComponentsInLocation - 1) / kComponentsInLocation;
    }
  }

  const Decoder& decoder_;
  std::vector<StageWord>& words_;
  Reg next_;
  uint32_t location_ = 0;
};

struct Row {
  Reg first;
  uint32_t words;
};

/// Lays the entry point's variables of one class in a row of registers, which is followed by
/// `spare_rows` more of the same length.
Row declare_row(Decoder& decoder, const spirv::EntryPoint& entry, spv::StorageClass storage,
                std::vector<StageWord>& stage_words, uint32_t spare_rows) {
  std::vector<std::pair<const Instruction*, Reg>> variables;
  Row row{decoder.builder.allocate(0), 0};
  for (const uint32_t id : entry.interface) {
    const Instruction& variable = decoder.module.def(id);
    if (storage_of(variable) != storage) continue;
    const uint32_t words = decoder.types[pointee_of(decoder.module, variable)].words;
    variables.emplace_back(&variable, decoder.builder.allocate(words));
    row.words += words;
  }
  decoder.builder.allocate(spare_rows * row.words);
  for (const auto& [variable, first] : variables) {
    StageWalk(decoder, stage_words, first).variable(*variable);
    decoder.define(variable->result, {decoder.builder.word(first), kZero});
  }
  return row;
}

}  // namespace

void declare_stage_variables(Decoder& decoder, const spirv::EntryPoint& entry) {
  Code& code = decoder.code;
  const bool has_slopes = decoder.module.has_capability(spv::CapabilityInterpolationFunction);
  const Row inputs =
      declare_row(decoder, entry, spv::StorageClassInput, code.inputs, has_slopes ? 2 : 0);
  if (has_slopes) code.slope_distance = inputs.words;

  const Row outputs = declare_row(decoder, entry, spv::StorageClassOutput, code.outputs, 0);
  code.first_output = outputs.first;
  code.output_words = outputs.words;
  decoder.builder.copy(in_a_row(outputs.first, outputs.words), Value(outputs.words, kZero));
  for (const uint32_t id : entry.interface) {
    const Instruction& variable = decoder.module.def(id);
    if (storage_of(variable) != spv::StorageClassOutput || !has_initializer(variable)) continue;
    decoder.builder.cursor.instruction = variable.index;
    store(decoder, decoder.pointer(id), decoder.value(variable.operand(1)));
  }
}

void declare_if_storage_image(Decoder& decoder, const Instruction& variable) {
  if (storage_of(variable) == spv::StorageClassUniformConstant &&
      is_storage_image(descriptor_type(decoder.module, variable))) {
    decoder.code.bindings.push_back(binding_of(decoder, variable));
  }
}

Value declare_variable(Decoder& decoder, const Instruction& variable) {
  Builder& builder = decoder.builder;
  const uint32_t words = decoder.types[pointee_of(decoder.module, variable)].words;
  switch (storage_of(variable)) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate: {
      const Value home = has_initializer(variable)
                             ? builder.snapshot(decoder.value(variable.operand(1)))
                             : builder.undefined(words);
      return {home.empty() ? kZero : builder.word(home[0]), kZero};
    }
    case spv::StorageClassWorkgroup: return declare_in_workgroup(decoder, variable);
    case spv::StorageClassUniform:
    case spv::StorageClassUniformConstant:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPushConstant: return declare_descriptor(decoder, variable);
    default: lacks("storage class " + std::to_string(storage_of(variable)));
  }
}

}  // namespace gpuc::sim
