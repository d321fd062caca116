// What whole processes cost.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc::bench {

using CommandLine = std::vector<std::string>;

struct Cost {
  double seconds = 0;
  /// The peak of resident memory.
  double mebibytes = 0;
  /// What the command wrote on standard error.
  std::string messages;
};

/// One run. Throws a `Failure` unless the command exits with `status`.
Cost measure(const CommandLine& command, int status = 0);

/// Runs the commands in turn for so many rounds, so that any other load falls on all alike, and
/// gives each one's median run by time.
std::vector<Cost> race(std::span<const CommandLine> commands, int rounds, int status = 0);

/// A process starts with its parent's memory as its peak, so `measure` goes through a fresh copy of
/// this program, which gets this argument and the command, and calls `meter` with the latter.
inline constexpr std::string_view kMeterArgument = "--meter";
int meter(char** command);

double seconds_now();

}  // namespace gpuc::bench
