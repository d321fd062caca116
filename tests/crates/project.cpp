#include "tests/crates/project.h"

#include <fmt/format.h>

#include "driver/render/render.h"
#include "tests/support/device/device.h"

namespace gpuc::test {

std::string package(std::string_view name, std::string_view rest) {
  return fmt::format("[package]\nname = '{}'\nedition = '2021'\n{}\n", name, rest);
}

std::string writes(std::string_view value) {
  return fmt::format(
      "#[spirv(compute(threads(1)))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
      "binding = 0)] out: &mut u32) {{ *out = {}; }}\n",
      value);
}

CompileResult Project::compile(const VariantOptions& variant, const std::string& entry) const {
  CompileOptions options{.entry = entry, .variant = variant, .verify = true};
  options.read_module = [&](const std::string& path) {
    return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
  };
  CompileResult result = gpuc::compile(input, files.at(input), options);
  note_diagnostics(result.diagnostics);
  return result;
}

std::string Project::outcome(const VariantOptions& variant, const std::string& entry) const {
  const CompileResult result = compile(variant, entry);
  if (result.diagnostics.empty())
    return std::to_string(run_in_simulator(result.words, Words{0})[0]);
  std::string text;
  for (const Diagnostic& each : result.diagnostics) {
    if (!text.empty()) text += ", ";
    if (const Span span = each.primary.span) {
      text += fmt::format("{}:{} ", result.sources->file_of(span).path(),
                          result.sources->position(span).line);
    }
    text += info(each.code).name;
  }
  return text;
}

std::string Project::messages(const VariantOptions& variant) const {
  const CompileResult result = compile(variant);
  return render_diagnostics(result.diagnostics, *result.sources);
}

}  // namespace gpuc::test
