// The format of a `debug_printf!`, which is that of GLSL's `debugPrintfEXT`:
//
//     %[flags][width][.precision][vN][l]conversion        "%-8.3v2lf"
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpuc::syntax {

/// What one `%` asks for.
struct PrintSpecifier {
  /// `Bits` is an integer of either sign, for `%x` and `%o`.
  enum class Kind : uint8_t { Signed, Unsigned, Bits, Float };
  Kind kind = Kind::Unsigned;
  bool is_64_bit = false;
  /// A scalar has one.
  uint32_t components = 1;
  std::string_view written;
};

struct PrintFormat {
  std::vector<PrintSpecifier> specifiers;
  /// The first `%` that starts no specifier, with what was read after it. It is empty if none does.
  std::string_view malformed;
};

PrintFormat read_print_format(std::string_view text);

}  // namespace gpuc::syntax
