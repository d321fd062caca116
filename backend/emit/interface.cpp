#include "backend/emit/interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/emit/addresses.h"
#include "backend/emit/images.h"
#include "backend/emit/stages.h"
#include "backend/emit/workgroup_size.h"
#include "backend/layout/check.h"
#include "frontend/interface/stage_rules.h"

namespace gpuc::backend {
namespace {

constexpr uint32_t kGlobalVariables = 65535;
/// By number, because older headers lack it.
constexpr uint32_t kMaximallyReconverges = 6023;

struct BuiltInRow {
  spv::BuiltIn spirv;
  Need need;
};
constexpr BuiltInRow kBuiltIns[] = {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same_across) \
  {spv::BuiltIn##spirv, Need::capability},
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

spv::StorageClass storage_class(Storage storage) {
  switch (storage) {
    case Storage::Input: return spv::StorageClassInput;
    case Storage::Output: return spv::StorageClassOutput;
    case Storage::StorageBuffer: return spv::StorageClassStorageBuffer;
    case Storage::Uniform: return spv::StorageClassUniform;
    case Storage::PushConstant: return spv::StorageClassPushConstant;
    case Storage::Workgroup: return spv::StorageClassWorkgroup;
    case Storage::Opaque: return spv::StorageClassUniformConstant;
    case Storage::ShaderRecord: return spv::StorageClassShaderRecordBufferKHR;
    case Storage::TaskPayload: return spv::StorageClassTaskPayloadWorkgroupEXT;
    case Storage::RayPayload: return spv::StorageClassRayPayloadKHR;
    case Storage::IncomingRayPayload: return spv::StorageClassIncomingRayPayloadKHR;
    case Storage::HitAttribute: return spv::StorageClassHitAttributeKHR;
    case Storage::CallableData: return spv::StorageClassCallableDataKHR;
    case Storage::IncomingCallableData: return spv::StorageClassIncomingCallableDataKHR;
    case Storage::Address:
    case Storage::SpecConstant: break;
  }
  return spv::StorageClassMax;
}

Need need_of(const Emitter& emitter, const Global& global, Stage stage) {
  const bool is_layer = global.builtin == BuiltIn::layer;
  if (global.builtin == BuiltIn::point_size && is_among(stage, "gte")) {
    return stage == Stage::Geometry ? Need::GeometryPointSize : Need::TessellationPointSize;
  }
  if (global.builtin == BuiltIn::view_index && stage == Stage::Mesh) return Need::MultiviewMesh;
  // The capability of each of the other stages brings these with it.
  if (global.builtin == BuiltIn::primitive_id && stage != Stage::Fragment) return Need::Shader;
  if (is_layer && stage == Stage::Mesh) return Need::Shader;
  if (is_among(stage, "ve") && (is_layer || global.builtin == BuiltIn::viewport_index)) {
    if (!emitter.has_spirv_1_4()) return Need::OutputViewportOrLayer;
    return is_layer ? Need::OutputLayer : Need::OutputViewportIndex;
  }
  return kBuiltIns[static_cast<size_t>(*global.builtin)].need;
}

bool can_interpolate(const Types& types, TypeId around) {
  const TypeId type = innermost(types, around);
  if (!is_struct(types.kind(type))) return Types::widened(types.scalar_of(type)) == ty::kF32;
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    if (!can_interpolate(types, types.member(type, i))) return false;
  }
  return true;
}

void decorate_feedback(Emitter& emitter, const Feedback& feedback, SpvId id) {
  emitter.writer.decorate(id, spv::DecorationXfbBuffer, {feedback.buffer});
  emitter.writer.decorate(id, spv::DecorationXfbStride, {feedback.stride});
  emitter.writer.decorate(id, spv::DecorationOffset, {feedback.offset});
  emitter.needs.add(Need::TransformFeedback);
  emitter.needs.add_limit("maxTransformFeedbackBuffers", int64_t{feedback.buffer} + 1);
  emitter.needs.add_limit("maxTransformFeedbackBufferDataStride", feedback.stride);
}

void decorate_input_or_output(Emitter& emitter, const Global& global, Stage stage, SpvId id) {
  Writer& writer = emitter.writer;
  const Types& types = emitter.cx.types;
  if (global.builtin) {
    writer.decorate(id, spv::DecorationBuiltIn,
                    {kBuiltIns[static_cast<size_t>(*global.builtin)].spirv});
    emitter.needs.add(need_of(emitter, global, stage));
    if (stage == Stage::Mesh && global.builtin == BuiltIn::primitive_shading_rate_khr) {
      emitter.needs.add(Need::MeshShadingRate);
    }
  } else {
    writer.decorate(id, spv::DecorationLocation, {global.location});
  }
  if (global.component != 0) writer.decorate(id, spv::DecorationComponent, {global.component});
  if (global.blend_index != 0) {
    writer.decorate(id, spv::DecorationIndex, {global.blend_index});
    emitter.needs.add(Need::DualSourceBlend);
    emitter.needs.add_limit("maxFragmentDualSrcAttachments",
                            global.location + global.location_count);
  }
  if (global.feedback) decorate_feedback(emitter, *global.feedback, id);
  if (global.of_each_vertex) {
    writer.decorate(id, spv::DecorationPerVertexKHR);
    emitter.needs.add(Need::Barycentric);
    return;
  }
  if (global.invariant) writer.decorate(id, spv::DecorationInvariant);

  if (global.patch) writer.decorate(id, spv::DecorationPatch);
  if (global.per_primitive && !(global.builtin && is_primitive_indices(*global.builtin))) {
    writer.decorate(id, spv::DecorationPerPrimitiveEXT);
    emitter.needs.add(Need::MeshShader);
    if (stage == Stage::Fragment) require_spirv_1_4(emitter, "`per_primitive_ext`");
  }

  // Vulkan allows these only between two stages, and a fragment's integers must be flat.
  const bool is_fragment_input = stage == Stage::Fragment && global.storage == Storage::Input;
  if (!is_among(stage, global.storage == Storage::Input ? "fgte" : "vgtem")) return;
  const bool must_be_flat =
      is_fragment_input && global.type != ty::kBool && !can_interpolate(types, global.type);
  if (global.flat || must_be_flat) writer.decorate(id, spv::DecorationFlat);
  if (global.no_perspective) writer.decorate(id, spv::DecorationNoPerspective);
  if (global.centroid) writer.decorate(id, spv::DecorationCentroid);
  if (global.sample) {
    writer.decorate(id, spv::DecorationSample);
    emitter.needs.add(Need::SampleRateShading);
  }
}

void decorate_descriptor(Emitter& emitter, const Global& global, const Variable& variable) {
  Writer& writer = emitter.writer;
  const Types& types = emitter.cx.types;
  writer.decorate(variable.id, spv::DecorationDescriptorSet, {global.descriptor_set});
  writer.decorate(variable.id, spv::DecorationBinding, {global.binding});
  if (global.aliased) writer.decorate(variable.id, spv::DecorationAliased);
  // A driver takes memory that is `NonWritable` never to change.
  if (global.storage == Storage::StorageBuffer && !global.writable && !global.has_writable_alias) {
    writer.decorate(variable.id, spv::DecorationNonWritable);
  }
  const TypeId type = variable.shape.type;
  if (types.kind(type) == TypeKind::Image && types.image_info(type).dim == ImageDim::Subpass) {
    writer.decorate(variable.id, spv::DecorationInputAttachmentIndex,
                    {global.input_attachment_index});
  }
}

SpvId declare_spec_constant(Emitter& emitter, const Global& global) {
  Types& types = emitter.cx.types;
  const uint64_t bits = global.spec_default ? emitter.cx.constants[global.spec_default].bits : 0;
  return emitter.declarations.numbers(
      make_spec_constant(types, global.spec_id, global.name, types.value(global.type, bits)));
}

/// Nothing if Vulkan cannot have the global, which is then reported.
std::optional<Shape> shape_of(Emitter& emitter, const Global& global) {
  Declarations& declarations = emitter.declarations;
  const TypeId type = descriptor_type(emitter.cx.types, global);
  declarations.extent(type);
  if (is_buffer(global.storage)) {
    if (!check_buffer(global, declarations.layouts, emitter.cx, emitter.layout_features) ||
        !check_pointees(emitter, global, type)) {
      return std::nullopt;
    }
    return Shape{type, declarations.layouts.of_buffer(global), true};
  }
  if (global.storage == Storage::Opaque && !check_descriptor(emitter, type)) return std::nullopt;
  return Shape{type};
}

void declare_variable(Emitter& emitter, const Global& global, Variable& variable) {
  const std::optional<Shape> shape = shape_of(emitter, global);
  if (!shape) return;
  variable.shape = *shape;
  variable.storage = storage_class(global.storage);
  variable.is_transform =
      global.builtin == BuiltIn::object_to_world || global.builtin == BuiltIn::world_to_object;
  SpvId type = variable.is_transform ? transform_type(emitter) : emitter.declarations.type(*shape);
  if (is_descriptor_array(emitter.cx.types, global)) {
    const Type array = emitter.cx.types[global.type];
    const uint32_t length = array.kind == TypeKind::Array ? std::max(array.count, 1U) : 0;
    if (length == 0) emitter.needs.add(Need::RuntimeDescriptorArray);
    type = emitter.declarations.plain_array(type, length);
  }
  variable.id = add_global_variable(emitter, variable.storage, type);
  if (global.relaxed_precision)
    emitter.writer.decorate(variable.id, spv::DecorationRelaxedPrecision);
  if (global.is_volatile && !emitter.has_memory_model) {
    emitter.writer.decorate(variable.id, spv::DecorationVolatile);
  }
  if (global.storage == Storage::Input || global.storage == Storage::Output) {
    decorate_input_or_output(emitter, global, variable.entry->stage, variable.id);
  } else if (global.storage == Storage::StorageBuffer || global.storage == Storage::Uniform ||
             global.storage == Storage::Opaque) {
    decorate_descriptor(emitter, global, variable);
  }
}

/// Without Vulkan's memory model, a barrier orders only the accesses that are to coherent memory.
bool must_be_coherent(const Global& global, const Variable& variable, const Effects& effects) {
  const uint32_t memory = global.storage == Storage::StorageBuffer
                              ? spv::MemorySemanticsUniformMemoryMask
                          : global.storage == Storage::Opaque ? spv::MemorySemanticsImageMemoryMask
                                                              : spv::MemorySemanticsMaskNone;
  return global.coherent || ((variable.is_written || global.has_writable_alias) &&
                             (effects.ordered_memory & memory) != 0);
}

bool has_written_alias(const Emitter& emitter, const Global& global, const EntryPoint& entry) {
  return global.aliased && std::ranges::any_of(entry.globals, [&](GlobalId id) {
           return emitter.module.globals[id].aliased && emitter.variables[id].is_written;
         });
}

void add_store_need(Emitter& emitter, Stage stage) {
  if (!is_among(stage, "vfgte")) return;
  emitter.needs.add(stage == Stage::Fragment ? Need::FragmentStores : Need::VertexStores);
}

/// Addresses of different types may lead to the same memory, so a store by one counts for all.
void decorate_addresses(Emitter& emitter, const EntryPoint& entry, const Effects& effects) {
  std::vector<GlobalId> memory = entry.globals;
  std::erase_if(
      memory, [&](GlobalId id) { return emitter.module.globals[id].storage != Storage::Address; });
  if (std::ranges::none_of(memory, [&](GlobalId id) { return emitter.variables[id].is_written; })) {
    return;
  }
  add_store_need(emitter, entry.stage);
  if (emitter.has_memory_model ||
      (effects.ordered_memory & spv::MemorySemanticsUniformMemoryMask) == 0) {
    return;
  }
  for (const GlobalId id : memory) make_coherent(emitter, emitter.variables[id].shape);
}

void add_float_modes(Emitter& emitter, const EntryPoint& entry) {
  constexpr std::array<std::string_view, 5> kNames = {"DenormPreserve", "DenormFlushToZero",
                                                      "SignedZeroInfNanPreserve", "RoundingModeRTE",
                                                      "RoundingModeRTZ"};
  for (const auto [control, bits] : entry.float_modes) {
    const auto index = static_cast<uint32_t>(control);
    emitter.writer.execution_modes.add(
        spv::OpExecutionMode,
        {emitter.functions[entry.function], spv::ExecutionModeDenormPreserve + index, bits});
    emitter.needs.add(static_cast<Need>(static_cast<uint32_t>(Need::DenormPreserve) + index));
    emitter.needs.add_limit(fmt::format("shader{}Float{}", kNames[index], bits), 1);
  }
}

/// A device may form new subgroups when a shader calls another, and a hit shortens the ray.
bool changes_with_rays(const Global& global, Stage stage) {
  if (global.builtin == BuiltIn::ray_tmax) return stage == Stage::Intersection;
  return is_among(stage, "rihsl") && global.builtin >= BuiltIn::subgroup_size &&
         global.builtin <= BuiltIn::subgroup_lt_mask;
}

void decorate_by_use(Emitter& emitter, const Global& global, const Variable& variable,
                     const Effects& effects) {
  if (must_be_coherent(global, variable, effects) && !emitter.has_memory_model) {
    emitter.writer.decorate(variable.id, spv::DecorationCoherent);
  }
  const Types& types = emitter.cx.types;
  const Stage stage = variable.entry->stage;
  // Vulkan goes by the decorations, and not by the stores, to say which feature a stage needs.
  const bool may_write = global.storage == Storage::StorageBuffer
                             ? global.writable || global.has_writable_alias
                             : global.storage == Storage::Opaque && variable.is_written;
  if (may_write) add_store_need(emitter, stage);
  if (global.storage == Storage::Opaque && is_storage_image(types, variable.shape.type)) {
    if (!variable.is_written && !has_written_alias(emitter, global, *variable.entry)) {
      emitter.writer.decorate(variable.id, spv::DecorationNonWritable);
    }
    if (!variable.is_read) emitter.writer.decorate(variable.id, spv::DecorationNonReadable);
  }
  if (changes_with_rays(global, stage))
    emitter.writer.decorate(variable.id, spv::DecorationVolatile);
  // Demotion changes it, and SPIR-V 1.6 wants that said.
  if (global.builtin == BuiltIn::helper_invocation &&
      emitter.options.target >= TargetEnv::Vulkan13 && !emitter.has_memory_model) {
    emitter.writer.decorate(variable.id, spv::DecorationVolatile);
  }
}

void add_execution_modes(Emitter& emitter, const EntryPoint& entry, bool maximal_reconvergence) {
  const auto add = [&](uint32_t mode, Words operands = {}) {
    emitter.writer.execution_modes.add(spv::OpExecutionMode,
                                       {emitter.functions[entry.function], mode}, operands);
  };
  const auto has = [&](auto test) {
    return std::ranges::any_of(entry.globals,
                               [&](GlobalId id) { return test(emitter.module.globals[id]); });
  };
  if (has([](const Global& each) { return each.feedback.has_value(); })) add(spv::ExecutionModeXfb);
  if (has_workgroup(entry.stage)) declare_workgroup_size(emitter, entry);
  add_primitive_modes(emitter, entry);
  add_float_modes(emitter, entry);
  if (entry.stage == Stage::Fragment) {
    add(spv::ExecutionModeOriginUpperLeft);
    if (entry.early_fragment_tests) add(spv::ExecutionModeEarlyFragmentTests);
    if (has([](const Global& each) { return each.builtin == BuiltIn::frag_depth; }))
      add(spv::ExecutionModeDepthReplacing);
    if (has([](const Global& each) { return each.builtin == BuiltIn::frag_stencil_ref_ext; }))
      add(spv::ExecutionModeStencilRefReplacingEXT);
    if (entry.depth == DepthMode::Greater) add(spv::ExecutionModeDepthGreater);
    if (entry.depth == DepthMode::Less) add(spv::ExecutionModeDepthLess);
    if (entry.depth == DepthMode::Unchanged) add(spv::ExecutionModeDepthUnchanged);
  }
  if (maximal_reconvergence) {
    add(kMaximallyReconverges);
    emitter.needs.add(Need::MaximalReconvergence);
  }
}

}  // namespace

SpvId add_global_variable(Emitter& emitter, spv::StorageClass storage, SpvId type,
                          SpvId initializer) {
  check_limit(++emitter.global_variable_count, kGlobalVariables, "the module has",
              "entry point parameters and constant tables");
  const SpvId pointer = emitter.declarations.pointer(storage, type);
  const SpvId id = emitter.writer.fresh();
  emitter.writer.declarations.add(spv::OpVariable, {pointer, id, storage},
                                  Words(&initializer, initializer != 0 ? 1 : 0));
  return id;
}

Value global_constant(Body& body, GlobalId id) {
  const Global& global = body.emitter.module.globals[id];
  const Variable& variable = body.emitter.variables[id];
  if (global.storage == Storage::SpecConstant) return {global.type, variable.id};
  if (global.builtin != BuiltIn::workgroup_size) return {};
  return workgroup_size(body, *variable.entry, global.type);
}

void declare_globals(Emitter& emitter, const EntryPoint& entry) {
  for (const GlobalId id : entry.globals) {
    const Global& global = emitter.module.globals[id];
    Variable& variable = emitter.variables[id];
    if (variable.entry != nullptr) continue;
    emitter.at = global.span;
    variable.entry = &entry;
    if (global.storage == Storage::SpecConstant) {
      variable.id = declare_spec_constant(emitter, global);
    } else if (global.storage == Storage::Address) {
      variable.shape = check_memory(emitter, global).value_or(Shape());
    } else if (global.builtin != BuiltIn::workgroup_size) {
      declare_variable(emitter, global, variable);
      if (variable.id != 0) emitter.writer.name(variable.id, global.name);
    }
  }
}

void declare_entry_point(Emitter& emitter, const EntryPoint& entry, const Effects& effects,
                         bool maximal_reconvergence) {
  constexpr spv::ExecutionModel kModels[] = {
#define GPUC_STAGE(name, text, word, letter, model, bit) spv::ExecutionModel##model,
#include "frontend/base/stages.def"
#undef GPUC_STAGE
  };
  emitter.at = entry.span;
  // From SPIR-V 1.4 the list has every variable that may be used, and before it only these two.
  std::vector<SpvId> listed;
  for (const GlobalId id : entry.globals) {
    const Variable& variable = emitter.variables[id];
    if (variable.storage == spv::StorageClassMax) continue;
    decorate_by_use(emitter, emitter.module.globals[id], variable, effects);
    if (emitter.has_spirv_1_4() || variable.storage == spv::StorageClassInput ||
        variable.storage == spv::StorageClassOutput) {
      listed.push_back(variable.id);
    }
  }
  if (emitter.has_spirv_1_4()) {
    const size_t first = listed.size();
    for (const auto& [constant, table] : emitter.tables) listed.push_back(table);
    std::ranges::sort(std::span(listed).subspan(first));
  }
  emitter.writer.entry_points.add_with_string(
      spv::OpEntryPoint,
      {kModels[static_cast<size_t>(entry.stage)], emitter.functions[entry.function]}, entry.name,
      listed);
  decorate_addresses(emitter, entry, effects);
  add_execution_modes(emitter, entry, maximal_reconvergence);
  if (effects.has_subgroup_operation) emitter.needs.add_subgroup_stage(entry.stage);
  if (effects.has_quad_operation && !is_among(entry.stage, "cf")) {
    emitter.needs.add_limit("subgroupQuadOperationsInAllStages", 1);
  }
}

}  // namespace gpuc::backend
