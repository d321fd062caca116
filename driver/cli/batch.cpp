#include "driver/cli/batch.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "driver/cli/outputs.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/limits.h"
#include "frontend/base/threads.h"

namespace gpuc::cli {
namespace {

CompileResult compile_file(const std::string& input, CompileOptions options,
                           std::function<void(CompileResult)> warn) {
  options.before_slow_validation = std::move(warn);
  const bool is_stream = input == kStandardStream;
  const std::string name = is_stream ? "<stdin>" : input;
  try {
    return compile(name, read_file(is_stream ? "/dev/stdin" : input, limits::kSourceBytes),
                   options);
  } catch (const Failure& failure) {
    CompileResult result{std::make_unique<SourceMap>(), {io_error(failure.what())}};
    result.sources->add(name, "");
    return result;
  } catch (const InternalError& error) {
    throw InternalError(fmt::format("while compiling `{}`: {}", name, error.what()));
  }
}

/// A page that goes back to the system must be faulted in again for the next stage or input, and
/// that takes as long as what is then done with it.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 32 << 20);
#endif
}

/// One input, compiled on one thread and awaited on another.
class Task {
  std::promise<std::optional<CompileResult>> promised_warnings_;
  std::promise<CompileResult> promised_result_;

 public:
  std::future<std::optional<CompileResult>> warnings = promised_warnings_.get_future();
  std::future<CompileResult> result = promised_result_.get_future();

  void run(const std::string& input, const CompileOptions& options, bool warn_early) {
    bool has_warned = false;
    const std::function warn = [&](CompileResult early) {
      has_warned = true;
      promised_warnings_.set_value(std::move(early));
    };
    try {
      promised_result_.set_value(compile_file(input, options, warn_early ? warn : nullptr));
    } catch (...) {
      promised_result_.set_exception(std::current_exception());
    }
    if (!has_warned) promised_warnings_.set_value(std::nullopt);
  }
};

}  // namespace

void compile_files(std::span<const std::string> inputs, CompileOptions options, uint32_t jobs,
                   const std::function<void(size_t, CompileResult)>& take,
                   const std::function<void(CompileResult)>& warn) {
  keep_freed_memory();
  if (inputs.size() == 1 || jobs == 1) {
    options.threads = jobs;
    for (size_t i = 0; i < inputs.size(); ++i) take(i, compile_file(inputs[i], options, warn));
    return;
  }

  std::vector<Task> tasks(inputs.size());
  std::atomic<size_t> next = 0;
  const auto compile_some = [&] {
    for (size_t i = next++; i < tasks.size(); i = next++) {
      tasks[i].run(inputs[i], options, static_cast<bool>(warn));
    }
  };
  const auto take_all = [&] {
    try {
      for (size_t i = 0; i < tasks.size(); ++i) {
        if (auto warnings = tasks[i].warnings.get()) warn(std::move(*warnings));
        take(i, tasks[i].result.get());
      }
    } catch (...) {
      next = tasks.size();  // Nothing would take the other results.
      throw;
    }
  };
  if (jobs == 0) jobs = core_count();
  const uint32_t compilers = std::min<size_t>(jobs, inputs.size());
  options.threads = jobs / compilers;
  run_on_threads(1 + compilers,
                 [&](uint32_t number) { number == 0 ? take_all() : compile_some(); });
}

Diagnostic io_error(std::string message) {
  return {Code::io_error, Severity::Error, std::move(message)};
}

}  // namespace gpuc::cli
