#include "backend/emit/emit.h"

#include <utility>

#include "backend/emit/debug_info.h"
#include "backend/emit/emitter.h"
#include "backend/emit/function.h"
#include "backend/emit/interface.h"
#include "backend/emit/memory_model.h"
#include "backend/emit/narrow_needs.h"
#include "backend/emit/stages.h"

namespace gpuc::backend {
namespace {

void emit_module(Emitter& emitter) {
  const mir::Module& module = emitter.module;
  const uint32_t errors_before = emitter.cx.diagnostics.error_count();
  for (const FunctionId id : module.functions.ids()) {
    if (!module.functions[id].blocks.empty()) emitter.functions[id] = emitter.writer.fresh();
  }
  if (emitter.options.debug_info) add_sources(emitter);
  choose_memory_model(emitter);
  for (const EntryPoint& entry : module.entry_points) {
    emitter.has_graphics_stage |= entry.stage != Stage::Compute;
    require_stage(emitter, entry);
    declare_globals(emitter, entry);
  }
  // The functions would use globals that were never declared.
  if (emitter.cx.diagnostics.error_count() != errors_before) return;

  Store<FunctionId, Effects> effects(module.functions.size());
  for (const FunctionId id : module.functions.ids()) {
    if (emitter.functions[id] != 0) emit_function(emitter, id);
    effects[id] = std::exchange(emitter.effects, {});
  }
  for (const FunctionId id : module.callees_first) {
    const mir::Function& function = module.functions[id];
    for (const mir::ValueId call : function.calls) {
      effects[id].add(effects[function.insts[call].callee()]);
    }
  }
  for (size_t i = 0; i < module.entry_points.size(); ++i) {
    const EntryPoint& entry = module.entry_points[i];
    declare_entry_point(emitter, entry, effects[entry.function], emitter.options.is_maximal(i));
  }
  require_ray_queries(emitter);
}

}  // namespace

Emitted emit(const mir::Module& module, Context& cx, const EmitOptions& options) {
  const uint32_t errors_before = cx.diagnostics.error_count();
  Emitter emitter(module, cx, options);
  try {
    emit_module(emitter);
  } catch (PastLimit& limit) {
    emitter.report(Code::limit_exceeded, std::move(limit.message));
  }
  if (cx.diagnostics.error_count() != errors_before) return {};

  Needs& needs = emitter.needs;
  needs.add(Need::Shader);
  if (emitter.declarations.has_narrow_types) add_narrow_needs(emitter.writer, needs);
  if (emitter.layout_features.scalar_block_layout) needs.add(Need::ScalarLayout);
  if (emitter.layout_features.uniform_buffer_standard_layout)
    needs.add(Need::UniformStandardLayout);
  return {emitter.writer.finish(options.target, needs), emitter.layout_features, needs};
}

}  // namespace gpuc::backend
