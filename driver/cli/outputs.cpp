#include "driver/cli/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "driver/command/command.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"

namespace gpuc::cli {
namespace {

namespace fs = std::filesystem;

std::string_view extension_for(Emit emit) {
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
  return fs::path(option) / (shader_name(input) += extension_for(emit));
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
  if (std::ranges::count(inputs, "") != 0) throw UsageError("the name of an input file is empty");
  const bool looks_like_file =
      fs::exists(option, error) || extension_of(option) == extension_for(emit);
  if (names_folder && !fs::is_directory(option, error) && looks_like_file) {
    throw UsageError(fmt::format(
        "with several inputs `-o` must name a folder, and `{}` is the name of a file", option));
  }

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

}  // namespace gpuc::cli
