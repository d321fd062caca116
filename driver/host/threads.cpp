#include "frontend/base/threads.h"

#include <algorithm>
#include <csignal>
#include <thread>
#include <vector>

namespace gpuc {
namespace {

/// The thread that writes files holds an interrupt back until the file is whole, which it can do
/// only if no other thread takes the signal.
void leave_interrupts_to_others() {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&interrupts, signal);
  pthread_sigmask(SIG_BLOCK, &interrupts, nullptr);
}

}  // namespace

uint32_t core_count() { return std::max(std::thread::hardware_concurrency(), 1U); }

void run_on_threads(uint32_t count, const std::function<void(uint32_t)>& work) {
  std::vector<std::jthread> others;
  for (uint32_t number = 1; number < count; ++number) {
    others.emplace_back([&work, number] {
      leave_interrupts_to_others();
      work(number);
    });
  }
  work(0);
}

}  // namespace gpuc
