#include "backend/device/job/printing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <string_view>

#include "backend/spirv/interface/interface.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

struct PrintedScalar {
  bool is_wide;
  std::optional<uint64_t> bits;
};

uint32_t components_in(const spirv::Instruction& type) {
  return type.opcode == spv::OpTypeVector ? type.operand(1) : 1;
}

/// "%-8.3v2lf" is the style "-8.3" and the conversion 'f'. The argument's own type says how many
/// components it has, and how wide they are.
struct Specifier {
  std::string_view style;
  char conversion;
  size_t length;
};

/// `text` begins with a `%`.
std::optional<Specifier> read_specifier(std::string_view text) {
  size_t at = 1;
  const auto skip = [&](std::string_view characters, size_t most) {
    const size_t start = at;
    at = std::min({text.find_first_not_of(characters, at), text.size(), at + most});
    return at != start;
  };
  constexpr std::string_view kDigits = "0123456789";
  skip("-+ #0", 5);
  skip(kDigits, 2);
  if (skip(".", 1)) skip(kDigits, 2);
  const std::string_view style = text.substr(1, at - 1);
  if (skip("v", 1)) skip("234", 1);
  skip("l", 2);
  if (!skip("diuoxXpfFeEgGaA", 1)) return std::nullopt;
  const char conversion = text[at - 1];
  // GLSL's extension spells a 64-bit number "%ul".
  if (conversion == 'u') skip("l", 1);
  return Specifier{style, conversion, at};
}

/// The conversion says what the bits mean, as in C.
std::string scalar_text(const Specifier& specifier, PrintedScalar scalar) {
  if (!scalar.bits) return "undefined";
  const uint64_t bits = *scalar.bits;
  const char conversion = specifier.conversion;
  const std::string head = "%" + std::string(specifier.style);
  // The greatest `double` has 309 digits before its point, and the style allows 99 after it.
  std::array<char, 512> text{};
  if (std::string_view("fFeEgGaA").find(conversion) != std::string_view::npos) {
    const double number = scalar.is_wide ? std::bit_cast<double>(bits)
                                         : std::bit_cast<float>(static_cast<uint32_t>(bits));
    std::snprintf(text.data(), text.size(), (head + conversion).c_str(), number);
  } else {
    const bool extends = !scalar.is_wide && (conversion == 'd' || conversion == 'i');
    const long long number = extends ? static_cast<int32_t>(bits) : static_cast<long long>(bits);
    const std::string format = conversion == 'p' ? "0x%llx" : head + "ll" + conversion;
    std::snprintf(text.data(), text.size(), format.c_str(), number);
  }
  return text.data();
}

/// Takes the argument's words from the front of `words`.
std::string argument_text(const spirv::Module& module, uint32_t id, const Specifier& specifier,
                          std::span<const std::optional<uint32_t>>& words) {
  const bool is_wide = scalar_of(module, module.def(id).type).bytes == 8;
  std::string text;
  for (uint32_t i = 0; i < components_in(module.type_of(id)); ++i) {
    const std::optional<uint32_t> low = words[0];
    const std::optional<uint32_t> high = is_wide ? words[1] : 0;
    words = words.subspan(is_wide ? 2 : 1);
    PrintedScalar scalar{is_wide};
    if (low && high) scalar.bits = *low | uint64_t{*high} << 32;
    text += (i == 0 ? "" : ", ") + scalar_text(specifier, scalar);
  }
  return text;
}

}  // namespace

uint32_t printed_words(const spirv::Module& module, const spirv::Instruction& call) {
  uint32_t words = 0;
  for (const uint32_t id : print_arguments(call)) {
    const spirv::Instruction& type = module.type_of(id);
    const bool is_number = type.opcode >= spv::OpTypeBool && type.opcode <= spv::OpTypeVector;
    if (!is_number && !(type.opcode == spv::OpTypePointer &&
                        type.operand(0) == spv::StorageClassPhysicalStorageBuffer)) {
      throw Failure(fmt::format("debugPrintfEXT(\"{}\") takes only numbers, vectors and addresses",
                                module.string(call.operand(2))));
    }
    words += components_in(type) * (scalar_of(module, type.result).bytes == 8 ? 2 : 1);
  }
  return words;
}

std::string format_message(const spirv::Module& module, const spirv::Instruction& call,
                           std::span<const std::optional<uint32_t>> words) {
  std::span<const uint32_t> arguments = print_arguments(call);
  std::string text;
  for (std::string_view rest = module.string(call.operand(2)); !rest.empty();) {
    const auto specifier = rest[0] == '%' ? read_specifier(rest) : std::nullopt;
    if (specifier && !arguments.empty()) {
      text += argument_text(module, arguments[0], *specifier, words);
      arguments = arguments.subspan(1);
      rest.remove_prefix(specifier->length);
    } else {
      text += rest[0];
      rest.remove_prefix(rest.starts_with("%%") ? 2 : 1);
    }
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace gpuc::run
