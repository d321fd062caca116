#include "frontend/interface/float_modes.h"

#include <map>

namespace gpuc {
namespace {

bool is_float_mode(const Setting& setting) {
  return Word::denorm_preserve <= setting.word && setting.word <= Word::rounding_mode_rtz;
}

/// A width has one way with denormals, and one way to round. This gives the first of each pair.
FloatControl first_rival(FloatControl control) {
  if (control == FloatControl::DenormFlushToZero) return FloatControl::DenormPreserve;
  return control == FloatControl::RoundingModeRTZ ? FloatControl::RoundingModeRTE : control;
}

std::vector<uint32_t> read_widths(const EntryReader& reader, const ast::Attr& mode) {
  const bool has_one = !std::holds_alternative<std::monostate>(mode.value);
  if (!has_one && mode.arguments.empty()) return {32};
  std::vector<uint32_t> widths;
  for (uint32_t i = 0; i < (has_one ? 1 : mode.arguments.size); ++i) {
    const ast::Attr width = has_one ? mode : reader.program[mode.arguments][i];
    const std::optional<uint32_t> bits = reader.attributes.number(width, reader.id);
    if (!bits) continue;
    if (*bits == 16 || *bits == 32 || *bits == 64) {
      widths.push_back(*bits);
    } else {
      reader.cx.diagnostics.report(Code::invalid_attribute, width.span,
                                   "a float has 16, 32 or 64 bits");
    }
  }
  return widths;
}

}  // namespace

void take_float_modes(const EntryReader& reader, Settings& modes, EntryPoint& entry) {
  std::map<std::pair<FloatControl, uint32_t>, Span> given;
  for (const Setting& mode : modes.all) {
    if (!is_float_mode(mode)) continue;
    const auto control = static_cast<FloatControl>(static_cast<int>(mode.word) -
                                                   static_cast<int>(Word::denorm_preserve));
    for (const uint32_t bits : read_widths(reader, mode.written)) {
      const auto [first, is_new] = given.try_emplace({first_rival(control), bits}, mode.span());
      if (is_new) {
        entry.float_modes.push_back({control, bits});
      } else {
        reader.attributes.report_conflict(first->second, mode.span());
      }
    }
  }
  std::erase_if(modes.all, is_float_mode);
}

}  // namespace gpuc
