// The C API over `compile`. No exception gets past this file.
#include "gpuc.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <deque>
#include <filesystem>
#include <new>

#include "driver/compile/compile.h"
#include "driver/compile/source_flags.h"
#include "driver/render/render.h"
#include "frontend/base/enum_names.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"
#include "frontend/base/limits.h"

struct gpuc_result {
  gpuc_status status = GPUC_INTERNAL_ERROR;
  std::vector<uint32_t> words;
  std::string reflection;
  std::string messages;
  std::vector<gpuc_diagnostic> diagnostics;
  /// What the diagnostics point into.
  std::deque<std::string> texts;
};

namespace gpuc {
namespace {

constexpr uint32_t kKnownFlags = GPUC_OPTIMIZE | GPUC_DEBUG_INFO | GPUC_NO_VALIDATE |
                                 GPUC_DENY_WARNINGS | GPUC_UNCHECKED | GPUC_FAST_MATH |
                                 GPUC_NO_DEFAULT_FEATURES | GPUC_READ_FILES;

template <class Enum>
void choose(const char* name, std::span<const std::string_view> names, std::string_view what,
            Enum& choice) {
  if (name == nullptr) return;
  const auto found = find_enumerator<Enum>(names, name);
  if (!found) throw std::invalid_argument(fmt::format("`{}` is no {}", name, what));
  choice = *found;
}

/// A caller that was compiled with an earlier header has a shorter struct, of which no more is
/// read.
gpuc_options with_all_fields(const gpuc_options* given) {
  gpuc_options whole = GPUC_OPTIONS_INIT;
  if (given == nullptr) return whole;
  if (given->struct_size < offsetof(gpuc_options, allow)) {
    throw std::invalid_argument("the options did not start from GPUC_OPTIONS_INIT");
  }
  std::memcpy(&whole, given, std::min(given->struct_size, sizeof whole));
  return whole;
}

std::vector<std::string> strings_in(const char* const* list) {
  std::vector<std::string> all;
  for (; list != nullptr && *list != nullptr; ++list) all.emplace_back(*list);
  return all;
}

CompileOptions convert(const gpuc_options& given) {
  if ((given.flags & ~kKnownFlags) != 0)
    throw std::invalid_argument("the options have an unknown flag");
  CompileOptions options{.emit = Emit::Reflect};
  choose(given.target_env, kTargetEnvNames, "target environment", options.target);
  choose(given.reconvergence, kReconvergenceNames, "reconvergence mode", options.reconvergence);
  if (given.entry != nullptr) options.entry = given.entry;
  if (given.allow != nullptr && *given.allow != '\0') options.allowed = lints_to_allow(given.allow);
  options.optimize = (given.flags & GPUC_OPTIMIZE) != 0;
  options.debug_info = (given.flags & GPUC_DEBUG_INFO) != 0;
  options.validate = (given.flags & GPUC_NO_VALIDATE) == 0;
  options.deny_warnings = (given.flags & GPUC_DENY_WARNINGS) != 0;
  options.unchecked = (given.flags & GPUC_UNCHECKED) != 0;
  options.fast_math = (given.flags & GPUC_FAST_MATH) != 0;
  if (given.features != nullptr) options.variant.features = {given.features};
  options.variant.no_default_features = (given.flags & GPUC_NO_DEFAULT_FEATURES) != 0;
  options.variant.externs = strings_in(given.externs);
  options.variant.cfgs = strings_in(given.cfgs);
  options.variant.defines = strings_in(given.defines);
  options.read_module = [given](const std::string& path) -> std::optional<std::string> {
    size_t size = 0;
    const char* text = given.read_module != nullptr
                           ? given.read_module(given.user_data, path.c_str(), &size)
                           : nullptr;
    if (text != nullptr) return std::string(text, size);
    std::error_code missing;
    if ((given.flags & GPUC_READ_FILES) == 0 || !std::filesystem::is_regular_file(path, missing)) {
      return std::nullopt;
    }
    return read_file(path, limits::kSourceBytes);
  };
  return options;
}

/// The caller's reader gives what the caller has not. A `path` that is no source is a crate's
/// folder.
CompileResult read_and_compile(const std::string& path, const CompileOptions& options) {
  const bool is_file = is_rust(path) || extension_of(path) == ".gpu";
  const std::string file = is_file ? path : (std::filesystem::path(path) / kManifestName).string();
  std::optional<std::string> text = options.read_module(file);
  if (!text)
    throw std::invalid_argument(fmt::format("the text is NULL, and `{}` is not found", file));
  return compile(file, std::move(*text), options);
}

void fill(gpuc_result& result, CompileResult compiled) {
  const auto keep = [&](std::string_view text) { return result.texts.emplace_back(text).c_str(); };
  const SourceMap& sources = *compiled.sources;
  for (const Diagnostic& diagnostic : compiled.diagnostics) {
    const Span span = diagnostic.primary.span;
    const SourceFile& file = span ? sources.file_of(span) : sources.files().front();
    const LineColumn at = file.position(span ? span.begin : file.base());
    result.diagnostics.push_back(
        {diagnostic.severity == Severity::Error ? GPUC_ERROR : GPUC_WARNING,
         keep(info(diagnostic.code).name), keep(diagnostic.message), keep(file.path()), at.line,
         at.column, keep(render_json(diagnostic, sources))});
  }
  result.messages = render_diagnostics(compiled.diagnostics, sources);
  result.words = std::move(compiled.words);
  result.reflection = std::move(compiled.text);
  result.status = compiled.ok() ? GPUC_OK : GPUC_REJECTED;
}

gpuc_result compile_for_c(const char* path, const char* text, size_t size,
                          const gpuc_options* options) {
  const auto failed = [](gpuc_status status, const std::exception& error) {
    return gpuc_result{status, {}, {}, fmt::format("error: {}\n", error.what())};
  };
  try {
    if (path == nullptr) throw std::invalid_argument("the path is NULL");
    const CompileOptions converted = convert(with_all_fields(options));
    gpuc_result result;
    fill(result, text != nullptr ? compile(path, {text, size}, converted)
                                 : read_and_compile(path, converted));
    return result;
  } catch (const std::invalid_argument& error) {
    return failed(GPUC_BAD_ARGUMENT, error);
  } catch (const cli::UsageError& error) {
    return failed(GPUC_BAD_ARGUMENT, error);
  } catch (const Failure& error) {
    return failed(GPUC_REJECTED, error);
  } catch (const std::exception& error) {
    return failed(GPUC_INTERNAL_ERROR, error);
  }
}

}  // namespace
}  // namespace gpuc

