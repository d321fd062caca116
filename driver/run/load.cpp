#include "driver/run/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/spirv/read/module.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "driver/run/glsl.h"
#include "frontend/base/apart.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"
#include "frontend/base/limits.h"
#include "frontend/base/utf8.h"

namespace gpuc::run {
namespace {

/// The oldest target that takes the module's version of SPIR-V, or the asked one if that is newer.
TargetEnv target_for(const std::vector<uint32_t>& words, TargetEnv asked) {
  const uint32_t minor = (words[1] >> 8) & 0xFF;
  const TargetEnv needed = minor <= 3   ? TargetEnv::Vulkan11
                           : minor <= 5 ? TargetEnv::Vulkan12
                                        : TargetEnv::Vulkan13;
  return std::max(needed, asked);
}

/// Only before SPIR-V 1.4 could a buffer be a `BufferBlock`, or be left out of an entry point's
/// list.
bool is_older_than_1_4(const spirv::Module& module) {
  const auto is_resource = [&](uint32_t id) {
    const spirv::Instruction* in = module.find(id);
    return in != nullptr && in->opcode == spv::OpVariable &&
           in->operand(0) != spv::StorageClassInput && in->operand(0) != spv::StorageClassOutput &&
           in->operand(0) != spv::StorageClassFunction;
  };
  bool uses_resource = false;
  for (const spirv::Instruction& in : module.instructions) {
    if (in.opcode == spv::OpDecorate && in.operand(1) == spv::DecorationBufferBlock) return true;
    const bool is_access =
        in.opcode == spv::OpAccessChain || in.opcode == spv::OpLoad || in.opcode == spv::OpStore;
    uses_resource |= is_access && is_resource(in.operand(0));
  }
  return uses_resource &&
         std::ranges::none_of(module.entry_points, [&](const spirv::EntryPoint& entry) {
           return std::ranges::any_of(entry.interface, is_resource);
         });
}

/// Assembly does not say its version, but for the comment that a disassembler writes.
std::vector<uint32_t> assemble(const std::string& path, TargetEnv target) {
  const std::string text = read_text(path);
  std::vector<uint32_t> words = spirv::assemble(path, text, target);
  constexpr std::string_view kComment = "; Version: 1.";
  const size_t comment = text.find(kComment);
  if (comment != std::string::npos) {
    const char minor = text[comment + kComment.size()];
    if (minor >= '0' && minor <= '6') words[1] = 0x10000 | (minor - '0') << 8;
  } else if (is_older_than_1_4(spirv::Module::read(path, words))) {
    words[1] = 0x10300;
  }
  return words;
}

/// glslang puts comments of its own before the text, and then restarts the count of lines.
void drop_preamble(std::string& text) {
  constexpr std::string_view kRestart = "#line 1\n";
  const size_t restart = text.find(kRestart);
  if (text.starts_with("// OpModuleProcessed") && restart != std::string::npos) {
    text.erase(0, restart + kRestart.size());
  }
}

void find_embedded_sources(Shader& shader) {
  spirv::Module module = spirv::Module::read(shader.path, shader.words);
  for (spirv::Source& source : module.sources) {
    drop_preamble(source.text);
    if (!source.text.empty()) shader.sources.emplace(source.path, std::move(source.text));
  }
}

void compile_gpu(Shader& shader, const LoadOptions& options) {
  const std::string file = input_file(shader.path);
  shader.compiled = compile(file, read_file(file, limits::kSourceBytes), compile_options(options));
  if (shader.compiled.ok()) shader.words = shader.compiled.words;
  if (!shader.compiled.sources) return;
  for (const SourceFile& file : shader.compiled.sources->files()) {
    shader.sources.emplace(file.path(), file.text());
  }
}

}  // namespace

std::vector<std::string> Shader::files() const {
  std::vector<std::string> paths = {path};
  if (language == Language::Spirv || language == Language::SpirvAssembly) return paths;
  for (const auto& [source, text] : sources) paths.push_back(source);
  return paths;
}

std::string read_text(const std::string& path) {
  std::string text = read_file(path, limits::kSourceBytes);
  if (const std::string_view cause = why_not_text(text); !cause.empty()) {
    throw Failure(fmt::format("{}: {}", path, cause));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

CompileOptions compile_options(const LoadOptions& options) {
  CompileOptions compile = options.source.compile_options();
  compile.optimize = options.optimize;
  compile.debug_info = options.debug_info;
  compile.reports_panics = options.reports_panics && !options.omits_checks;
  compile.omits_checks = options.omits_checks;
  compile.builds_tests = compile.variant.with_tests = options.builds_tests;
  compile.entry = options.only_test;
  return compile;
}

Language language_of(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".gpu" || is_rust(input_file(std::string(path)))) return Language::Gpu;
  if (extension == ".spv") return Language::Spirv;
  if (extension == ".spvasm") return Language::SpirvAssembly;
  if (is_glsl_extension(extension)) return Language::Glsl;
  throw Failure(fmt::format(
      "{}: cannot tell the language from the name: use .gpu, .rs, .comp, .vert, .frag, .spv or "
      ".spvasm, or give a crate's folder",
      path));
}

std::vector<cli::Option> load_options(LoadOptions& options) {
  std::vector<cli::Option> list = {
      {"--glslang", "PATH", "The program that compiles GLSL: glslang or glslc", &options.glslang},
      {"-I", "FOLDER", "Look here for GLSL #include files", &options.include_folders},
      {"-O", "", "Optimise .gpu source first", &options.optimize},
  };
  options.source.declare(list);
  return list;
}

std::optional<std::string> complaint_about(const std::vector<uint32_t>& words,
                                           const LoadOptions& options) {
  const auto asked = options.source.target();
  const TargetEnv target = target_for(words, asked);
  // SPIRV-Tools follows null pointers in some modules that are far from valid.
  const Apart validator = run_apart([&](const Say& say) {
    const auto complaint = spirv::validate(
        words, target, {.uniform_buffer_standard_layout = true, .scalar_block_layout = true});
    if (complaint) say(*complaint);
  });
  if (!validator.is_finished) return "the validator crashed on it";
  return validator.said.empty() ? std::nullopt : std::optional(validator.said[0]);
}

Shader load_shader(const std::string& path, const LoadOptions& options) {
  Shader shader{.path = path, .language = language_of(path)};
  // A wrong flag is refused whatever the language.
  const auto target = options.source.compile_options().target;
  switch (shader.language) {
    case Language::Gpu: compile_gpu(shader, options); return shader;
    case Language::Glsl: shader.words = compile_glsl_file(path, options); break;
    case Language::Spirv: shader.words = spirv::words_from_bytes(path, read_file(path)); break;
    case Language::SpirvAssembly: shader.words = assemble(path, target); break;
  }
  // First, as the reader says better than the validator why a file is no module at all.
  find_embedded_sources(shader);
  if (options.validate) {
    const auto complaint = complaint_about(shader.words, options);
    if (complaint) throw Failure(fmt::format("{}: invalid SPIR-V: {}", path, *complaint));
  }
  return shader;
}

}  // namespace gpuc::run
