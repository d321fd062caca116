#include "frontend/interface/pipeline_faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace gpuc {
namespace {

/// The scalar or vector that lies at one location, and the parameter that it is part of.
struct Varying {
  const Global* global;
  TypeId type;
};
/// They are found by their location and first component.
using Varyings = std::map<std::pair<uint32_t, uint32_t>, Varying>;

/// `out_normal`, `in_normal` `_normal` and `out.normal` are all `normal`.
std::string_view without_direction(std::string_view name) {
  name.remove_prefix(name.find('.') + 1);
  for (const std::string_view prefix : {"_", "in_", "out_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

/// The entry point's stage without an article: "vertex shader".
std::string kind_of(const EntryPoint& entry) {
  const std::string whole = a_shader(entry.stage);
  return whole.substr(whole.find(' ') + 1);
}

class PipelineFaults {
 public:
  PipelineFaults(const TypedProgram& typed, Context& cx) : typed_(typed), cx_(cx) {}

  void check_position(const EntryPoint& vertex) {
    const auto is_output = [](const Global& each) { return each.storage == Storage::Output; };
    if (find(vertex,
             [](const Global& each) { return each.builtin == BuiltIn::position && each.writable; }))
      return;
    if (!find(vertex, is_output) &&
        find(vertex, [](const Global& each) { return each.writable; })) {
      return;
    }
    cx_.diagnostics
        .report(Code::missing_position, vertex.span,
                fmt::format("the {} `{}` has no `position`", kind_of(vertex), vertex.name))
        .note("where its vertices are drawn is undefined")
        .help(fmt::format("give it the parameter `#[spirv(position)] position: &mut {}`",
                          vertex.stage == Stage::Mesh ? "[Vec4; N]" : "Vec4"));
  }

  void check_depth(const EntryPoint& fragment) {
    const Global* depth =
        find(fragment, [](const Global& each) { return each.builtin == BuiltIn::frag_depth; });
    if (depth == nullptr || !fragment.early_fragment_tests) return;
    cx_.diagnostics
        .report(Code::depth_write_ignored, depth->span,
                fmt::format("`{}` has no effect under `early_fragment_tests`", depth->name))
        .note("the depth is tested and stored before the shader runs")
        .help("remove `early_fragment_tests`, or this parameter");
  }

  void check_varyings(const EntryPoint& first, const EntryPoint& second) {
    const Varyings outputs = varyings(first, Storage::Output);
    const Global* reported = nullptr;
    for (const auto& [slot, input] : varyings(second, Storage::Input)) {
      if (input.global == reported) continue;
      if (!agrees(first, outputs, slot.first, input)) reported = input.global;
    }
  }

  void check_payload(const EntryPoint& task, const EntryPoint& mesh) {
    const auto is_it = [](const Global& each) { return each.storage == Storage::TaskPayload; };
    const Global* given = find(task, is_it);
    const Global* taken = find(mesh, is_it);
    if (taken == nullptr || (given != nullptr && given->type == taken->type)) return;
    cx_.diagnostics
        .report(Code::varying_mismatch, taken->span,
                fmt::format("`{}` reads a payload of `{}`, which `{}` does not give", taken->name,
                            cx_.types.name(taken->type), task.name))
        .label(given != nullptr ? given->span : task.span,
               given != nullptr ? "this is what it gets" : "the file's only task shader");
  }

 private:
  template <class Test>
  const Global* find(const EntryPoint& entry, Test test) const {
    for (const GlobalId id : entry.globals) {
      if (test(typed_.globals[id])) return &typed_.globals[id];
    }
    return nullptr;
  }

  Varyings varyings(const EntryPoint& entry, Storage storage) const {
    Varyings found;
    for (const GlobalId id : entry.globals) {
      const Global& global = typed_.globals[id];
      if (global.storage == storage && !global.builtin) {
        place(global, global.is_arrayed ? cx_.types[global.type].element : global.type,
              global.location, found);
      }
    }
    return found;
  }

  /// Gives the location after those that the type takes.
  uint32_t place(const Global& global, TypeId type, uint32_t location, Varyings& found) const {
    const Types& types = cx_.types;
    const uint32_t count = types.member_count(type);
    if (count == 0 || types.kind(type) == TypeKind::Vector) {
      const uint32_t end = location + (Types::bits(types.scalar_of(type)) * count > 128 ? 2 : 1);
      for (; location < end; ++location) found[{location, global.component}] = {&global, type};
      return end;
    }
    for (uint32_t i = 0; i < count; ++i) {
      location = place(global, types.member(type, i), location, found);
    }
    return location;
  }

  /// Vulkan lets an input take the first components of a longer vector.
  bool fits(TypeId output, TypeId input) const {
    const Types& types = cx_.types;
    const TypeId from = types.scalar_of(output);
    const TypeId to = types.scalar_of(input);
    return Types::is_float(from) == Types::is_float(to) && Types::bits(from) == Types::bits(to) &&
           Types::is_signed(from) == Types::is_signed(to) &&
           types.member_count(output) >= types.member_count(input);
  }

  /// Warns, and gives false, if the input does not get what it seems to expect at this location.
  bool agrees(const EntryPoint& vertex, const Varyings& outputs, uint32_t location, Varying input) {
    const Global& reader = *input.global;
    const auto warn = [&](const std::string& fault) -> Diagnostic& {
      return cx_.diagnostics.report(
          Code::varying_mismatch, reader.span,
          fmt::format("`{}` reads location {}, {}", reader.name, location, fault));
    };
    const auto output = outputs.find({location, reader.component});
    if (output == outputs.end()) {
      warn(fmt::format("where `{}` has no output", vertex.name))
          .label(vertex.span, fmt::format("the file's only {}", kind_of(vertex)))
          .help("if a stage in between writes it, add `#[allow(varying_mismatch)]`");
      return false;
    }
    const Global& writer = *output->second.global;
    if (writer.patch != reader.patch || writer.per_primitive != reader.per_primitive) {
      warn(fmt::format("and only one of it and `{}` is `{}`", writer.name,
                       writer.patch != reader.patch ? "patch" : "per_primitive_ext"))
          .label(writer.span, "this is at that location");
      return false;
    }
    const Global* namesake = find(vertex, [&](const Global& each) {
      const std::string_view name = without_direction(reader.name);
      return each.storage == Storage::Output && !each.builtin && !name.empty() &&
             without_direction(each.name) == name;
    });
    const bool is_misplaced = namesake != nullptr && namesake->location != reader.location;
    if (!is_misplaced && fits(output->second.type, input.type)) return true;
    Diagnostic& warning = warn(fmt::format("where `{}` writes `{}: {}`", vertex.name, writer.name,
                                           cx_.types.name(writer.type)))
                              .label(writer.span, "this is what it gets");
    if (is_misplaced) {
      warning.label(namesake->span, fmt::format("this is at location {}", namesake->location))
          .help("list them in the same order, or give each its `location`");
    }
    return false;
  }

  const TypedProgram& typed_;
  Context& cx_;
};

}  // namespace

void warn_of_pipeline_faults(const TypedProgram& typed, Context& cx) {
  PipelineFaults faults(typed, cx);
  std::map<Stage, std::vector<const EntryPoint*>> of_stage;
  for (const EntryPoint& entry : typed.entry_points) of_stage[entry.stage].push_back(&entry);
  // These are the stages that the file has of those that a vertex passes, in their order.
  std::vector<Stage> passed;
  for (const Stage stage : {Stage::Vertex, Stage::TessellationControl,
                            Stage::TessellationEvaluation, Stage::Geometry}) {
    if (of_stage.contains(stage)) passed.push_back(stage);
  }
  const bool ends_in_control = !passed.empty() && passed.back() == Stage::TessellationControl;
  for (const EntryPoint& entry : typed.entry_points) {
    const bool is_last = !passed.empty() && entry.stage == passed.back() && !ends_in_control;
    if (is_last || entry.stage == Stage::Mesh) faults.check_position(entry);
    if (entry.stage == Stage::Fragment) faults.check_depth(entry);
  }
  // After an error an entry point may be missing, so that two which remain need not be a pair.
  if (cx.diagnostics.has_errors()) return;
  const auto only = [&](Stage stage) {
    const auto found = of_stage.find(stage);
    return found != of_stage.end() && found->second.size() == 1 ? found->second[0] : nullptr;
  };
  if (only(Stage::Task) && only(Stage::Mesh)) {
    faults.check_payload(*only(Stage::Task), *only(Stage::Mesh));
  }
  const bool has_mesh = of_stage.contains(Stage::Mesh);
  if (has_mesh && passed.empty()) passed.push_back(Stage::Mesh);
  if (!has_mesh || passed[0] == Stage::Mesh) passed.push_back(Stage::Fragment);
  for (size_t i = 1; i < passed.size(); ++i) {
    // The two tessellation stages come together, so if the file has just one, the other is
    // elsewhere.
    const bool is_next = (passed[i - 1] == Stage::TessellationControl) ==
                         (passed[i] == Stage::TessellationEvaluation);
    if (is_next && only(passed[i - 1]) && only(passed[i])) {
      faults.check_varyings(*only(passed[i - 1]), *only(passed[i]));
    }
  }
}

}  // namespace gpuc
