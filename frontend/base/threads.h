// Work that is shared among the machine's cores.
#pragma once

#include <cstdint>
#include <functional>

namespace gpuc {

/// The number of threads that can run at once, which is at least 1.
uint32_t core_count();

/// Calls `work` with each number below `count` at once, and waits for them all. Number 0 runs on
/// the calling thread. Only that one may throw, and only that one takes interrupts.
void run_on_threads(uint32_t count, const std::function<void(uint32_t)>& work);

}  // namespace gpuc
