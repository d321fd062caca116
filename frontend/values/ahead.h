// Shares a stage's work on many functions among the cores, with the outcome that one core has.
//
// The stage still goes through its pieces in order. Now and then it stops, and the next pieces, a
// *wave*, are attempted on all cores under the rules of frontend/base/turn.h. At its turn a piece
// then finds its result, unless it needed to change a table: then it is done as if nothing had been
// attempted. So every message is given, and every table grows, in the order of the pieces.
#pragma once

#include <optional>

#include "frontend/values/context.h"

namespace gpuc {

class Waves {
 public:
  /// `size_of` counts the expressions of a piece. One of size 0 is never attempted.
  Waves(Context& cx, size_t count, std::function<uint32_t(size_t)> size_of)
      : cx_(cx), count_(count), size_of_(std::move(size_of)) {}

 protected:
  /// Plans the next wave if this piece is past the last, and tells whether to attempt it.
  bool starts_wave(size_t piece);
  void attempt_wave(const std::function<void(size_t piece)>& attempt);
  /// What an attempt at the piece has left for its turn, or null if there is none to go by.
  const Changes* changes_of(size_t piece) const;

  /// The wave is the pieces `[first_, end_)`.
  size_t first_ = 0;
  size_t end_ = 0;

 private:
  Context& cx_;
  size_t count_;
  std::function<uint32_t(size_t)> size_of_;
  size_t size_so_far_ = 0;
  /// The pieces of the wave that are worth an attempt, and their size together.
  std::vector<size_t> pieces_;
  size_t size_ = 0;
  std::vector<std::optional<Changes>> changes_;
};

template <class Result>
class Ahead : Waves {
 public:
  Ahead(Context& cx, size_t count, std::function<uint32_t(size_t)> size_of,
        std::function<Result(size_t)> attempt)
      : Waves(cx, count, std::move(size_of)), attempt_(std::move(attempt)) {}

  /// Each piece is asked for in its turn. It has no result if `still_holds` says that the turns
  /// since its attempt have made that wrong.
  std::optional<Result> take(size_t piece, const auto& still_holds) {
    if (starts_wave(piece)) {
      results_.clear();
      results_.resize(end_ - first_);
      attempt_wave([&](size_t each) { results_[each - first_] = attempt_(each); });
    }
    const Changes* changes = changes_of(piece);
    if (changes == nullptr || !still_holds(results_[piece - first_])) return std::nullopt;
    for (const auto& change : *changes) change();
    return std::move(results_[piece - first_]);
  }
  std::optional<Result> take(size_t piece) {
    return take(piece, [](const Result&) { return true; });
  }

 private:
  std::function<Result(size_t)> attempt_;
  std::vector<Result> results_;
};

}  // namespace gpuc
