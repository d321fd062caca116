#include "frontend/base/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace gpuc {
namespace {

/// The distance takes quadratic time, and nobody misspells a longer name by hand.
constexpr size_t kLongestName = 100;

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace

size_t edit_distance(std::string_view a, std::string_view b) {
  // Three rows of the table of distances between the prefixes of `a` and of `b`.
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

Suggester::Suggester(std::string_view written)
    : written_(written), distance_to_beat_(std::max<size_t>(written.size(), 3) / 3 + 1) {}

void Suggester::consider(std::string_view candidate) {
  const size_t longer = std::max(candidate.size(), written_.size());
  const size_t shorter = std::min(candidate.size(), written_.size());
  if (candidate == written_ || longer > kLongestName) return;
  if (longer - shorter >= distance_to_beat_) return;

  const size_t distance =
      equal_but_for_case(candidate, written_) ? 0 : edit_distance(candidate, written_);
  // Any one-letter name is one edit from any other, which is no likeness.
  if (distance >= distance_to_beat_ || distance >= longer) return;
  best_ = candidate;
  distance_to_beat_ = distance;
}

}  // namespace gpuc
