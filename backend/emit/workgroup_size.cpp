#include "backend/emit/workgroup_size.h"

#include <algorithm>

namespace gpuc::backend {
namespace {

std::array<SpvId, 3> workgroup_axes(Declarations& declarations, const EntryPoint& entry) {
  std::array<SpvId, 3> axes{};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis] = entry.open_threads[axis] ? declarations.numbers(entry.open_threads[axis])
                                          : declarations.u32(entry.threads[axis]);
  }
  return axes;
}

bool is_size_of_all(const Emitter& emitter, const EntryPoint& entry) {
  return std::ranges::all_of(emitter.module.entry_points, [&](const EntryPoint& other) {
    return other.stage == Stage::Vertex || other.stage == Stage::Fragment ||
           (other.threads == entry.threads && other.open_threads == entry.open_threads);
  });
}

}  // namespace

void declare_workgroup_size(Emitter& emitter, const EntryPoint& entry) {
  Writer& writer = emitter.writer;
  const SpvId function = emitter.functions[entry.function];
  if (entry.has_open_threads() &&
      (emitter.options.target >= TargetEnv::Vulkan13 || !is_size_of_all(emitter, entry))) {
    emitter.needs.add(Need::LocalSizeId);
    writer.execution_modes.add(spv::OpExecutionModeId, {function, spv::ExecutionModeLocalSizeId},
                               workgroup_axes(emitter.declarations, entry));
    return;
  }
  writer.execution_modes.add(spv::OpExecutionMode, {function, spv::ExecutionModeLocalSize},
                             entry.threads);
  if (!entry.has_open_threads() || std::exchange(emitter.has_workgroup_size, true)) return;
  const std::array<SpvId, 3> axes = workgroup_axes(emitter.declarations, entry);
  const SpvId type = emitter.declarations.type(emitter.cx.types.vector(ty::kU32, 3));
  const SpvId size = writer.fresh();
  writer.declarations.add(spv::OpSpecConstantComposite, {type, size}, axes);
  writer.decorate(size, spv::DecorationBuiltIn, {spv::BuiltInWorkgroupSize});
}

Value workgroup_size(Body& body, const EntryPoint& entry, TypeId type) {
  const TypeId scalar = body.cx.types.scalar_of(type);
  if (entry.has_open_threads()) {
    std::array<SpvId, 3> axes = workgroup_axes(body.declarations, entry);
    for (SpvId& axis : axes) axis = body.declarations.numbers.convert(axis, ty::kU32, scalar);
    return {type, body.emitter.writer.intern(spv::OpSpecConstantComposite,
                                             body.declarations.type(type), axes)};
  }
  Constants& constants = body.cx.constants;
  std::array<ConstId, 3> sizes;
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = constants.scalar(scalar, entry.threads[i]);
  return body.constant(constants.aggregate(type, sizes));
}

}  // namespace gpuc::backend
