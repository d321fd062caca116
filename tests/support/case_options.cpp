#include "tests/support/case_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "driver/compile/source_flags.h"
#include "frontend/base/enum_names.h"
#include "frontend/base/files.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

namespace fs = std::filesystem;

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& name) {
  const auto found = find_enumerator<Enum>(names, name);
  if (!found) throw std::invalid_argument(fmt::format("no flag takes `{}`", name));
  return *found;
}

/// Paths are relative to tests/cases, so that snapshots are the same in any checkout.
std::optional<std::string> read_case_module(const std::string& name) {
  const fs::path path = source_dir() / "tests/cases" / name;
  return fs::exists(path) ? std::optional(read_file(path)) : std::nullopt;
}

}  // namespace

CompileOptions options_of(const CaseFile& file) {
  CompileOptions options;
  options.verify = true;
  options.read_module = read_case_module;
  for (size_t i = 0; i < file.flags.size(); ++i) {
    const size_t equals = file.flags[i].find('=');
    const std::string flag = file.flags[i].substr(0, equals);
    const auto value = [&] {
      return equals == std::string::npos ? file.flags.at(++i) : file.flags[i].substr(equals + 1);
    };
    if (flag == "-O") {
      options.optimize = true;
    } else if (flag == "-g") {
      options.debug_info = true;
    } else if (flag == "--deny-warnings") {
      options.deny_warnings = true;
    } else if (flag == "--unchecked") {
      options.unchecked = true;
    } else if (flag == "--fast-math") {
      options.fast_math = true;
    } else if (flag == "--allow") {
      for (const Code code : lints_to_allow(value())) options.allowed.push_back(code);
    } else if (flag == "--entry") {
      options.entry = value();
    } else if (flag == "--emit") {
      options.emit = named<Emit>(kEmitNames, value());
    } else if (flag == "--target-env") {
      options.target = named<TargetEnv>(kTargetEnvNames, value());
    } else if (flag == "--reconvergence") {
      options.reconvergence = named<Reconvergence>(kReconvergenceNames, value());
    } else {
      throw std::invalid_argument(fmt::format("no flag `{}`", flag));
    }
  }
  return options;
}

}  // namespace gpuc::test
