#include "backend/device/sim/execute/stages.h"

#include <bit>
#include <numeric>
#include <string>

#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

constexpr double kMaxWorkgroups = 0x1p48;
/// Vertices or pixels, whose outputs are all kept.
constexpr uint64_t kMaxInvocationsWithOutputs = 1 << 26;
constexpr uint32_t kQuadLanes = 4;

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

uint64_t invocations_with_outputs(const Code& code, const run::Job& job) {
  if (code.model == spv::ExecutionModelVertex) return job.vertex_count;
  return code.model == spv::ExecutionModelFragment ? uint64_t{job.width} * job.height : 0;
}

uint64_t count_quads(const run::Job& job) {
  return divide_up(job.width, 2) * divide_up(job.height, 2);
}

/// Quads follow each other along the rows.
run::Extent pixel_at(const run::Job& job, uint64_t index) {
  const uint64_t quad = index / kQuadLanes;
  const uint64_t quads_in_row = divide_up(job.width, 2);
  return {static_cast<uint32_t>(quad % quads_in_row * 2 + ((index & kAlongX) != 0 ? 1 : 0)),
          static_cast<uint32_t>(quad / quads_in_row * 2 + ((index & kAlongY) != 0 ? 1 : 0)), 0};
}

/// A lane past the edge of the grid is a helper.
void place_fragment(Subgroup& subgroup, uint32_t lane, uint64_t index) {
  const run::Job& job = subgroup.worker.run.job;
  if (index / kQuadLanes >= count_quads(job)) return;
  const auto [x, y, z] = subgroup.ids[lane] = pixel_at(job, index);
  subgroup.present |= lane_bit(lane);
  if (x >= job.width || y >= job.height) subgroup.helpers |= lane_bit(lane);
}

void place_lanes(Subgroup& subgroup) {
  const Run& run = subgroup.worker.run;
  const uint32_t first = subgroup.index_in_workgroup(0);
  if (run.code.model == spv::ExecutionModelFragment) {
    for (uint32_t lane = 0; lane < subgroup.size; ++lane)
      place_fragment(subgroup, lane, first + lane);
    return;
  }
  const bool is_vertex = run.code.model == spv::ExecutionModelVertex;
  const uint32_t count = std::min(
      subgroup.size, (is_vertex ? run.job.vertex_count : run.workgroup_invocations) - first);
  subgroup.present = lanes_below(count);
  const run::Extent& size = is_vertex ? run::Extent{UINT32_MAX, 1, 1} : run.code.workgroup_size;
  const run::Extent corner = is_vertex ? run::Extent{} : global_id(subgroup.worker, 0);
  auto [x, y, z] = first < size[0] ? run::Extent{first} : unflatten(first, size);
  for (uint32_t lane = 0; lane < count; ++lane) {
    subgroup.ids[lane] = {corner[0] + x, corner[1] + y, corner[2] + z};
    if (++x < size[0]) continue;
    x = 0;
    y = y + 1 < size[1] ? y + 1 : 0;
    z += y == 0 ? 1 : 0;
  }
}

float centre(uint32_t pixel) { return static_cast<float>(pixel) + 0.5F; }

/// The pixels are covered by one triangle, whose corners are at (0, 0), at twice the height and at
/// twice the width. A corner has the weight `origin + x * per_x + y * per_y`.
std::array<float, 3> weight_plane(const run::Job& job, uint32_t corner) {
  const float across = 0.5F / static_cast<float>(job.width);
  const float down = 0.5F / static_cast<float>(job.height);
  if (corner == 0) return {1, -across, -down};
  return {0, corner == 2 ? across : 0, corner == 1 ? down : 0};
}

void set_weight(Subgroup& subgroup, const StageWord& word) {
  const auto [origin, per_x, per_y] = weight_plane(subgroup.worker.run.job, word.index);
  const uint32_t slopes = subgroup.code.slope_distance;
  for (const uint32_t lane : EachLane{subgroup.present}) {
    const run::Extent& pixel = subgroup.ids[lane];
    subgroup[word.reg][lane] =
        std::bit_cast<uint32_t>(origin + centre(pixel[0]) * per_x + centre(pixel[1]) * per_y);
    if (slopes == 0) continue;
    subgroup[word.reg + slopes][lane] = std::bit_cast<uint32_t>(per_x);
    subgroup[word.reg + 2 * slopes][lane] = std::bit_cast<uint32_t>(per_y);
  }
}

