#include "backend/device/sim/execute/tallies.h"

#include <cstring>

namespace gpuc::sim {

void Tallies::add(const Tallies& other) {
  for (const auto& [buffer, sheet] : other.sheets_) {
    Sheet& own = of(*buffer);
    for (size_t word = 0; word < sheet.tallies_.size(); ++word) {
      const auto [value, combiner] = sheet.tallies_[word];
      if (combiner != Combiner::Replace) own.add(word, combiner, value);
    }
  }
}

void Tallies::apply() const {
  for (const auto& [buffer, sheet] : sheets_) {
    for (size_t word = 0; word < sheet.tallies_.size(); ++word) {
      const auto [value, combiner] = sheet.tallies_[word];
      if (combiner == Combiner::Replace) continue;
      uint32_t held = 0;
      std::memcpy(&held, &buffer->bytes[4 * word], 4);
      held = combine(combiner, held, value);
      std::memcpy(&buffer->bytes[4 * word], &held, 4);
    }
  }
}

}  // namespace gpuc::sim
