#include "backend/emit/stages.h"

#include <fmt/format.h>

#include <bit>

namespace gpuc::backend {
namespace {

constexpr spv::ExecutionMode kPrimitiveModes[] = {
#define GPUC_MODE(name, spirv, ...) spv::ExecutionMode##spirv,
#include "frontend/interface/modes.def"
#undef GPUC_MODE
};

/// Vulkan has four streams at most, and SPIR-V takes a number of any width.
SpvId stream_number(Body& body, const IntrinsicCall& call) {
  constexpr uint64_t kStreams = 4;
  const uint64_t stream = body.cx.constants[call.values[0].constant].bits;
  if (stream >= kStreams) report_invalid(body, call, call.values[0], "the stream", "from 0 to 3");
  body.emitter.needs.add(Need::GeometryStreams);
  body.emitter.needs.add_limit("maxTransformFeedbackStreams",
                               static_cast<int64_t>(stream % kStreams) + 1);
  return body.declarations.u32(stream);
}

/// An acceleration structure is an operand by value, and all other places by their pointers.
SpvId ray_operand(Body& body, const Pointer& place) {
  return place.storage == spv::StorageClassUniformConstant ? load(body, place) : place.id;
}

void check_ray_flags(Body& body, const IntrinsicCall& call, Value flags) {
  if (!flags.constant) return;
  const uint64_t bits = body.cx.constants[flags.constant].bits;
  constexpr uint32_t kOpacity = uint32_t{spv::RayFlagsOpaqueKHRMask} |
                                spv::RayFlagsNoOpaqueKHRMask | spv::RayFlagsCullOpaqueKHRMask |
                                spv::RayFlagsCullNoOpaqueKHRMask;
  constexpr uint32_t kTriangles = uint32_t{spv::RayFlagsSkipTrianglesKHRMask} |
                                  spv::RayFlagsCullBackFacingTrianglesKHRMask |
                                  spv::RayFlagsCullFrontFacingTrianglesKHRMask;
  constexpr uint32_t kSkips =
      uint32_t{spv::RayFlagsSkipTrianglesKHRMask} | spv::RayFlagsSkipAABBsKHRMask;
  if ((bits & kSkips) != 0) body.emitter.needs.add(Need::PrimitiveCulling);
  for (const auto& [group, names] :
       {std::pair(kOpacity, "`OPAQUE`, `NO_OPAQUE`, `CULL_OPAQUE` and `CULL_NO_OPAQUE`"),
        {kTriangles, "`SKIP_TRIANGLES` and the two that cull a face"},
        {kSkips, "`SKIP_TRIANGLES` and `SKIP_AABBS`"}}) {
    if (std::popcount(bits & group) < 2) continue;
    body.emitter.report(Code::invalid_argument,
                        fmt::format("`{}` takes at most one of the flags {}", call.name, names));
    return;
  }
}

}  // namespace

void require_spirv_1_4(Emitter& emitter, std::string_view what) {
  if (emitter.has_spirv_1_4()) return;
  emitter.report(Code::unsupported, fmt::format("{} needs Vulkan 1.2", what))
      .help("pass `--target-env vulkan1.2`, or a later one");
}

void require_stage(Emitter& emitter, const EntryPoint& entry) {
  Needs& needs = emitter.needs;
  if (entry.stage == Stage::Geometry) needs.add(Need::Geometry);
  if (is_among(entry.stage, "te")) needs.add(Need::Tessellation);
  if (entry.stage == Stage::Task) needs.add(Need::TaskShader);
  if (entry.stage == Stage::Mesh) needs.add(Need::MeshShader);
  if (is_ray_tracing(entry.stage)) {
    needs.add(Need::RayTracing);
    needs.add(Need::AccelerationStructure);
  }
  emitter.at = entry.span;
  if (entry.stage >= Stage::Task) require_spirv_1_4(emitter, a_shader(entry.stage));
}

void require_ray_queries(Emitter& emitter) {
  Needs& needs = emitter.needs;
  // The type of an acceleration structure needs one of the two capabilities, even if it is unused.
  if (needs.has(Need::AccelerationStructure) && !needs.has(Need::RayTracing)) {
    needs.add(Need::RayQuery);
  }
  if (!needs.has(Need::RayQuery)) return;
  needs.add(Need::AccelerationStructure);
  require_spirv_1_4(emitter, "a ray query");
}

void add_primitive_modes(Emitter& emitter, const EntryPoint& entry) {
  Section& modes = emitter.writer.execution_modes;
  const SpvId function = emitter.functions[entry.function];
  for (const Mode mode : entry.modes) {
    modes.add(spv::OpExecutionMode, {function, kPrimitiveModes[static_cast<size_t>(mode)]});
  }
  for (const auto& [mode, count] :
       {std::pair(spv::ExecutionModeInvocations, entry.invocations),
        {spv::ExecutionModeOutputVertices, entry.output_vertices},
        {spv::ExecutionModeOutputPrimitivesEXT, entry.output_primitives}}) {
    if (count != 0) modes.add(spv::OpExecutionMode, {function, mode, count});
  }
}

SpvId transform_type(Emitter& emitter) {
  const SpvId column = emitter.declarations.type(emitter.cx.types.vector(ty::kF32, 3));
  return emitter.writer.intern(spv::OpTypeMatrix, 0, {column, 4});
}

Value from_transform(Body& body, SpvId matrix, TypeId type) {
  std::vector<SpvId> columns;
  for (uint32_t i = 0; i < 4; ++i) {
    const SpvId column = body.declarations.type(body.cx.types.member(type, i));
    columns.push_back(body.raw(spv::OpCompositeExtract, column, {matrix, i}));
  }
  return {type, body.raw(spv::OpCompositeConstruct, body.declarations.type(type), {}, columns)};
}

Value emit_primitive_operation(Body& body, const IntrinsicCall& call) {
  if (call.opcode == spv::OpEmitStreamVertex || call.opcode == spv::OpEndStreamPrimitive) {
    body.code.add(call.opcode, {stream_number(body, call)});
  } else if (call.opcode == spv::OpEmitMeshTasksEXT) {
    const Words counts = body.ids(call.values);
    body.mesh_tasks.assign(counts.begin(), counts.end());
    if (!call.places.empty()) body.mesh_tasks.push_back(call.places[0].id);
  } else {
    body.code.add(call.opcode, {}, body.ids(call.values));
  }
  return no_result(body, call.result);
}

Value emit_ray_operation(Body& body, const IntrinsicCall& call) {
  const bool has_payload =
      call.which == Intrinsic::trace_ray || call.which == Intrinsic::execute_callable;
  if (call.which == Intrinsic::trace_ray || call.which == Intrinsic::ray_query_initialize) {
    check_ray_flags(body, call, call.values[0]);
  }
  std::vector<SpvId> operands;
  for (const Pointer& place : call.places.first(call.places.size() - (has_payload ? 1 : 0))) {
    operands.push_back(ray_operand(body, place));
  }
  for (const Value& value : call.values) operands.push_back(body.id(value));
  if (has_payload) operands.push_back(call.places.back().id);

  if (call.result == ty::kUnit) {
    body.code.add(call.opcode, {}, operands);
    return no_result(body, call.result);
  }
  if (call.which == Intrinsic::ray_query_object_to_world ||
      call.which == Intrinsic::ray_query_world_to_object) {
    const SpvId matrix = body.raw(call.opcode, transform_type(body.emitter), {}, operands);
    return from_transform(body, matrix, call.result);
  }
  return {call.result, body.raw(call.opcode, body.declarations.type(call.result), {}, operands)};
}

void emit_ending(Body& body, Intrinsic how) {
  if (how == Intrinsic::end_task) {
    body.code.add(spv::OpEmitMeshTasksEXT, {}, body.mesh_tasks);
  } else if (how != Intrinsic::kill) {
    body.code.add(how == Intrinsic::terminate_ray ? spv::OpTerminateRayKHR
                                                  : spv::OpIgnoreIntersectionKHR);
  } else if (body.emitter.options.target >= TargetEnv::Vulkan13) {
    body.emitter.needs.add(Need::Terminate);
    body.code.add(spv::OpTerminateInvocation);
  } else {
    body.code.add(spv::OpKill);
  }
}

}  // namespace gpuc::backend
