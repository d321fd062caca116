#include <pthread.h>

#include <exception>
#include <system_error>

#include "driver/compile/stages.h"

namespace gpuc {

void with_deep_stack(const std::function<void()>& work) {
  // Only the pages that are touched cost anything.
  constexpr size_t kStackBytes = size_t{64} << 20;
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

}  // namespace gpuc
