#include "driver/run/glsl.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "backend/spirv/read/module.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "frontend/base/tools.h"

namespace gpuc::run {
namespace {

struct GlslStage {
  /// Less its dot, this is how both compilers are told the stage.
  std::string_view extension;
  /// As in `#pragma shader_stage(compute)`.
  std::string_view pragma;
};

constexpr std::array<GlslStage, 14> kGlslStages = {{{".comp", "compute"},
                                                    {".vert", "vertex"},
                                                    {".frag", "fragment"},
                                                    {".geom", "geometry"},
                                                    {".tesc", "tesscontrol"},
                                                    {".tese", "tesseval"},
                                                    {".mesh", "mesh"},
                                                    {".task", "task"},
                                                    {".rgen", "raygen"},
                                                    {".rchit", "closest"},
                                                    {".rahit", "anyhit"},
                                                    {".rmiss", "miss"},
                                                    {".rint", "intersect"},
                                                    {".rcall", "callable"}}};

const GlslStage* find_stage(std::string_view GlslStage::* field, std::string_view text) {
  const auto* const found = std::ranges::find(kGlslStages, text, field);
  return found == kGlslStages.end() ? nullptr : found;
}

/// What follows each `prefix`, such as "#include", that begins a line. Blanks are left out.
std::vector<std::string> directives(const std::string& text, std::string_view prefix) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
  }
  return found;
}

class GlslCompiler {
 public:
  GlslCompiler(const std::string& path, const LoadOptions& options)
      : path_(path),
        options_(options),
        text_(read_text(path)),
        program_(find_tool(Tool::Glslang, options.glslang)),
        is_glslc_(std::filesystem::path(program_).filename().string().find("glslc") !=
                  std::string::npos) {}

  std::vector<uint32_t> compile() const {
    // glslang writes a module only to a file with a name.
    const TemporaryFile output;
    std::vector<std::string> arguments = {"-o", output.path()};
    if (is_glslc_) {
      arguments.push_back("--target-env=" + options_.source.target_env);
    } else {
      arguments.insert(arguments.end(),
                       {"-V", "--quiet", "--target-env", options_.source.target_env});
    }
    if (options_.debug_info) arguments.emplace_back("-g");
    const ProcessResult result = run(stage(), std::move(arguments));
    if (result.status != 0) reject(result.output + result.errors);
    return spirv::words_from_bytes(path_, read_file(output.path()));
  }

 private:
  [[noreturn]] void reject(std::string complaint) const {
    complaint.erase(complaint.find_last_not_of(" \n") + 1);
    throw Failure(
        fmt::format("{}: {} rejects it:\n{}", path_, is_glslc_ ? "glslc" : "glslang", complaint));
  }

  /// Debian 12's glslang takes no preamble, so only a file that needs one is given it.
  bool needs_include_extension() const {
    return !is_glslc_ && !directives(text_, "#include").empty() &&
           directives(text_, "#extensionGL_GOOGLE_include_directive").empty() &&
           directives(text_, "#extensionGL_ARB_shading_language_include").empty();
  }

  ProcessResult run(const GlslStage& stage, std::vector<std::string> command) const {
    const std::string name(stage.extension.substr(1));
    command.insert(command.begin(), program_);
    if (is_glslc_) {
      command.push_back("-fshader-stage=" + name);
    } else {
      command.insert(command.end(), {"-S", name});
    }
    if (needs_include_extension()) {
      command.emplace_back("-P#extension GL_GOOGLE_include_directive : enable");
    }
    for (const std::string& folder : options_.include_folders) command.push_back("-I" + folder);
    for (const std::string& define : options_.source.variant.defines)
      command.push_back("-D" + define);
    command.push_back(path_.starts_with('-') ? "./" + path_ : path_);
    try {
      return run_process(command);
    } catch (const Failure& failure) {
      throw Failure(
          fmt::format("{}: {}; GLSL needs glslang or glslc: install one, or give --glslang PATH",
                      path_, failure.what()));
    }
  }

  /// A pragma outranks the file's name. It may stand in a comment, under an `#if` or in an included
  /// file, so it is sought in the preprocessor's output.
  const GlslStage& stage() const {
    const std::string last = extension_of(path_);
    const GlslStage* named = find_stage(
        &GlslStage::extension,
        last == ".glsl" ? extension_of(std::filesystem::path(path_).stem().string()) : last);
    if (named != nullptr && text_.find("shader_stage") == std::string::npos) return *named;
    const ProcessResult result = run(kGlslStages[0], {"-E"});
    const std::vector<std::string> pragmas = directives(result.output, "#pragmashader_stage(");
    if (pragmas.empty()) {
      if (named != nullptr) return *named;
      if (result.status != 0) reject(result.errors);
      throw Failure(fmt::format(
          "{}: cannot tell the shader's stage: add `#pragma shader_stage(compute)`, or end the "
          "file's name with .comp, .vert or .frag",
          path_));
    }
    const std::string name = pragmas[0].substr(0, pragmas[0].find(')'));
    const GlslStage* declared = find_stage(&GlslStage::pragma, name);
    if (declared == nullptr) {
      throw Failure(fmt::format("{}: `#pragma shader_stage({})` names no stage", path_, name));
    }
    if (std::ranges::count(pragmas, pragmas[0]) != std::ssize(pragmas)) {
      throw Failure(fmt::format("{}: `#pragma shader_stage` names more than one stage", path_));
    }
    return *declared;
  }

  const std::string& path_;
  const LoadOptions& options_;
  std::string text_;
  std::string program_;
  bool is_glslc_;
};

}  // namespace

bool is_glsl_extension(std::string_view extension) {
  return extension == ".glsl" || find_stage(&GlslStage::extension, extension) != nullptr;
}

std::vector<uint32_t> compile_glsl_file(const std::string& path, const LoadOptions& options) {
  return GlslCompiler(path, options).compile();
}

}  // namespace gpuc::run
