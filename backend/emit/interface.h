// The variables that entry points share with the pipeline, and the entry points themselves.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// Before any function. Reports the globals that Vulkan cannot have.
void declare_globals(Emitter& emitter, const EntryPoint& entry);
/// After every function, when it is known what they use and how.
void declare_entry_point(Emitter& emitter, const EntryPoint& entry, const Effects& effects,
                         bool maximal_reconvergence);

SpvId add_global_variable(Emitter& emitter, spv::StorageClass storage, SpvId type,
                          SpvId initializer = 0);
/// The value of a global that is a constant and has no variable, or one with no type.
Value global_constant(Body& body, GlobalId id);

}  // namespace gpuc::backend
