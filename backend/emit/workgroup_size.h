// A workgroup's size may follow from specialisation constants. Vulkan has two ways to say so:
//
//     the built-in `WorkgroupSize` on a constant    any target, but it binds the whole module
//     the mode `LocalSizeId`                        for one entry point, with `maintenance4`
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

void declare_workgroup_size(Emitter& emitter, const EntryPoint& entry);
/// The size as a vector of this type.
Value workgroup_size(Body& body, const EntryPoint& entry, TypeId type);

}  // namespace gpuc::backend
