#include "driver/cli/outputs.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "driver/cli/command.h"

namespace gpuc::cli {
namespace {

namespace fs = std::filesystem;

std::string_view extension_of(Emit emit) {
  switch (emit) {
    case Emit::Spv: return ".spv";
    case Emit::SpvAsm: return ".spvasm";
    case Emit::Ast: return ".ast";
    case Emit::Thir: return ".thir";
    case Emit::Mir: return ".mir";
    case Emit::Reflect: return ".json";
    case Emit::CHeader: return ".h";
  }
  return "";
}

std::string output_path(const std::string& input, const std::string& option, bool names_folder,
                        Emit emit) {
  const bool is_for_reading = emit != Emit::Spv && emit != Emit::CHeader;
  if (option.empty() && is_for_reading) return std::string(kStandardStream);
  if (!option.empty() && !names_folder) return option;
  if (input == kStandardStream)
    throw UsageError("standard input has no name, so `-o` must name a file");
  return fs::path(option) / (fs::path(input).stem() += extension_of(emit));
}

}  // namespace

std::vector<std::string> output_paths(std::span<const std::string> inputs,
                                      const std::string& option, Emit emit) {
  const bool is_stream = option == kStandardStream;
  if (is_stream && emit == Emit::Spv && inputs.size() > 1) {
    throw UsageError("several modules cannot share standard output; let `-o` name a folder");
  }
  std::error_code error;
  const bool names_folder =
      !is_stream && (inputs.size() > 1 || option.ends_with('/') || fs::is_directory(option, error));

  std::vector<std::string> outputs;
  std::map<std::string, const std::string*> writers;
  for (const std::string& input : inputs) {
    const std::string& output =
        outputs.emplace_back(output_path(input, option, names_folder, emit));
    const auto [writer, is_first] = writers.emplace(output, &input);
    if (!is_first && output != kStandardStream) {
      throw UsageError(fmt::format("`{}` and `{}` would both be written to `{}`", *writer->second,
                                   input, output));
    }
  }
  return outputs;
}

const std::string* find_clash(std::span<const std::string> outputs,
                              std::span<const std::string> others) {
  // Empty for what cannot be harmed, such as a pipe or /dev/null.
  const auto identity = [](const std::string& path) {
    std::error_code error;
    if (path == kStandardStream || fs::is_other(path, error)) return fs::path();
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  std::set<fs::path> taken;
  for (const std::string& other : others) taken.insert(identity(other));
  taken.erase(fs::path());
  for (const std::string& output : outputs) {
    if (taken.contains(identity(output))) return &output;
  }
  return nullptr;
}

std::string escape_for_make(std::string_view path) {
  std::string escaped;
  size_t backslashes = 0;
  for (const char c : path) {
    // Only before a character that one escapes does a backslash need escaping itself.
    if (c == ' ' || c == '\t' || c == '#' || c == ':') escaped.append(backslashes + 1, '\\');
    if (c == '$') escaped += '$';
    escaped += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

std::string make_rule(std::string_view target, std::span<const std::string> sources) {
  std::string rule = std::string(target) + ':';
  for (const std::string& source : sources) rule += ' ' + escape_for_make(source);
  return rule + '\n';
}

}  // namespace gpuc::cli