uint32_t built_in(const Subgroup& subgroup, const StageWord& word, uint32_t lane) {
  const Run& run = subgroup.worker.run;
  const run::Extent& id = subgroup.ids[lane];
  const uint32_t at = word.index;
  const auto ballot = [&](LaneMask lanes) {
    return mask_word(lanes & lanes_below(subgroup.size), at);
  };
  const auto given = [&](uint32_t built_in, uint32_t otherwise = 0) {
    const auto found = run.job.built_ins.find(built_in);
    return found == run.job.built_ins.end() ? otherwise : found->second;
  };
  switch (word.place) {
    case spv::BuiltInGlobalInvocationId: return id.at(at);
    case spv::BuiltInLocalInvocationId:
      return id.at(at) - subgroup.worker.workgroup[at] * run.code.workgroup_size[at];
    case spv::BuiltInLocalInvocationIndex: return subgroup.index_in_workgroup(lane);
    case spv::BuiltInWorkgroupId: return subgroup.worker.workgroup.at(at);
    case spv::BuiltInNumWorkgroups: return run.job.groups.at(at);
    case spv::BuiltInWorkgroupSize: return run.code.workgroup_size.at(at);
    case spv::BuiltInSubgroupSize: return subgroup.size;
    case spv::BuiltInSubgroupLocalInvocationId: return lane;
    case spv::BuiltInSubgroupId: return subgroup.number;
    case spv::BuiltInNumSubgroups: return run.subgroups_in_unit;
    case spv::BuiltInSubgroupEqMask: return ballot(lane_bit(lane));
    case spv::BuiltInSubgroupLtMask: return ballot(lanes_below(lane));
    case spv::BuiltInSubgroupLeMask: return ballot(lanes_below(lane + 1));
    case spv::BuiltInSubgroupGtMask: return ballot(~lanes_below(lane + 1));
    case spv::BuiltInSubgroupGeMask: return ballot(~lanes_below(lane));
    case spv::BuiltInVertexIndex: return id[0] + given(spv::BuiltInBaseVertex);
    case spv::BuiltInFragCoord:
      if (at == 3) return given(word.place, std::bit_cast<uint32_t>(1.0F));
      return std::bit_cast<uint32_t>(at < 2 ? centre(id[at]) : run.job.depth);
    case spv::BuiltInSamplePosition: return std::bit_cast<uint32_t>(0.5F);
    case spv::BuiltInPointCoord:
      return std::bit_cast<uint32_t>(centre(id.at(at)) /
                                     (at == 0 ? run.job.width : run.job.height));
    case spv::BuiltInFrontFacing: return run.job.front_facing ? 1 : 0;
    case spv::BuiltInSampleMask: return at == 0 && !has_lane(subgroup.helpers, lane) ? 1 : 0;
    case spv::BuiltInHelperInvocation: return has_lane(subgroup.helpers, lane) ? 1 : 0;
    case spv::BuiltInInstanceIndex: return run.job.instance;
    case spv::BuiltInBaseInstance: return std::min(given(word.place, UINT32_MAX), run.job.instance);
    case spv::BuiltInViewIndex: return run.job.view;
    case spv::BuiltInBaseVertex:
    case spv::BuiltInDrawIndex:
    case spv::BuiltInDeviceIndex:
    case spv::BuiltInViewportIndex:
    case spv::BuiltInLayer:
    case spv::BuiltInPrimitiveId:
    case spv::BuiltInSampleId:
    case spv::BuiltInShadingRateKHR:
    case spv::BuiltInClipDistance:
    case spv::BuiltInCullDistance: return given(word.place);
    default: throw Failure("the simulator lacks built-in " + std::to_string(word.place));
  }
}

/// Those that every compute shader starts with are each worked out for one lane only.
void set_built_in(Subgroup& subgroup, const StageWord& word) {
  uint32_t* words = subgroup[word.reg];
  switch (word.place) {
    case spv::BuiltInWorkgroupId:
    case spv::BuiltInNumWorkgroups:
    case spv::BuiltInSubgroupSize:
    case spv::BuiltInSubgroupId:
    case spv::BuiltInNumSubgroups:
      return std::fill(words, words + subgroup.size, built_in(subgroup, word, 0));
    case spv::BuiltInLocalInvocationIndex:
    case spv::BuiltInSubgroupLocalInvocationId: {
      const uint32_t first = built_in(subgroup, word, 0);
      return std::iota(words, words + subgroup.size, first);
    }
    case spv::BuiltInGlobalInvocationId:
    case spv::BuiltInLocalInvocationId: {
      const uint32_t axis = word.index;
      const uint32_t corner = subgroup.ids[0].at(axis) - built_in(subgroup, word, 0);
      for (uint32_t lane = 0, size = subgroup.size; lane < size; ++lane)
        words[lane] = subgroup.ids[lane][axis] - corner;
      return;
    }
    case spv::BuiltInBaryCoordKHR:
    case spv::BuiltInBaryCoordNoPerspKHR: return set_weight(subgroup, word);
    default:
      for (const uint32_t lane : EachLane{subgroup.present})
        words[lane] = built_in(subgroup, word, lane);
  }
}