gpuc_result* gpuc_compile(const char* path, const char* text, size_t size,
                          const gpuc_options* options) {
  try {
    return new gpuc_result(gpuc::compile_for_c(path, text, size, options));
  } catch (...) {
    return nullptr;
  }
}

void gpuc_result_free(gpuc_result* result) { delete result; }

gpuc_status gpuc_result_status(const gpuc_result* result) {
  return result != nullptr ? result->status : GPUC_INTERNAL_ERROR;
}

const uint32_t* gpuc_result_words(const gpuc_result* result, size_t* count) {
  const bool has_words = gpuc_result_status(result) == GPUC_OK;
  if (count != nullptr) *count = has_words ? result->words.size() : 0;
  return has_words ? result->words.data() : nullptr;
}

const char* gpuc_result_reflection(const gpuc_result* result) {
  return result != nullptr ? result->reflection.c_str() : "";
}

const char* gpuc_result_messages(const gpuc_result* result) {
  return result != nullptr ? result->messages.c_str() : "error: out of memory\n";
}

size_t gpuc_result_diagnostic_count(const gpuc_result* result) {
  return result != nullptr ? result->diagnostics.size() : 0;
}

const gpuc_diagnostic* gpuc_result_diagnostic(const gpuc_result* result, size_t index) {
  return index < gpuc_result_diagnostic_count(result) ? &result->diagnostics[index] : nullptr;
}

const char* gpuc_version(void) { return GPUC_VERSION; }
