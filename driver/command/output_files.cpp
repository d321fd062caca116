#include "driver/command/output_files.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "driver/command/command.h"
#include "frontend/base/error.h"

namespace gpuc {
namespace {

/// Each extension is between spaces.
constexpr std::string_view kShaderExtensions =
    " .gpu .rs .glsl .comp .vert .frag .geom .tesc .tese .mesh .task .rgen .rchit .rahit .rmiss"
    " .rint .rcall .hlsl .hlsli .slang .wgsl .metal ";
constexpr std::string_view kCExtensions = " .h .hh .hpp .hxx .c .cc .cpp .cxx ";

/// The language that a file of this name is written in, if an output of this kind is not in it.
std::string_view other_language(const std::string& path, OutputKind kind) {
  const std::string extension = ' ' + extension_of(path) + ' ';
  if (kShaderExtensions.find(extension) != std::string_view::npos) return "shader source";
  if (kCExtensions.find(extension) != std::string_view::npos && kind != OutputKind::CHeader) {
    return "C source";
  }
  return extension == " .spvasm " && kind != OutputKind::Assembly ? "SPIR-V assembly" : "";
}

/// Whether the file holds something that no earlier output of this kind can have left.
bool is_foreign(const std::string& file, OutputKind kind) {
  std::error_code missing;
  if (kind == OutputKind::Other || !std::filesystem::is_regular_file(file, missing)) return false;
  std::string text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  switch (kind) {
    case OutputKind::CHeader: return !text.empty() && !text.starts_with("// Made by gpuc.");
    case OutputKind::Assembly: return has("OpFunction") && !text.starts_with("; SPIR-V");
    case OutputKind::ReflectionInFolder: return !text.empty() && !has("\"spirv_extensions\"");
    case OutputKind::Other: break;
  }
  return false;
}

}  // namespace

void OutputFiles::add_input(const std::string& path) {
  if (const auto identity = identity_of(path == "-" ? "/dev/stdin" : path)) {
    inputs_.try_emplace(*identity, path == "-" ? "<stdin>" : path);
  }
}

const std::string* OutputFiles::input_at(const std::string& file) const {
  const auto identity = identity_of(file);
  const auto input = identity ? inputs_.find(*identity) : inputs_.end();
  return input == inputs_.end() ? nullptr : &input->second;
}

void OutputFiles::add_output(const std::string& path, OutputKind kind) {
  if (path.empty()) throw cli::UsageError("the name of an output file is empty");
  const std::optional<std::string> file = file_behind(path);
  if (!file) return;
  if (const std::string* input = input_at(*file)) {
    throw cli::UsageError(
        fmt::format("the input `{}` would be overwritten by the output `{}`", *input, path));
  }
  for (const std::string& name : {path, *file}) {
    if (const std::string_view language = other_language(name, kind); !language.empty()) {
      throw cli::UsageError(fmt::format(
          "the output `{}` {}has the extension of {}, which would be overwritten; choose another "
          "name",
          path, name == path ? "" : fmt::format("is a link to `{}`, which ", name), language));
    }
  }
  if (const auto [other, is_new] = outputs_.try_emplace(*file, Output{path, kind}); !is_new) {
    const std::string& first = other->second.path;
    throw cli::UsageError(fmt::format("two outputs would be written to `{}`{}", path,
                                      first == path ? "" : fmt::format(", which is `{}`", first)));
  }
}

void OutputFiles::write(std::span<const FileContents> files) const {
  for (const FileContents& output : files) {
    const std::optional<std::string> file = file_behind(output.path);
    if (!file) continue;
    const auto added = outputs_.find(*file);
    if (added == outputs_.end()) {
      throw Failure(fmt::format("cannot write `{}`: it now leads to another file", output.path));
    }
    if (const std::string* input = input_at(*file)) {
      throw Failure(fmt::format("cannot write `{}`: it is the input `{}`", output.path, *input));
    }
    if (is_foreign(*file, added->second.kind)) {
      throw Failure(fmt::format(
          "cannot write `{}`: gpuc did not make that file; remove it, or choose another name",
          output.path));
    }
  }
  write_files(files);
}

void OutputFiles::write(const std::string& path, std::string_view bytes) const {
  write(std::array{FileContents{path, bytes}});
}

}  // namespace gpuc
