#include "backend/device/sim/execute/check_message.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

namespace gpuc::sim {
namespace {

/// Rust's formats are nearly fmt's. One that fmt refuses, or that is very wide, is not heeded.
template <class Number>
std::string shown_as(Number number, std::string_view written) {
  std::string spec(written);
  constexpr size_t kLongestSpec = 6;
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return "NaN";
    if (spec.find('.') != std::string::npos && !spec.ends_with('e')) spec += 'f';
  }
  try {
    if (spec.size() <= kLongestSpec) return fmt::format(fmt::runtime("{:" + spec + "}"), number);
  } catch (const fmt::format_error&) {
    return fmt::to_string(number);
  }
  return fmt::to_string(number);
}

std::string shown_number(std::string_view form, uint32_t low, uint32_t high) {
  const uint64_t wide = uint64_t{high} << 32 | low;
  const std::string spec(form.substr(form.empty() ? 0 : 1));
  switch (form.empty() ? 'u' : form.front()) {
    case 'b': return low != 0 ? "true" : "false";
    case 'i': return shown_as(static_cast<int32_t>(low), spec);
    case 'f': return shown_as(std::bit_cast<float>(low), spec);
    case 'U': return shown_as(wide, spec);
    case 'I': return shown_as(static_cast<int64_t>(wide), spec);
    case 'F': return shown_as(std::bit_cast<double>(wide), spec);
    default: return shown_as(low, spec);
  }
}

uint32_t take_digits(std::string_view& text) {
  uint32_t number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                     text.data());
  return number;
}

}  // namespace

std::optional<MarkedCheck> check_marked_by(const spirv::Module& module,
                                           const spirv::Instruction& call) {
  if (call.opcode != spv::OpFunctionCall || call.operands.size() < 2) return std::nullopt;
  const std::string_view name = module.name(call.operand(0));
  if (!name.starts_with("check ")) return std::nullopt;
  using enum gpuc::Code;
  for (const gpuc::Code code : {index_out_of_range, division_by_zero, division_overflow,
                                invalid_argument, invalid_discriminant, panic}) {
    const std::string head = fmt::format("check {}: ", info(code).name);
    if (name.starts_with(head)) return MarkedCheck{code, name.substr(head.size())};
  }
  return std::nullopt;
}

std::string fill_message(std::string_view text, std::span<const uint32_t> words) {
  const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
  const auto take = [&] {
    const char first = text.empty() ? ' ' : text.front();
    text.remove_prefix(text.empty() ? 0 : 1);
    return first;
  };
  std::string message;
  std::vector<bool> is_shown{true};
  while (!text.empty()) {
    const char first = take();
    std::string piece(1, first == '\\' ? take() : first);
    if (first == '}' && is_shown.size() > 1) {
      is_shown.pop_back();
      continue;
    }
    if (first == '{') {
      const size_t value = size_t{2} * take_digits(text);
      if (take() == '=') {
        const bool holds = take_digits(text) == word(value);
        is_shown.push_back(holds && is_shown.back());
        take();
        continue;
      }
      const std::string_view form = text.substr(0, text.find('}'));
      piece = shown_number(form, word(value), word(value + 1));
      text.remove_prefix(form.size());
      take();
    }
    if (is_shown.back()) message += piece;
  }
  return message;
}

}  // namespace gpuc::sim
