// Threads would need headers from the web server, so all work is done on the caller's.
#include <cstdlib>

#include "frontend/base/apart.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/threads.h"

/// Calls `gpuc_guarded`, and returns even if that ends in a trap.
extern "C" [[clang::import_module("host"), clang::import_name("guard")]] void host_guard(
    const std::function<void()>* work);

extern "C" [[clang::export_name("guarded")]] void gpuc_guarded(const std::function<void()>* work) {
  (*work)();
}

namespace gpuc {

uint32_t core_count() { return 1; }

// Number 0 comes last, as it may wait for what the others make.
void run_on_threads(uint32_t count, const std::function<void(uint32_t)>& work) {
  for (uint32_t number = 1; number < count; ++number) work(number);
  work(0);
}

// The linker lays out the stack in memory, and the JavaScript engine has the other.
void with_deep_stack(const std::function<void()>& work) { work(); }

void run_on_deep_stack(const std::function<int()>& program) { std::exit(program()); }

// Only a Vulkan driver is given a limit of time, and there is none here.
Apart run_apart(const std::function<void(const Say&)>& work, double /*seconds*/) {
  Apart apart;
  const std::function<void()> guarded = [&] {
    try {
      work([&](std::string_view message) { apart.said.emplace_back(message); });
      apart.is_finished = true;
    } catch (...) {
      apart.is_finished = false;
    }
  };
  host_guard(&guarded);
  return apart;
}

}  // namespace gpuc
