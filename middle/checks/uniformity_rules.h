// What Vulkan makes the same for a group of invocations, and what it wants to be.
#pragma once

#include "middle/mir/mir.h"

namespace gpuc::mir {

/// The patch of a tessellation control shader counts as its workgroup.
enum class Group : uint8_t { Primitive, Subgroup, Workgroup, Draw };

/// Without a component, it asks about them all.
bool is_same_builtin(BuiltIn builtin, const EntryPoint& entry, Group group,
                     std::optional<uint32_t> component);

/// Whether a subgroup operation on a value that all lanes have gives one result, however many of
/// them are active.
bool keeps_a_common_value(Intrinsic which);

/// Whether the place is an element, at a computed index, of an array of descriptors or push
/// constants.
bool wants_uniform_index(const Module& module, const Types& types, const Function& function,
                         PlaceId place);
bool is_in_push_constants(const Module& module, const Function& function, PlaceId place);

}  // namespace gpuc::mir
