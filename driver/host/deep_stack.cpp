#include "frontend/base/deep_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <exception>
#include <system_error>

namespace gpuc {
namespace {

/// Only the pages that are touched cost anything.
constexpr size_t kStackBytes = size_t{64} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

/// Set on the thread that `run_on_deep_stack` has moved.
thread_local const std::function<int()>* moved_program = nullptr;

}  // namespace

void with_deep_stack(const std::function<void()>& work) {
  if (moved_program != nullptr) return work();
  // A thread, since a caller's callbacks may be in a language that checks where its stack is.
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr thrown;
  } job{work, nullptr};
  const auto run = [](void* argument) -> void* {
    auto* own = static_cast<Job*>(argument);
    try {
      own->work();
    } catch (...) {
      own->thrown = std::current_exception();
    }
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  pthread_join(thread, nullptr);
  if (job.thrown) std::rethrow_exception(job.thrown);
}

void run_on_deep_stack(const std::function<int()>& program) {
  void* const stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) std::exit(program());
  mprotect(stack, kGuardBytes, PROT_NONE);
  moved_program = &program;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  makecontext(&context, [] { std::exit((*moved_program)()); }, 0);
  setcontext(&context);
  std::abort();
}

}  // namespace gpuc
