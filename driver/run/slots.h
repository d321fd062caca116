// How an option names a descriptor: by its set and binding, or as the shader's source does.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

/// Splits the text at its first `=`, or throws a `UsageError` that shows `form`.
std::pair<std::string_view, std::string_view> split_assignment(std::string_view text,
                                                               std::string_view form);

/// The text is "0:1", "pointer:0" or "lights", with perhaps an element as in "0:1[2]".
Slot parse_slot(std::string_view text, std::span<const Interface> entries);

/// The text is "0:1=rest" or "lights=rest", with perhaps an element as in "0:1[2]=rest". Throws a
/// `UsageError` if it is neither, or if these entry points have the name at no one binding.
std::pair<Slot, std::string_view> parse_assignment(std::string_view text,
                                                   std::span<const Interface> entries);

}  // namespace gpuc::run
