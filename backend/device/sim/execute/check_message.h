// The message of a check that has failed. Its text says where the check's values go:
//
//     {1:u}  {0:f.2}    the value with this number, as `b`ool, `u`nsigned, `i`nteger or `f`loat,
//     with
//                       a capital for 64 bits, and then a format
//     {0=3:text}        the text, which may hold more of these, if the value is 3
//     \{                the character itself
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backend/spirv/read/module.h"
#include "frontend/base/diagnostic.h"

namespace gpuc::sim {

/// gpuc marks a check by a call of an empty function named "check CODE: MESSAGE". Its arguments are
/// whether it passes, and then the values of the message.
struct MarkedCheck {
  gpuc::Code code;
  std::string_view message;
};

/// The check that the instruction marks, if it is such a call.
std::optional<MarkedCheck> check_marked_by(const spirv::Module& module,
                                           const spirv::Instruction& call);

/// `words` has the low word and the high word of each value. The text may come from any module, so
/// what is malformed is left out.
std::string fill_message(std::string_view text, std::span<const uint32_t> words);

}  // namespace gpuc::sim
