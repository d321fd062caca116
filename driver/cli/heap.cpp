#include "driver/cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace gpuc::cli {

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 32 << 20);
}

void use_huge_pages() {
  constexpr size_t kHugePage = 2 << 20;
  constexpr size_t kRoom = 256 << 20;
  constexpr int kUsualMappings = 65536;
  mallopt(M_ARENA_MAX, 1);
  // Grows the heap by a block that is never touched, marks it, and leaves it to what comes next.
  mallopt(M_MMAP_MAX, 0);
  if (auto* room = static_cast<char*>(std::aligned_alloc(kHugePage, kRoom))) {
    madvise(room + kHugePage, kRoom - kHugePage, MADV_HUGEPAGE);
    std::free(room);
  }
  mallopt(M_MMAP_MAX, kUsualMappings);
}

}  // namespace gpuc::cli
