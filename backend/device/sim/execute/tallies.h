// A histogram or a total is a buffer that atomics only add to, and whose old values nobody looks
// at. The order of such updates cannot show, so threads need not take turns: each keeps its own
// tallies, and they are joined to the buffer when all have ended.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backend/device/sim/execute/combine.h"
#include "backend/device/sim/execute/resources.h"

namespace gpuc::sim {

class Tallies {
 public:
  /// What one thread has joined to the words of one buffer.
  class Sheet {
   public:
    /// Throws a `Collision` if the word has been joined in another way, as the order then matters.
    void add(size_t word, Combiner combiner, uint32_t value) {
      if (word >= tallies_.size()) tallies_.resize(word + 1);
      Tally& tally = tallies_[word];
      if (tally.combiner == Combiner::Replace) {
        tally = {value, combiner};
      } else if (tally.combiner == combiner) {
        tally.value = combine(combiner, tally.value, value);
      } else {
        throw Collision{};
      }
    }

   private:
    friend class Tallies;
    struct Tally {
      uint32_t value = 0;
      /// It is `Replace` while nothing has been joined.
      Combiner combiner = Combiner::Replace;
    };
    std::vector<Tally> tallies_;
  };

  Sheet& of(Resource& buffer) { return sheets_[&buffer]; }
  /// Takes in another thread's, and throws as `Sheet::add` does.
  void add(const Tallies& other);
  /// Joins them to their buffers.
  void apply() const;

 private:
  std::map<Resource*, Sheet> sheets_;
};

}  // namespace gpuc::sim
