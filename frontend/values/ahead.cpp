#include "frontend/values/ahead.h"

#include <algorithm>
#include <atomic>
#include <system_error>

#include "frontend/base/deep_stack.h"
#include "frontend/base/threads.h"

namespace gpuc {
namespace {

/// Of a wave, for each thread, and so of a piece. More would wait for their turns outside the
/// cache.
constexpr size_t kLargestShare = 50'000;
/// A thread leaves the wave once it has given up this many attempts more than it has finished.
constexpr int kPatience = 16;

uint32_t threads_of(const Sharing& sharing) {
  return std::min(sharing.threads != 0 ? sharing.threads : core_count(), kMostThreads);
}

}  // namespace

/// The first pieces bring in most of what the others need, such as parts of the library. So they
/// have no attempts, and each wave is as large as all before it.
bool Waves::starts_wave(size_t piece) {
  if (piece < end_ || piece >= count_) return false;
  const size_t least = cx_.sharing.least_wave;
  const bool is_warm = size_so_far_ >= least;
  const uint32_t threads = is_warm ? threads_of(cx_.sharing) : 1;
  const size_t goal =
      size_so_far_ + std::min(std::max(size_so_far_, least), kLargestShare * threads);
  pieces_.clear();
  changes_.clear();
  size_ = 0;
  for (first_ = end_ = piece; end_ < count_ && size_so_far_ < goal; ++end_) {
    const uint32_t size = size_of_(end_);
    size_so_far_ += size;
    if (size == 0 || size > kLargestShare || threads == 1) continue;
    pieces_.push_back(end_);
    size_ += size;
  }
  return size_ >= least && !cx_.diagnostics.is_cut_short();
}

void Waves::attempt_wave(const std::function<void(size_t)>& attempt) {
  changes_.resize(end_ - first_);
  std::mutex interning;
  std::atomic<size_t> taken = 0;
  const auto work = [&](uint32_t thread) {
    int patience = kPatience;
    for (size_t count = ++taken; count <= pieces_.size() && patience > 0; count = ++taken) {
      // From the last to the first, so that a test soon sees if the order of ids matters.
      const size_t piece = pieces_[pieces_.size() - count];
      Attempt own{1 + thread, interning};
      current_attempt = &own;
      try {
        attempt(piece);
        changes_[piece - first_] = std::move(own.changes);
        ++patience;
      } catch (...) {
        // Any failure but `NeedsTurn` will come again in the piece's turn.
        --patience;
      }
      current_attempt = nullptr;
    }
  };
  // Generic code makes a few types for each expression, and other code next to none.
  const size_t room = 256 + std::min(4 * size_, size_ / 2 + kLargestShare);
  cx_.types.share(room);
  cx_.constants.share(room);
  const size_t worthwhile = std::min(pieces_.size(), 2 * size_ / cx_.sharing.least_wave);
  try {
    run_on_threads(std::min<size_t>(threads_of(cx_.sharing), worthwhile),
                   [&](uint32_t thread) { with_deep_stack([&] { work(thread); }); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system has no thread to spare, so the pieces that are left wait for their turns.
  }
  cx_.types.settle();
  cx_.constants.settle();
}

const Changes* Waves::changes_of(size_t piece) const {
  if (piece - first_ >= changes_.size() || cx_.diagnostics.is_cut_short()) return nullptr;
  const std::optional<Changes>& changes = changes_[piece - first_];
  return changes ? &*changes : nullptr;
}

}  // namespace gpuc
