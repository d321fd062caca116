#include "driver/run/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "driver/render/render.h"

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

/// The code on an instruction's line, which is nowhere if the module lacks lines or their text. A
/// module tells neither where an expression ends nor, from most compilers, where it begins.
Span span_of(const Loaded& loaded, spirv::InstructionId instruction, SourceMap& sources) {
  const Place place = place_of(loaded, instruction);
  const auto text = loaded.shader.sources.find(place.file);
  if (place.line == 0 || text == loaded.shader.sources.end()) return {};
  const auto known = std::ranges::find(sources.files(), place.file, &SourceFile::path);
  const SourceFile& file =
      known != sources.files().end() ? *known : sources.add(place.file, text->second);
  if (place.line > file.line_count()) return {};
  const Span line = file.line(place.line);
  const std::string_view code = sources.text(line).substr(0, sources.text(line).find("//"));
  const size_t first = code.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return {static_cast<uint32_t>(line.begin + first),
          static_cast<uint32_t>(line.begin + code.find_last_not_of(" \t") + 1)};
}

/// glslang writes the types of a function's parameters after its name.
std::string_view function_name(const spirv::Module& module, uint32_t id) {
  const std::string_view name = module.name(id);
  if (name.empty()) return "a function";
  return name.ends_with(';') || name.ends_with('(') ? name.substr(0, name.find('(')) : name;
}

std::string_view callee_of(const spirv::Module& module, spirv::InstructionId call) {
  return function_name(module, module.instructions[call.index].operand(0));
}

std::string describe_lane(const sim::Invocation& invocation) {
  const auto [x, y, z] = invocation.workgroup;
  return fmt::format("in {}, which is lane {} of subgroup {}{}", sim::describe(invocation),
                     invocation.lane, invocation.subgroup,
                     invocation.model == spv::ExecutionModelGLCompute
                         ? fmt::format(" of workgroup ({}, {}, {})", x, y, z)
                         : "");
}

/// Adds the files that the diagnostic points into to `sources`, which must be empty.
Diagnostic diagnostic_of(const Loaded& loaded, const sim::Fault& fault, SourceMap& sources) {
  Diagnostic diagnostic{fault.code, Severity::Error, fault.message};
  diagnostic.primary.span = span_of(loaded, fault.instruction, sources);
  if (!diagnostic.primary.span) {
    // A diagnostic with no span is shown under the name of the first file.
    const Place place = place_of(loaded, fault.instruction);
    sources = {};
    sources.add(name_of(place), "");
    if (!place.text.empty()) diagnostic.note("at " + place.text);
  }
  const auto add = [&](spirv::InstructionId instruction, const std::string& text) {
    const Span span = span_of(loaded, instruction, sources);
    if (!instruction) {
      diagnostic.note(text);
    } else if (!span) {
      diagnostic.note(fmt::format("{}: {}", text, sim::describe_place(loaded.module, instruction)));
    } else if (span == diagnostic.primary.span && diagnostic.primary.text.empty()) {
      diagnostic.here(text);
    } else {
      diagnostic.label(span, text);
    }
  };
  if (fault.related) add(fault.related, fault.related_message);
  for (const auto& [instruction, text] : fault.remarks) add(instruction, text);
  for (const spirv::InstructionId call : fault.calls) {
    diagnostic.note(fmt::format("in `{}`, called at {}", callee_of(loaded.module, call),
                                sim::describe_place(loaded.module, call)));
  }
  if (fault.instruction) diagnostic.note(describe_lane(fault.invocation));
  if (fault.panics == 1) diagnostic.note("it panics here, and writes nothing more");
  if (fault.panics > 1) {
    diagnostic.note(fmt::format("{} invocations panic here, and write nothing more", fault.panics));
  }
  if (!fault.help.empty()) diagnostic.help(fault.help);
  return diagnostic;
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
  return render_fault(loaded, fault, stderr_wants_color());
}

std::string render_fault(const Loaded& loaded, const sim::Fault& fault, bool has_color) {
  SourceMap sources;
  const Diagnostic diagnostic = diagnostic_of(loaded, fault, sources);
  return render_human(diagnostic, sources, has_color);
}

std::string fault_json(const Loaded& loaded, const sim::Fault& fault) {
  SourceMap sources;
  const Diagnostic diagnostic = diagnostic_of(loaded, fault, sources);
  auto json = nlohmann::ordered_json::parse(render_json(diagnostic, sources));
  const Place place = place_of(loaded, fault.instruction);
  // A module may have lines and lack their text.
  json.update({{"file", place.file},
               {"line", std::max(place.line, 1U)},
               {"end_line", std::max(place.line, 1U)},
               {"invocation", fault.invocation.id},
               {"workgroup", fault.invocation.workgroup},
               {"subgroup", fault.invocation.subgroup},
               {"lane", fault.invocation.lane},
               {"calls", nlohmann::ordered_json::array()}});
  if (place.column != 0) json["column"] = place.column;
  for (const spirv::InstructionId call : fault.calls) {
    const Place site = place_of(loaded, call);
    json["calls"].push_back(
        {{"function", callee_of(loaded.module, call)}, {"file", site.file}, {"line", site.line}});
  }
  if (fault.panics != 0) json["panics"] = fault.panics;
  if (fault.related) {
    const Place related = place_of(loaded, fault.related);
    json["related"] = {
        {"message", fault.related_message}, {"file", related.file}, {"line", related.line}};
  }
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace gpuc::run
