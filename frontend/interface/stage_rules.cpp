#include "frontend/interface/stage_rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuc {
namespace {

constexpr Word kStageWords[] = {
#define GPUC_STAGE(name, text, word, ...) Word::word,
#include "frontend/base/stages.def"
#undef GPUC_STAGE
};

enum class Choice : uint8_t { Input, Output, Spacing, Order };

struct ModeRule {
  Word word;
  Mode mode;
  std::string_view name;
  std::string_view stages;
  Choice choice;
  uint32_t vertices;
};

constexpr ModeRule kModeRules[] = {
#define GPUC_MODE(name, spirv, stages, choice, form, vertices) \
  {Word::name, Mode::name, #name, stages, Choice::choice, vertices},
#include "frontend/interface/modes.def"
#undef GPUC_MODE
};

// clang-format off
constexpr StageStorage kStageStorages[] = {
    {Word::shader_record_buffer, Storage::ShaderRecord, "shader_record_buffer", "riahsl", "", true},
    {Word::task_payload_workgroup_ext, Storage::TaskPayload, "task_payload_workgroup_ext", "km", "k", true},
    {Word::ray_payload, Storage::RayPayload, "ray_payload", "rhs", "*", false},
    {Word::incoming_ray_payload, Storage::IncomingRayPayload, "incoming_ray_payload", "ahs", "*", true},
    {Word::hit_attribute, Storage::HitAttribute, "hit_attribute", "iah", "i", true},
    {Word::callable_data, Storage::CallableData, "callable_data", "rhsl", "*", false},
    {Word::incoming_callable_data, Storage::IncomingCallableData, "incoming_callable_data", "l", "*", true},
};
// clang-format on

const ModeRule* find_mode_rule(Word word) {
  const ModeRule* found = std::ranges::find(kModeRules, word, &ModeRule::word);
  return found == std::end(kModeRules) ? nullptr : found;
}

/// The mode with which the entry point makes this choice, if it does.
const ModeRule* chosen(const EntryPoint& entry, Choice choice) {
  for (const Mode mode : entry.modes) {
    const ModeRule& rule = kModeRules[static_cast<size_t>(mode)];
    if (rule.choice == choice) return &rule;
  }
  return nullptr;
}

class ModeReader {
 public:
  ModeReader(const EntryReader& reader, Span stage, const Settings& modes, EntryPoint& entry)
      : reader_(reader), stage_(stage), modes_(modes), entry_(entry) {}

  void read() {
    read_choices();
    entry_.output_vertices = count(vertex_count());
    entry_.output_primitives = count(modes_.find(Word::output_primitives_ext));
    entry_.invocations = count(modes_.find(Word::invocations));
    const bool has_output = chosen(entry_, Choice::Output) != nullptr;
    if (entry_.stage == Stage::Geometry) {
      entry_.invocations = std::max(entry_.invocations, 1U);
      require(chosen(entry_, Choice::Input) != nullptr && has_output && entry_.output_vertices != 0,
              "an input primitive, an output primitive and `output_vertices`",
              "geometry(triangles, output_triangle_strip, output_vertices = 3)");
    } else if (entry_.stage == Stage::Mesh) {
      require(has_output && entry_.output_vertices != 0 && entry_.output_primitives != 0,
              "an output primitive, `output_vertices` and `output_primitives_ext`",
              "mesh_ext(threads(32), output_triangles_ext, output_vertices = 64, "
              "output_primitives_ext = 124)");
    }
  }

 private:
  void read_choices() {
    for (const Setting& mode : modes_.all) {
      const ModeRule* rule = find_mode_rule(mode.word);
      if (rule == nullptr) continue;
      const Setting*& earlier = choices_[static_cast<size_t>(rule->choice)];
      if (earlier != nullptr) reader_.attributes.report_conflict(earlier->span(), mode.span());
      earlier = &mode;
      entry_.modes.push_back(rule->mode);
    }
  }

  /// rust-gpu's shaders write `output_points = 6` where they mean `output_vertices = 6` too.
  const Setting* vertex_count() const {
    if (const Setting* own = modes_.find(Word::output_vertices)) return own;
    const Setting* output = choices_[static_cast<size_t>(Choice::Output)];
    const bool counts =
        output != nullptr && !std::holds_alternative<std::monostate>(output->written.value);
    return counts ? output : nullptr;
  }

  /// The result is 0 if there is no setting, and 1 after an error.
  uint32_t count(const Setting* setting) const {
    if (setting == nullptr) return 0;
    const uint32_t value = reader_.attributes.number(setting->written, reader_.id).value_or(1);
    if (value != 0 && value <= kMostVertices) return value;
    reader_.cx.diagnostics.report(Code::invalid_attribute, setting->span(),
                                  fmt::format("this count must be from 1 to {}", kMostVertices));
    return 1;
  }

  void require(bool has, std::string_view what, std::string_view example) const {
    if (has) return;
    reader_.cx.diagnostics
        .report(Code::invalid_attribute, stage_,
                fmt::format("{} needs {}", a_shader(entry_.stage), what))
        .help(fmt::format("write it as `{}`", example));
  }

  const EntryReader& reader_;
  Span stage_;
  const Settings& modes_;
  EntryPoint& entry_;
  std::array<const Setting*, 4> choices_ = {};
};

void check_geometry_input(const Global& input, const EntryPoint& entry, Context& cx) {
  const ModeRule& primitive = *chosen(entry, Choice::Input);
  const uint32_t length = cx.types[input.type].count;
  if (length == primitive.vertices) return;
  cx.diagnostics.report(Code::primitive_mismatch, input.span,
                        fmt::format("`{}` has {} elements, and `{}` gives it {}", input.name,
                                    length, primitive.name, primitive.vertices));
}

void check_shared_output(const Global& output, const EntryPoint& entry, Context& cx) {
  const uint32_t wanted = output.per_primitive ? entry.output_primitives : entry.output_vertices;
  const uint32_t length = cx.types[output.type].count;
  if (length == wanted) return;
  Diagnostic& error = cx.diagnostics.report(
      Code::invalid_interface, output.span,
      fmt::format("`{}` has {} elements, and `{}` is {}", output.name, length,
                  output.per_primitive ? "output_primitives_ext" : "output_vertices", wanted));
  if (entry.stage == Stage::Mesh && !output.builtin && length == entry.output_primitives) {
    error.help("an output for each primitive is `#[spirv(per_primitive_ext)]`");
  } else if (entry.stage == Stage::TessellationControl && !output.builtin) {
    error.help("an output for the whole patch is `#[spirv(patch)]`");
  }
}

void check_indices(const Global& indices, const EntryPoint& entry, Context& cx) {
  const ModeRule& primitive = *chosen(entry, Choice::Output);
  const auto [builtin, name] = primitive.mode == Mode::output_points
                                   ? std::pair(BuiltIn::primitive_point_indices_ext, "point")
                               : primitive.mode == Mode::output_lines_ext
                                   ? std::pair(BuiltIn::primitive_line_indices_ext, "line")
                                   : std::pair(BuiltIn::primitive_triangle_indices_ext, "triangle");
  if (indices.builtin == builtin) return;
  cx.diagnostics.report(
      Code::invalid_builtin, indices.span,
      fmt::format("with `{}`, the indices are `primitive_{}_indices_ext`", primitive.name, name));
}

}  // namespace

const Setting* find_stage(AttributeReader& attributes, const Settings& settings) {
  const Setting* first = nullptr;
  for (const Setting& setting : settings.all) {
    if (std::ranges::count(kStageWords, setting.word) == 0) continue;
    if (first == nullptr) {
      first = &setting;
    } else {
      attributes.report_conflict(first->span(), setting.span());
    }
  }
  return first;
}

Stage stage_of(const Setting& stage) {
  return static_cast<Stage>(std::ranges::find(kStageWords, stage.word) - std::begin(kStageWords));
}

std::string_view stages_with_mode(Word word) {
  if (const ModeRule* rule = find_mode_rule(word)) return rule->stages;
  switch (word) {
    case Word::entry_point_name: return "*";
    case Word::threads: return "ckm";
    case Word::output_vertices: return "gtem";
    case Word::output_primitives_ext: return "m";
    case Word::invocations: return "g";
    default: return "f";
  }
}

void read_primitive_modes(const EntryReader& reader, Span stage, const Settings& modes,
                          EntryPoint& entry) {
  ModeReader(reader, stage, modes, entry).read();
}

void complete_tessellation_modes(std::vector<EntryPoint>& entries) {
  for (EntryPoint& entry : entries) {
    if (entry.stage != Stage::TessellationEvaluation || !chosen(entry, Choice::Input)) continue;
    for (const Mode usual : {Mode::spacing_equal, Mode::vertex_order_ccw}) {
      const auto chooses = [&](const EntryPoint& each) {
        return (&each == &entry || each.stage == Stage::TessellationControl) &&
               chosen(each, kModeRules[static_cast<size_t>(usual)].choice) != nullptr;
      };
      if (std::ranges::none_of(entries, chooses)) entry.modes.push_back(usual);
    }
  }
}

std::span<const StageStorage> stage_storages() { return kStageStorages; }

const StageStorage* find_stage_storage(Storage storage) {
  const StageStorage* found = std::ranges::find(kStageStorages, storage, &StageStorage::storage);
  return found == std::end(kStageStorages) ? nullptr : found;
}

bool is_arrayed(Stage stage, const Global& global) {
  if (global.of_each_vertex) return true;
  if (stage == Stage::Mesh) return global.storage == Storage::Output;
  const bool is_of_vertex = !global.builtin || !belongs_to_primitive(*global.builtin);
  return is_of_vertex && !global.patch &&
         is_among(stage, global.storage == Storage::Input ? "gte" : "t");
}

bool belongs_to_primitive(BuiltIn builtin) {
  return builtin != BuiltIn::position && builtin != BuiltIn::point_size &&
         builtin != BuiltIn::clip_distance && builtin != BuiltIn::cull_distance;
}

bool is_primitive_indices(BuiltIn builtin) {
  return BuiltIn::primitive_point_indices_ext <= builtin &&
         builtin <= BuiltIn::primitive_triangle_indices_ext;
}

void check_array_lengths(std::span<const EntryParameter> parameters, EntryPoint& entry,
                         Context& cx) {
  for (const EntryParameter& parameter : parameters) {
    const Global& global = parameter.global;
    if (!global.is_arrayed) continue;
    if (global.storage == Storage::Output) {
      if (entry.output_vertices == 0) entry.output_vertices = cx.types[global.type].count;
      check_shared_output(global, entry, cx);
      if (global.builtin && is_primitive_indices(*global.builtin)) check_indices(global, entry, cx);
    } else if (entry.stage == Stage::Geometry) {
      check_geometry_input(global, entry, cx);
    }
  }
  // Where the evaluation shader gives the size of the patch, it may be as large as any device's.
  constexpr uint32_t kLargestPatch = 32;
  if (entry.stage == Stage::TessellationControl) {
    entry.threads[0] = entry.output_vertices != 0 ? entry.output_vertices : kLargestPatch;
  }
}

}  // namespace gpuc
