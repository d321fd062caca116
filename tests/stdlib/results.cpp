#include "tests/stdlib/results.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuc::test::library {
namespace {

bool matches(Match match, Type type, Number expected, Number actual) {
  const Number rounded = from_bits(type, to_bits(type, expected));
  if (!type.is_float()) return actual == rounded;
  if (std::isnan(rounded) || std::isnan(actual)) return std::isnan(rounded) && std::isnan(actual);
  if (match == Match::Exact) return to_bits(type, expected) == to_bits(type, actual);
  if (match == Match::Equal || std::isinf(rounded)) return actual == rounded;

  const Number of_half = match == Match::Close ? 2e-2L : 5e-3L;
  const Number tolerance = type.bits() == 16 ? of_half : type.bits() == 32 ? 1e-4L : 1e-12L;
  const Number floor = match == Match::Close ? tolerance : type.least_normal();
  return std::abs(actual - expected) <= std::max(floor, tolerance * std::abs(expected));
}

std::string show(const Value& value) {
  return fmt::format("{}", fmt::join(std::span(value.numbers).first(value.size()), " "));
}

/// The variables that the expression seems to use.
std::string show(const Inputs& inputs, std::string_view expression) {
  std::string spaced = fmt::format(" {} ", expression);
  std::ranges::replace_if(spaced, [](char c) { return (c < 'a' || c > 'z') && c != '_'; }, ' ');
  std::string text;
  for (const auto& [name, member] : kVariables) {
    if (spaced.find(fmt::format(" {} ", name)) == std::string::npos) continue;
    text += fmt::format("; {} = {}", name, show(inputs.*member));
  }
  return text;
}

Value value_at(const Results& results, size_t at, Type type) {
  Value value = filled(type, 0);
  for (uint32_t i = 0; i < type.size(); ++i) {
    value.unspecified[i] = at < results.undefined.size() && results.undefined[at];
    uint64_t bits = results.words.at(at++);
    if (type.bits() == 64) bits |= uint64_t{results.words.at(at++)} << 32;
    value.numbers[i] = from_bits(type, bits);
  }
  return value;
}

bool agrees(Match match, const Value& expected, const Value& actual) {
  for (uint32_t i = 0; i < expected.size(); ++i) {
    if (expected.unspecified[i]) continue;
    if (actual.unspecified[i] || !matches(match, expected.type, expected[i], actual[i])) {
      return false;
    }
  }
  return true;
}

}  // namespace

void check_results(const Suite& suite, std::span<const Inputs> cases,
                   std::span<const Results> all) {
  std::set<std::pair<std::string_view, std::string>> failed;
  size_t at = 0;
  for (const Inputs& inputs : cases) {
    for (const Table::Row& row : rows_for(suite, inputs)) {
      for (const Value& expected : row.parts) {
        for (const Results& results : all) {
          const Value actual = value_at(results, at, expected.type);
          if (agrees(row.match, expected, actual)) continue;
          if (!failed.emplace(results.source, row.expression).second) continue;
          FAIL_CHECK(fmt::format("{} {}: {} is {}{}, not {}{}", inputs.type.name(), results.source,
                                 row.expression, actual.unspecified.any() ? "undefined, or " : "",
                                 show(actual), show(expected), show(inputs, row.expression)));
        }
        at += expected.size() * expected.type.words();
      }
    }
  }
  for (const Results& results : all) CHECK(results.words.size() == at);
}

}  // namespace gpuc::test::library