uint32_t narrowed_input(const StageWord& word, uint32_t bits) {
  if (word.format == Format::Int16) return bits & UINT16_MAX;
  if (word.format != Format::Half) return bits;
  return std::bit_cast<uint32_t>(run::round_to(run::kHalf, std::bit_cast<float>(bits)));
}

uint32_t widened_output(const StageWord& word, uint32_t bits) {
  const bool extends = word.format == Format::Int16 && word.is_signed;
  return extends ? static_cast<uint32_t>(int32_t{static_cast<int16_t>(bits)}) : bits;
}

void set_vertex_input(Subgroup& subgroup, const StageWord& word) {
  const auto& inputs = subgroup.worker.run.job.vertex_inputs;
  const auto found = inputs.find(word.place);
  for (const uint32_t lane : EachLane{subgroup.present}) {
    const uint32_t vertex = subgroup.ids[lane][0];
    const bool is_given = found != inputs.end() && vertex < found->second.size();
    subgroup[word.reg][lane] =
        is_given ? narrowed_input(word, found->second[vertex][word.index]) : 0;
  }
}

void set_fragment_input(Subgroup& subgroup, const StageWord& word) {
  const auto& inputs = subgroup.worker.run.job.fragment_inputs;
  const auto found = inputs.find(word.place);
  const run::Plane plane = found != inputs.end() ? found->second : run::Plane{};
  const uint32_t origin = plane.origin[word.index];
  const float per_x = plane.per_x[word.index];
  const float per_y = plane.per_y[word.index];
  const uint32_t slopes = word.is_interpolated ? subgroup.code.slope_distance : 0;
  for (const uint32_t lane : EachLane{subgroup.present}) {
    const run::Extent& pixel = subgroup.ids[lane];
    const run::Job& job = subgroup.worker.run.job;
    const float x = !word.corner ? centre(pixel[0]) : word.corner == 2U ? 2.0F * job.width : 0;
    const float y = !word.corner ? centre(pixel[1]) : word.corner == 1U ? 2.0F * job.height : 0;
    const float value = std::bit_cast<float>(origin) + x * per_x + y * per_y;
    subgroup[word.reg][lane] =
        narrowed_input(word, word.is_interpolated ? std::bit_cast<uint32_t>(value) : origin);
    if (slopes == 0) continue;
    subgroup[word.reg + slopes][lane] = std::bit_cast<uint32_t>(per_x);
    subgroup[word.reg + 2 * slopes][lane] = std::bit_cast<uint32_t>(per_y);
  }
}

size_t output_index(const Subgroup& subgroup, uint32_t lane) {
  return size_t{subgroup.ids[lane][1]} * subgroup.worker.run.job.width + subgroup.ids[lane][0];
}

void collect_word(Subgroup& subgroup, const StageWord& word, LaneMask lanes) {
  Run& run = subgroup.worker.run;
  run::Outputs& outputs = run.outcome.outputs;
  uint32_t* words = word.is_built_in ? outputs.built_ins.at(word.place).data()
                                     : outputs.locations.at(word.place)[0].data();
  auto& writers = word.is_built_in ? run.outcome.writers.built_ins : run.outcome.writers.locations;
  auto& unwritten =
      (word.is_built_in ? outputs.unwritten_built_ins : outputs.unwritten_locations).at(word.place);
  for (const uint32_t lane : EachLane{lanes}) {
    const size_t at = output_index(subgroup, lane) * word.place_words + word.index;
    words[at] = widened_output(word, subgroup[word.reg][lane]);
    const InstructionId cause = subgroup.cause(word.reg, lane);
    subgroup.instruction =
        subgroup.output_writers[(word.reg - run.code.first_output) * subgroup.size + lane];
    unwritten[at] = subgroup.instruction ? 0 : 1;
    if (cause) subgroup.report_output(cause, lane, "is an output");
    if (run.options.record_writers) {
      writers.at(word.place)[at] = {subgroup.instruction, subgroup.ids[lane], cause};
    }
  }
}

}  // namespace

run::Extent unflatten(uint64_t index, run::Extent grid) {
  return {static_cast<uint32_t>(index % grid[0]), static_cast<uint32_t>(index / grid[0] % grid[1]),
          static_cast<uint32_t>(index / grid[0] / grid[1])};
}

