// Splits the space one column at a time, into the pieces in which every box is either in or out,
// and carries down the boxes that are still in. Each box is put only into the pieces that it
// touches, and none goes below one that takes all of a piece, so a table of literals is linear.
#include "frontend/patterns/coverage.h"

#include <algorithm>

#include "frontend/base/limits.h"

namespace gpuc {
namespace {

/// A box, and how many of its tests have been passed.
struct Row {
  uint32_t box;
  uint32_t passed;
};

class Search {
 public:
  Search(const std::vector<Box>& boxes, const Store<ColumnId, uint64_t>& last_values, size_t& work)
      : boxes_(boxes), last_values_(last_values), work_(work) {
    result_.is_reachable.resize(boxes.size());
  }

  /// False if it gave up.
  bool split(std::span<const Row> rows);
  Coverage take_result() { return std::move(result_); }

 private:
  const Test* next_test(Row row) const {
    const std::vector<Test>& tests = boxes_[row.box].tests;
    return row.passed < tests.size() ? &tests[row.passed] : nullptr;
  }
  bool takes_all(Row row) const { return next_test(row) == nullptr && !boxes_[row.box].is_guarded; }
  std::vector<uint64_t> piece_starts(std::span<const Row> rows, ColumnId column) const;
  bool distribute(std::span<const Row> rows, ColumnId column, std::span<const uint64_t> starts,
                  std::vector<std::vector<Row>>& pieces);

  const std::vector<Box>& boxes_;
  const Store<ColumnId, uint64_t>& last_values_;
  /// Counts the boxes that are carried into pieces.
  size_t& work_;
  Coverage result_;
  std::vector<Coverage::Bound> path_;
};

bool Search::split(std::span<const Row> rows) {
  for (; !rows.empty() && next_test(rows.front()) == nullptr; rows = rows.subspan(1)) {
    result_.is_reachable[rows.front().box] = true;
    if (takes_all(rows.front())) return true;
  }
  if (rows.empty()) {
    if (!result_.missing) result_.missing = path_;
    return true;
  }
  const bool may_miss = !result_.missing && !takes_all(rows.back());
  const auto is_known = [&](Row row) -> bool { return result_.is_reachable[row.box]; };
  if (!may_miss && std::ranges::all_of(rows, is_known)) return true;
  if (path_.size() == limits::kChain) return false;

  ColumnId column;
  for (const Row row : rows) {
    if (const Test* test = next_test(row)) column = std::min(column, test->column);
  }
  const std::vector<uint64_t> starts = piece_starts(rows, column);
  std::vector<std::vector<Row>> pieces(starts.size());
  if (!distribute(rows, column, starts, pieces)) return false;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const uint64_t last = i + 1 < starts.size() ? starts[i + 1] - 1 : last_values_[column];
    path_.push_back({column, {starts[i], last}});
    if (!split(pieces[i])) return false;
    path_.pop_back();
  }
  return true;
}

std::vector<uint64_t> Search::piece_starts(std::span<const Row> rows, ColumnId column) const {
  std::vector<uint64_t> starts = {0};
  for (const Row row : rows) {
    const Test* test = next_test(row);
    if (test == nullptr || test->column != column) continue;
    for (const Interval interval : test->intervals) {
      starts.push_back(interval.low);
      if (interval.high < last_values_[column]) starts.push_back(interval.high + 1);
    }
  }
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

bool Search::distribute(std::span<const Row> rows, ColumnId column,
                        std::span<const uint64_t> starts, std::vector<std::vector<Row>>& pieces) {
  const auto place = [&](Row row, Interval interval) {
    size_t i = std::ranges::lower_bound(starts, interval.low) - starts.begin();
    for (; i < starts.size() && starts[i] <= interval.high; ++i, ++work_) {
      std::vector<Row>& piece = pieces[i];
      if (piece.empty() || (piece.back().box != row.box && !takes_all(piece.back()))) {
        piece.push_back(row);
      }
    }
    return work_ <= limits::kPatternSteps;
  };
  // What a piece costs before anything is put in it.
  constexpr size_t kWorkOfPiece = 8;
  work_ += kWorkOfPiece * pieces.size();
  return std::ranges::all_of(rows, [&](Row row) {
    const Test* test = next_test(row);
    if (test == nullptr || test->column != column) return place(row, {0, UINT64_MAX});
    return std::ranges::all_of(test->intervals, [&](Interval interval) {
      return place({row.box, row.passed + 1}, interval);
    });
  });
}

}  // namespace

std::optional<Coverage> find_coverage(std::vector<Box> boxes,
                                      const Store<ColumnId, uint64_t>& last_values, size_t& steps) {
  std::vector<Row> rows;
  for (Box& box : boxes) {
    std::ranges::sort(box.tests, {}, &Test::column);
    rows.push_back({static_cast<uint32_t>(rows.size()), 0});
  }
  Search search(boxes, last_values, steps);
  if (!search.split(rows)) return std::nullopt;
  return search.take_result();
}

}  // namespace gpuc
