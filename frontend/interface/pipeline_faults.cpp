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
using Varyings = std::map<uint32_t, Varying>;

/// `out_normal`, `in_normal` and `_normal` are all `normal`.
std::string_view without_direction(std::string_view name) {
  for (const std::string_view prefix : {"_", "in_", "out_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

class PipelineFaults {
 public:
  PipelineFaults(const TypedProgram& typed, Context& cx) : typed_(typed), cx_(cx) {}

  void check_position(const EntryPoint& vertex) {
    const auto is_output = [](const Global& each) { return each.storage == Storage::Output; };
    if (find(vertex, [](const Global& each) { return each.builtin == BuiltIn::position; })) return;
    if (!find(vertex, is_output) &&
        find(vertex, [](const Global& each) { return each.writable; })) {
      return;
    }
    cx_.diagnostics
        .report(Code::missing_position, vertex.span,
                fmt::format("the vertex shader `{}` has no `position`", vertex.name))
        .note("where its vertices are drawn is undefined")
        .help("give it the parameter `#[spirv(position)] position: &mut Vec4`");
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

  void check_varyings(const EntryPoint& vertex, const EntryPoint& fragment) {
    const Varyings outputs = varyings(vertex, Storage::Output);
    const Global* reported = nullptr;
    for (const auto& [location, input] : varyings(fragment, Storage::Input)) {
      if (input.global == reported) continue;
      if (!agrees(vertex, outputs, location, input)) reported = input.global;
    }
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
        place(global, global.type, global.location, found);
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
      for (; location < end; ++location) found[location] = {&global, type};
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
    const auto output = outputs.find(location);
    if (output == outputs.end()) {
      warn(fmt::format("where `{}` has no output", vertex.name))
          .label(vertex.span, "the file's only vertex shader")
          .help("if a stage in between writes it, add `#[allow(varying_mismatch)]`");
      return false;
    }
    const Global& writer = *output->second.global;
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
  std::vector<const EntryPoint*> vertex;
  std::vector<const EntryPoint*> fragment;
  for (const EntryPoint& entry : typed.entry_points) {
    if (entry.stage == Stage::Vertex) {
      vertex.push_back(&entry);
      faults.check_position(entry);
    } else if (entry.stage == Stage::Fragment) {
      fragment.push_back(&entry);
      faults.check_depth(entry);
    }
  }
  // After an error an entry point may be missing, so that two which remain need not be a pair.
  if (vertex.size() == 1 && fragment.size() == 1 && !cx.diagnostics.has_errors()) {
    faults.check_varyings(*vertex.front(), *fragment.front());
  }
}

}  // namespace gpuc