run::Extent global_id(const Worker& worker, uint32_t index_in_workgroup) {
  const run::Extent& size = worker.run.code.workgroup_size;
  const run::Extent& group = worker.workgroup;
  // Most workgroups are one row, which spares three divisions for each invocation.
  if (size[1] == 1 && size[2] == 1) {
    return {group[0] * size[0] + index_in_workgroup, group[1], group[2]};
  }
  const auto [x, y, z] = unflatten(index_in_workgroup, size);
  return {group[0] * size[0] + x, group[1] * size[1] + y, group[2] * size[2] + z};
}

Invocation invocation_at(const Run& run, uint64_t unit, uint32_t index) {
  Invocation found{.model = run.code.model, .lane = index % run.subgroup_size};
  if (found.model != spv::ExecutionModelGLCompute) {
    const auto number = static_cast<uint32_t>(unit * run.subgroup_size + index);
    found.subgroup = unit;
    found.id =
        found.model == spv::ExecutionModelVertex ? run::Extent{number} : pixel_at(run.job, number);
    return found;
  }
  found.subgroup = index / run.subgroup_size;
  found.workgroup = unflatten(unit, run.job.groups);
  found.id = unflatten(index, run.code.workgroup_size);
  for (size_t axis = 0; axis < 3; ++axis)
    found.id[axis] += found.workgroup[axis] * run.code.workgroup_size[axis];
  return found;
}

uint64_t count_units(const Code& code, const run::Job& job, uint32_t subgroup_size) {
  if (invocations_with_outputs(code, job) > kMaxInvocationsWithOutputs) {
    throw Failure("the simulator lacks room for over 67108864 vertices or pixels");
  }
  if (code.model == spv::ExecutionModelVertex) return divide_up(job.vertex_count, subgroup_size);
  if (code.model == spv::ExecutionModelFragment) {
    return divide_up(count_quads(job) * kQuadLanes, subgroup_size);
  }
  if (static_cast<double>(job.groups[0]) * job.groups[1] * job.groups[2] > kMaxWorkgroups) {
    throw Failure("there are too many workgroups to simulate");
  }
  return uint64_t{job.groups[0]} * job.groups[1] * job.groups[2];
}

void make_room_for_outputs(Run& run) {
  const size_t count = invocations_with_outputs(run.code, run.job);
  Outcome& outcome = run.outcome;
  if (run.code.model == spv::ExecutionModelFragment) run.killed.resize(count);
  for (const StageWord& word : run.code.outputs) {
    if (word.is_built_in) {
      outcome.outputs.built_ins[word.place].resize(count * word.place_words);
    } else {
      outcome.outputs.locations[word.place].resize(count);
    }
    auto& unwritten = word.is_built_in ? outcome.outputs.unwritten_built_ins
                                       : outcome.outputs.unwritten_locations;
    unwritten[word.place].resize(count * word.place_words);
    if (!run.options.record_writers) continue;
    auto& writers = word.is_built_in ? outcome.writers.built_ins : outcome.writers.locations;
    writers[word.place].resize(count * word.place_words);
  }
}

void begin_invocations(Subgroup& subgroup, uint32_t index_in_unit) {
  const spv::ExecutionModel model = subgroup.code.model;
  subgroup.number = model == spv::ExecutionModelGLCompute ? index_in_unit : subgroup.worker.unit;
  subgroup.place_in_unit = index_in_unit;
  subgroup.present = 0;
  subgroup.helpers = 0;
  place_lanes(subgroup);
  for (const StageWord& word : subgroup.code.inputs) {
    if (word.is_built_in) {
      set_built_in(subgroup, word);
    } else if (model == spv::ExecutionModelVertex) {
      set_vertex_input(subgroup, word);
    } else {
      set_fragment_input(subgroup, word);
    }
  }
}

void mark_helpers(Subgroup& subgroup) {
  for (const StageWord& word : subgroup.code.inputs) {
    if (word.is_built_in && word.place == spv::BuiltInHelperInvocation)
      set_built_in(subgroup, word);
  }
}

void collect_outputs(Subgroup& subgroup) {
  Run& run = subgroup.worker.run;
  if (run.code.model == spv::ExecutionModelGLCompute) return;
  const LaneMask discarded = subgroup.killed | subgroup.helpers;
  for (const uint32_t lane : EachLane{discarded}) {
    const run::Extent& pixel = subgroup.ids[lane];
    if (pixel[0] < run.job.width && pixel[1] < run.job.height) {
      run.killed[output_index(subgroup, lane)] = 1;
    }
  }
  for (const StageWord& word : run.code.outputs) {
    collect_word(subgroup, word, subgroup.present & ~discarded);
  }
}

}  // namespace gpuc::sim
