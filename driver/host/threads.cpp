// Threads, and the deep stacks that they all have.
#include "frontend/base/threads.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <exception>
#include <system_error>
#include <thread>

#include "frontend/base/deep_stack.h"

namespace gpuc {
namespace {

/// Only the pages that are touched cost anything.
constexpr size_t kStackBytes = size_t{64} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

thread_local bool has_deep_stack = false;

/// It starts at once, and its destructor waits for it.
class DeepThread {
 public:
  explicit DeepThread(std::function<void()> work) : work_(std::move(work)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    const int error = pthread_create(&thread_, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    if (error != 0)
      throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }
  DeepThread(const DeepThread&) = delete;
  ~DeepThread() { pthread_join(thread_, nullptr); }

 private:
  static void* run(void* self) {
    has_deep_stack = true;
    static_cast<DeepThread*>(self)->work_();
    return nullptr;
  }

  std::function<void()> work_;
  pthread_t thread_{};
};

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
  std::deque<DeepThread> others;
  for (uint32_t number = 1; number < count; ++number) {
    others.emplace_back([&work, number] {
      leave_interrupts_to_others();
      work(number);
    });
  }
  work(0);
}

void with_deep_stack(const std::function<void()>& work) {
  if (has_deep_stack) return work();
  // A thread, since a caller's callbacks may be in a language that checks where its stack is.
  std::exception_ptr thrown;
  {
    const DeepThread thread([&] {
      try {
        work();
      } catch (...) {
        thrown = std::current_exception();
      }
    });
  }
  if (thrown) std::rethrow_exception(thrown);
}

void run_on_deep_stack(const std::function<int()>& program) {
  void* const stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) std::exit(program());
  mprotect(stack, kGuardBytes, PROT_NONE);
  has_deep_stack = true;
  static const std::function<int()>* const moved_program = &program;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  makecontext(&context, [] { std::exit((*moved_program)()); }, 0);
  setcontext(&context);
  std::abort();
}

}  // namespace gpuc
