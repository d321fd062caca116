// Room for the recursion that the limits allow, whatever the caller's stack is. Anything that walks
// a compilation's trees needs it.
#pragma once

#include <functional>

namespace gpuc {

/// What `work` throws comes back out.
void with_deep_stack(const std::function<void()>& work);

/// Runs all of a program there, and exits with its status. `with_deep_stack` then starts no thread,
/// and in a process that has started none, `malloc` takes no locks.
[[noreturn]] void run_on_deep_stack(const std::function<int()>& program);

}  // namespace gpuc
