#include "driver/run/report.h"

#include <fmt/format.h>

#include "driver/render/render.h"
#include "driver/render/terminal.h"

namespace gpuc::run {
namespace {

std::string_view line_of(std::string_view text, uint32_t number) {
  for (; number > 1; --number) {
    const size_t end = text.find('\n');
    if (end == text.npos) return {};
    text.remove_prefix(end + 1);
  }
  text = text.substr(0, text.find_first_of("\r\n"));
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string excerpt(const Place& place, size_t margin) {
  const std::string number = place.line == 0 ? "" : std::to_string(place.line);
  const std::string column = place.column == 0 ? "" : fmt::format(":{}", place.column);
  return fmt::format("{0:{1}}--> {2}\n{0:{1}} |\n{3:>{1}} | {4}\n{0:{1}} |\n", "", margin,
                     printable(name_of(place)) + column, number, printable(place.text));
}

}  // namespace

std::optional<Loaded> load_and_report(const std::string& path, const LoadOptions& options,
                                      bool json) {
  Shader shader = load_shader(path, options);
  if (shader.compiled.sources) {
    const RenderOptions style{json ? MessageFormat::Json : MessageFormat::Human,
                              stderr_wants_color()};
    fmt::print(stderr, "{}",
               render_diagnostics(shader.compiled.diagnostics, *shader.compiled.sources, style));
  }
  if (shader.rejected()) return std::nullopt;
  spirv::Module module = spirv::Module::read(path, shader.words);
  return Loaded{std::move(shader), std::move(module)};
}

Place place_of(const Loaded& loaded, spirv::InstructionId instruction) {
  Place place{loaded.shader.path};
  if (!instruction) return place;
  const spirv::Instruction& found = loaded.module.instructions[instruction.index];
  if (found.line) {
    place = {std::string(loaded.module.string(found.line.file)), found.line.line,
             found.line.column};
    const auto source = loaded.shader.sources.find(place.file);
    if (source != loaded.shader.sources.end()) place.text = line_of(source->second, place.line);
  }
  if (place.text.empty()) {
    place.text = spirv::opcode_name(found.opcode);
    if (found.result != 0) place.text += fmt::format(" %{}", found.result);
  }
  return place;
}

std::string name_of(const Place& place) {
  return place.line == 0 ? place.file : fmt::format("{}:{}", place.file, place.line);
}

std::string render_fault(const Loaded& loaded, const sim::Fault& fault) {
  const Place place = place_of(loaded, fault.instruction);
  const Place related = place_of(loaded, fault.related);
  const size_t margin = std::to_string(std::max(place.line, related.line)).size();
  std::string text = fmt::format("error[{}]: {}\n{}", sim::name_of(fault.kind), fault.message,
                                 excerpt(place, margin));
  text += fmt::format("{:{}} = note: in {}, which is lane {} of subgroup {}\n", "", margin,
                      sim::describe(fault.invocation), fault.invocation.lane,
                      fault.invocation.subgroup);
  if (fault.panics != 0) {
    text += fmt::format(
        "{:{}} = note: {} here, and {} nothing more\n", "", margin,
        fault.panics == 1 ? "it panics" : fmt::format("{} invocations panic", fault.panics),
        fault.panics == 1 ? "writes" : "write");
  }
  if (fault.related) {
    text += fmt::format("note: {}\n{}", fault.related_message, excerpt(related, margin));
  }
  return text;
}

}  // namespace gpuc::run
