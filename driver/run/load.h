// Turns any shader file that a user may name into SPIR-V that knows its source lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/command/command.h"
#include "driver/compile/source_flags.h"

namespace gpuc::run {

enum class Language : uint8_t { Gpu, Glsl, Spirv, SpirvAssembly };

/// By the extension. Throws a `Failure` that lists the known ones.
Language language_of(std::string_view path);

struct LoadOptions {
  /// Empty for the one found at build time, or else on PATH.
  std::string glslang;
  std::vector<std::string> include_folders;
  SourceFlags source;
  /// For a `.gpu` file only.
  bool optimize = false;
  bool validate = true;
  /// Source is compiled with its text, its paths and its lines.
  bool debug_info = true;
  /// These two are as in `CompileOptions`.
  bool reports_panics = true;
  bool omits_checks = false;
  /// The entry points are the `#[test]` functions, or if it is named, just one.
  bool builds_tests = false;
  std::string only_test;
};

/// `--glslang`, `-I`, `-O` and the source flags, which fill `options`.
std::vector<cli::Option> load_options(LoadOptions& options);

/// The options with which a `.gpu` file is compiled.
CompileOptions compile_options(const LoadOptions& options);

/// A source file, less its byte order mark.
std::string read_text(const std::string& path);

struct Shader {
  std::string path;
  Language language = Language::Spirv;
  /// In this machine's byte order. Empty if a `.gpu` file was rejected.
  std::vector<uint32_t> words;
  /// The text of each file that `OpLine` may name, where it could be found.
  std::map<std::string, std::string, std::less<>> sources;
  /// For a `.gpu` file: its errors and warnings, which the caller renders.
  CompileResult compiled;

  /// The files that were read: the shader, and its modules or what it includes.
  std::vector<std::string> files() const;
  bool rejected() const { return words.empty(); }
};

/// Throws a `Failure` for a missing file, GLSL that glslang rejects, or an invalid module.
Shader load_shader(const std::string& path, const LoadOptions& options = {});

/// What the validator has against a module, on a target that takes its version and with any layout.
std::optional<std::string> complaint_about(const std::vector<uint32_t>& words,
                                           const LoadOptions& options = {});

}  // namespace gpuc::run
