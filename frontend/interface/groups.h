// A parameter may be a struct whose fields have the attributes of parameters:
//
//     struct Varyings { #[spirv(position)] clip: Vec4, uv: Vec2, #[spirv(flat)] slot: u32 }
//     struct Material<'a> { #[spirv(binding = 0)] albedo: &'a Image2d, ... }
//
// Vulkan cannot mix built-ins, locations and descriptors in one variable. So each field of such a
// *group* is read as if it were a parameter, with the attributes that the group hands down to it.
#pragma once

#include <vector>

#include "frontend/interface/entry_point.h"

namespace gpuc {

/// Appends the parameter to the list, and its fields if it is a group. It is false after an error.
bool read_parameter_or_group(const EntryReader& reader, Stage stage, const ast::Param& written,
                             TypeId type, std::vector<EntryParameter>& list);

/// Gives the entry point a global for each of the list.
void add_globals(std::span<const EntryParameter> list, EntryPoint& entry, TypedProgram& typed);

}  // namespace gpuc
