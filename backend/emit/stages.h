// What the geometry, tessellation, task, mesh and ray tracing stages add to a module, and ray
// queries.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

/// Adds what the entry point's stage asks of a device, and reports a target that lacks it.
void require_stage(Emitter& emitter, const EntryPoint& entry);
/// Adds what ray queries and acceleration structures ask, once every type is declared.
void require_ray_queries(Emitter& emitter);
/// Reports at the current source that `what` is not in the target, if that has no SPIR-V 1.4.
void require_spirv_1_4(Emitter& emitter, std::string_view what);
void add_primitive_modes(Emitter& emitter, const EntryPoint& entry);

/// The type of a matrix of four `Vec3` columns, in which a device gives an instance's transform.
SpvId transform_type(Emitter& emitter);
/// The columns of such a matrix as a value of `type`.
Value from_transform(Body& body, SpvId matrix, TypeId type);

Value emit_primitive_operation(Body& body, const IntrinsicCall& call);
Value emit_ray_operation(Body& body, const IntrinsicCall& call);
/// Writes the terminator that ends an invocation in this way.
void emit_ending(Body& body, Intrinsic how);

}  // namespace gpuc::backend
