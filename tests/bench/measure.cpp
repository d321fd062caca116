#include "tests/bench/measure.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>

#include "driver/run/process.h"
#include "frontend/base/error.h"

namespace gpuc::bench {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int meter(char** command) {
  const double start = seconds_now();
  const pid_t child = fork();
  if (child == 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(command[0], command);
    std::perror(command[0]);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 127;
  fmt::print("{} {}", seconds_now() - start, usage.ru_maxrss / 1024.0);
  return status == 0 ? 0 : 1;
}

Cost measure(const CommandLine& command) {
  CommandLine metered = {"/proc/self/exe", std::string(kMeterArgument)};
  metered.insert(metered.end(), command.begin(), command.end());
  run::ProcessResult result = run::run_process(metered);
  if (result.status != 0) {
    throw Failure(
        fmt::format("{:.300} failed:\n{:.2000}", run::shell_line(command), result.errors));
  }
  Cost cost{.messages = std::move(result.errors)};
  std::istringstream(result.output) >> cost.seconds >> cost.mebibytes;
  return cost;
}

std::vector<Cost> race(std::span<const CommandLine> commands, int rounds) {
  std::vector<std::vector<Cost>> runs(commands.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < commands.size(); ++i) runs[i].push_back(measure(commands[i]));
  }
  std::vector<Cost> medians;
  for (std::vector<Cost>& costs : runs) {
    std::ranges::sort(costs, {}, &Cost::seconds);
    medians.push_back(costs[costs.size() / 2]);
  }
  return medians;
}

}  // namespace gpuc::bench
