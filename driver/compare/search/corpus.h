// The inputs that a search keeps. A *feature* is something that a run can do: reach a block, take a
// branch one way, go round a loop a few times, or meet a comparison at its very boundary. Each
// feature keeps the best input that had it, which is the one likeliest to show a slip there:
// judged, with many different parameters and outputs, and cheap.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "driver/compare/judge/judge.h"
#include "frontend/base/random.h"

namespace gpuc::compare {

/// A comparison of one side, and what is known of it from all runs.
struct Target {
  /// The relations that judged runs have seen.
  uint8_t relations = 0;
  uint32_t attempts = 0;
  /// The genes that were seen to move its operands.
  std::vector<GeneId> levers;

  bool is_open(run::Scalar scalar) const;
};

struct Kept {
  Input input;
  /// Of both sides, sorted by site. The port's have the top bit of their site set.
  std::vector<sim::Compared> comparisons;
  uint64_t work = 0;
  bool is_judged = false;
  double score = 0;
};

class Corpus {
 public:
  explicit Corpus(const Setup& setup) : setup_(setup) {}

  struct Added {
    std::shared_ptr<const Kept> kept;
    /// Whether it was the first judged run to have some feature.
    bool is_novel = false;
    size_t features = 0;
  };
  Added add(const Trial& trial, const Ruling& ruling);

  /// Prefers inputs that hold rare features, and are cheap. There must be one.
  std::shared_ptr<const Kept> pick(Random& random);
  /// A comparison of the input's, by preference an open one that has seldom been aimed at.
  const sim::Compared* pick_target(const Kept& kept, Random& random);
  Target& target(uint64_t site) { return targets_[site]; }

  /// With the inputs that hold most features first.
  std::vector<Input> judged_inputs() const;

 private:
  struct Feature {
    std::shared_ptr<const Kept> holder;
    /// Judged runs that had it, and times that its holder was picked for it.
    uint32_t visits = 0;
  };

  double score(const Trial& trial, const Ruling& ruling) const;
  void offer(uint64_t key, Added& added);

  const Setup& setup_;
  std::vector<Feature> features_;
  std::unordered_map<uint64_t, uint32_t> places_;
  std::unordered_map<uint64_t, Target> targets_;
};

}  // namespace gpuc::compare
