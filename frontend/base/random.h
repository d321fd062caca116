// Random numbers that are the same with every C++ library, which the standard's distributions are
// not, and that cost nothing to seed.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace gpuc {

/// This is SplitMix64.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// Gives a seed that depends on all bits of both.
  static uint64_t mix(uint64_t a, uint64_t b) { return Random(Random(a).bits() ^ b).bits(); }

  uint64_t bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  /// The count must be from 1 to 2^32.
  uint64_t below(uint64_t count) { return (bits() >> 32) * count >> 32; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(below(most - least + 1));
  }
  double real(double least, double most) {
    return least + (most - least) * 0x1p-53 * static_cast<double>(bits() >> 11);
  }
  template <class List>
  const auto& pick(const List& list) {
    return std::data(list)[below(std::size(list))];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace gpuc
