// Work on all the lanes of a subgroup, eight at a time, in the C++ compiler's own vectors.
//
// A subgroup of four lanes is taken for one of eight, whose upper half is the next register. Those
// lanes are never active, so every write must be masked, and every row has room after it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// A function with `GPUC_VECTOR_CLONES` is compiled twice, and the processor picks its AVX2 form
// when the program starts. What it inlines gains too. The results are the same bit for bit.
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)
#define GPUC_HAS_AVX2_FORMS 1
#define GPUC_VECTOR_CLONES [[gnu::target_clones("avx2", "default")]]
#else
#define GPUC_HAS_AVX2_FORMS 0
#define GPUC_VECTOR_CLONES
#endif

/// A call that is not inlined would pass vectors in another way than its AVX2 caller does.
#define GPUC_INLINE __attribute__((always_inline))

namespace gpuc::sim {

/// A comparison of two of these gives all ones in the lanes where it holds.
using Eight = uint32_t __attribute__((vector_size(32)));

GPUC_INLINE inline Eight eight_at(const uint32_t* words) {
  Eight eight;
  std::memcpy(&eight, words, sizeof eight);
  return eight;
}
GPUC_INLINE inline void put_eight(uint32_t* words, const Eight& eight) {
  std::memcpy(words, &eight, sizeof eight);
}

/// Calls `work` with the first lane of each eight below `size`.
template <class Work>
GPUC_INLINE inline void for_each_eight(uint32_t size, Work work) {
  // The usual size gets straight code.
  if (size == 32) [[likely]] {
    work(0);
    work(8);
    work(16);
    work(24);
    return;
  }
  for (size_t first = 0; first < size; first += 8) work(first);
}

/// Joins the eight lanes by `join`, which takes and gives an `Eight`.
template <class Join>
GPUC_INLINE inline uint32_t across(const Eight& lanes, Join join) {
  Eight all = join(lanes, __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3));
  all = join(all, __builtin_shufflevector(all, all, 2, 3, 0, 1, 6, 7, 4, 5));
  return join(all, __builtin_shufflevector(all, all, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

GPUC_INLINE inline uint32_t any_bits(const Eight& lanes) {
  return across(lanes, [](const Eight& a, const Eight& b) GPUC_INLINE { return a | b; });
}

/// The bits of these eight lanes in their word of a mask.
GPUC_INLINE inline Eight lane_bits(size_t first) {
  return Eight{1, 2, 4, 8, 16, 32, 64, 128} << static_cast<uint32_t>(first % 32);
}

}  // namespace gpuc::sim
