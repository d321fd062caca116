// "Did you mean": the known name that a misspelled one is closest to.
#pragma once

#include <cstddef>
#include <string_view>

namespace gpuc {

/// Insertions, deletions, replacements and swaps of neighbours that turn one text into the other.
size_t edit_distance(std::string_view a, std::string_view b);

/// Is shown the candidates one by one, which must outlive it. The first of equals wins.
class Suggester {
 public:
  explicit Suggester(std::string_view written);

  void consider(std::string_view candidate);
  /// Empty if nothing was close.
  std::string_view best() const { return best_; }

 private:
  std::string_view written_;
  std::string_view best_;
  size_t distance_to_beat_;
};

}  // namespace gpuc
