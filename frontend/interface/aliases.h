// Parameters that are marked `aliased` may be views of the same memory, and may share a binding.
#pragma once

#include "frontend/interface/entry_point.h"

namespace gpuc {

/// Whether Vulkan lets one descriptor serve both globals, whatever their marks say.
bool take_one_descriptor(const Types& types, const Global& a, const Global& b);

/// Sets `has_writable_alias` on the parameters of one entry point.
void note_writable_aliases(const Types& types, std::span<EntryParameter> parameters);

}  // namespace gpuc
