// A subcommand as data, so that one file includes the argument parser, and so that help, the man
// page and shell completions come from the same description.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpuc::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;  // rejected, failed to run, or different
inline constexpr int kExitUsage = 2;
inline constexpr int kExitUndecided = 3;
inline constexpr int kExitBug = 70;

/// Arguments that parse but make no sense.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  /// "-o,--output", or a bare word for a positional argument.
  std::string_view names;
  /// What the value is called in help, such as "FILE". Empty for a flag.
  std::string_view value_name;
  std::string_view help;
  /// A named option with a vector takes one value each time that it is given.
  std::variant<bool*, std::string*, std::vector<std::string>*, uint32_t*, uint64_t*, double*>
      target;
  std::vector<std::string_view> choices = {};
  bool required = false;
};

/// `run` owns what the options point to, and returns the exit status. It may throw `Failure`,
/// `UsageError` or `InternalError`.
struct Command {
  std::vector<Option> options;
  std::function<int()> run;
  /// Shown under the options: examples, formats.
  std::string_view details = {};
  /// If set, turns other programs' spellings into ours before the arguments are parsed.
  std::vector<std::string> (*respell)(const std::vector<std::string>&) = nullptr;
};

}  // namespace gpuc::cli
