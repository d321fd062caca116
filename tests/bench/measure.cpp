#include "tests/bench/measure.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>
#include <system_error>

#include "frontend/base/error.h"
#include "frontend/base/process.h"

namespace gpuc::bench {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int meter(char** command) {
  constexpr int kMeterFailed = 127;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const double start = seconds_now();
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, command[0], &actions, nullptr, command, environ)) {
    fmt::print(stderr, "{}: {}\n", command[0], std::generic_category().message(error));
    return kMeterFailed;
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status)) return kMeterFailed;
  fmt::print("{} {}", seconds_now() - start, usage.ru_maxrss / 1024.0);
  return WEXITSTATUS(status);
}

Cost measure(const CommandLine& command, int status) {
  CommandLine metered = {"/proc/self/exe", std::string(kMeterArgument)};
  metered.insert(metered.end(), command.begin(), command.end());
  run::ProcessResult result = run::run_process(metered);
  if (result.status != status) {
    throw Failure(fmt::format("{:.300} exited with {}:\n{:.2000}", run::shell_line(command),
                              result.status, result.errors));
  }
  Cost cost{.messages = std::move(result.errors)};
  std::istringstream(result.output) >> cost.seconds >> cost.mebibytes;
  return cost;
}

std::vector<Cost> race(std::span<const CommandLine> commands, int rounds, int status) {
  std::vector<std::vector<Cost>> runs(commands.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < commands.size(); ++i) runs[i].push_back(measure(commands[i], status));
  }
  std::vector<Cost> medians;
  for (std::vector<Cost>& costs : runs) {
    std::ranges::sort(costs, {}, &Cost::seconds);
    medians.push_back(costs[costs.size() / 2]);
  }
  return medians;
}

}  // namespace gpuc::bench
