#include "frontend/patterns/coverage.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>

namespace gpuc {
namespace {

constexpr uint32_t kColumns = 3;
constexpr uint32_t kValues = 4;
using Point = std::array<uint64_t, kColumns>;

Box random_box(std::mt19937& random) {
  Box box{.is_guarded = random() % 6 == 0};
  for (uint32_t column = kColumns; column-- > 0;) {
    if (random() % 2 == 0) continue;
    box.tests.push_back({ColumnId(column)});
    for (uint32_t i = random() % 2; i < 2; ++i) {
      const uint64_t low = random() % kValues;
      box.tests.back().intervals.push_back({low, low + random() % (kValues - low)});
    }
  }
  return box;
}

/// Tries the boxes in order, marks those that it enters, and says whether one took the point.
bool run(const std::vector<Box>& boxes, const Point& point, std::vector<bool>& reached) {
  const auto passes = [&](const Test& test) {
    const uint64_t value = point[test.column.index];
    return std::ranges::any_of(
        test.intervals, [&](Interval each) { return each.low <= value && value <= each.high; });
  };
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (!std::ranges::all_of(boxes[i].tests, passes)) continue;
    reached[i] = true;
    if (!boxes[i].is_guarded) return true;
  }
  return false;
}

TEST_CASE("coverage agrees with trying every value") {
  std::mt19937 random(1);
  const Store<ColumnId, uint64_t> last_values(kColumns, kValues - 1);
  for (int round = 0; round < 1000; ++round) {
    std::vector<Box> boxes(random() % 9);
    for (Box& box : boxes) box = random_box(random);
    std::vector<bool> reached(boxes.size());
    bool is_exhaustive = true;
    for (uint32_t i = 0; i < kValues * kValues * kValues; ++i) {
      is_exhaustive &=
          run(boxes, {i % kValues, i / kValues % kValues, i / kValues / kValues}, reached);
    }
    size_t steps = 0;
    const Coverage coverage = find_coverage(boxes, last_values, steps).value();
    REQUIRE(coverage.is_reachable == reached);
    REQUIRE(coverage.missing.has_value() != is_exhaustive);
    if (is_exhaustive) continue;
    Point missing = {};
    for (const auto& [column, interval] : *coverage.missing) missing[column.index] = interval.high;
    REQUIRE_FALSE(run(boxes, missing, reached));
  }
}

TEST_CASE("a long table of literals is within the budget") {
  std::vector<Box> boxes;
  boxes.reserve(20'000);
  for (uint64_t i = 0; i < 20'000; ++i) boxes.push_back({{{ColumnId(0), {{2 * i, 2 * i}}}}});
  size_t steps = 0;
  const auto coverage = find_coverage(boxes, Store<ColumnId, uint64_t>(1, UINT32_MAX), steps);
  CHECK(coverage.value().missing.value().at(0).interval.low == 1);
}

}  // namespace
}  // namespace gpuc
