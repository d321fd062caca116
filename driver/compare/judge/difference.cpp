#include "driver/compare/judge/difference.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/read/sites.h"

namespace gpuc::compare {
namespace {

/// The simulator does not say which kill took a pixel, so this is the first that ran.
spirv::InstructionId kill_that_ran(const spirv::Module& module, const sim::Coverage& coverage) {
  bool ran = false;
  for (const spirv::Instruction& instruction : module.instructions) {
    if (instruction.opcode == spv::OpLabel) {
      const auto label = std::ranges::find(coverage.labels, instruction.result);
      ran = label != coverage.labels.end() && coverage.ran[label - coverage.labels.begin()];
    }
    const auto site = spirv::site_kind(instruction.opcode);
    if (ran && (site == spirv::SiteKind::Kill || site == spirv::SiteKind::Demote))
      return instruction.index;
  }
  return {};
}

void describe_fault(const Pair& pair, const Trial& trial, const Ruling& ruling,
                    Difference& difference) {
  const size_t side = ruling.faulting_side;
  const uint64_t others = count_panics(trial.runs[1 - side].outcome);
  difference.output = others == 0 ? "whether the run faults" : "how many invocations panic";
  difference.invocation = sim::describe(ruling.fault->invocation);
  difference.values[side] =
      others == 0 ? ruling.fault->message : fmt::to_string(count_panics(trial.runs[side].outcome));
  difference.values[1 - side] = others == 0 ? "no fault" : fmt::to_string(others);
  difference.places[side] = run::place_of(pair.sides[side].loaded(), ruling.fault->instruction);
  if (!ruling.fault->related) return;
  difference.hint = fmt::format(
      "{}: {}", run::name_of(run::place_of(pair.sides[side].loaded(), ruling.fault->related)),
      ruling.fault->related_message);
}

std::string hint_at(const Side& side, spirv::InstructionId cause) {
  const run::Place place = run::place_of(side.loaded(), cause);
  if (is_remainder(side.module(), cause)) {
    return fmt::format(
        "`%` has a negative operand at {}, which Vulkan leaves undefined; Rust's takes the "
        "dividend's sign",
        run::name_of(place));
  }
  const spirv::Instruction& in = side.module().instructions[cause.index];
  if (in.opcode == spv::OpLoad)
    return fmt::format("memory is read before it is set at {}", run::name_of(place));
  if (in.opcode == spv::OpVariable && !side.module().name(in.result).empty())
    return fmt::format("`{}` is read before it is set, in {}", side.module().name(in.result),
                       side.loaded().shader.path);
  return fmt::format("a value that SPIR-V leaves undefined is made at {}", run::name_of(place));
}

/// Gives the invocation that wrote the value.
run::Extent describe_value(const Pair& pair, const Trial& trial, const Reading& reading,
                           Difference& difference) {
  const Cell& cell = reading.cell;
  difference.output = name_of(pair, cell, trial.job);
  run::Extent id = {};
  for (const size_t side : {1, 0}) {
    const sim::Outcome& outcome = trial.runs[side].outcome;
    sim::Writer writer = reading.writers[side];
    std::string& value = difference.values[side] = run::value_text(cell.scalar, reading.bits[side]);
    if (cell.kind == Cell::Kind::Killed) {
      value = reading.bits[side] != 0 ? "killed" : "kept";
      const auto pixel = static_cast<uint32_t>(cell.invocation);
      id = {pixel % trial.job.width, pixel / trial.job.width};
      if (reading.bits[side] != 0)
        writer = {kill_that_ran(pair.sides[side].module(), outcome.coverage), id};
    } else if (!writer.instruction) {
      value += " (never written)";
    } else if (side == pair.port && writer.undefined_by &&
               !is_remainder(pair.sides[side].module(), writer.undefined_by)) {
      value = "undefined";
    }
    if (writer.instruction) {
      difference.places[side] = run::place_of(pair.sides[side].loaded(), writer.instruction);
      id = writer.invocation;
    }
    const auto& use = outcome.undefined_use;
    const spirv::InstructionId cause =
        writer.undefined_by || !use ? writer.undefined_by : use->instruction;
    if (cause) difference.hint = hint_at(pair.sides[side], cause);
  }
  difference.invocation = sim::describe(
      sim::Invocation{entry_point_of(pair.sides[0].module(), pair.sides[0].entry).model, id});
  return id;
}

}  // namespace

Difference describe(const Setup& setup, Runner& runner, const Trial& trial, const Ruling& ruling) {
  Difference difference{trial.job};
  if (!ruling.reading) {
    describe_fault(setup.pair, trial, ruling, difference);
    return difference;
  }
  const run::Extent invocation = describe_value(setup.pair, trial, *ruling.reading, difference);
  const Both<spirv::InstructionId> partings =
      find_partings(setup, runner, trial, *ruling.reading, invocation);
  for (size_t side = 0; side < 2; ++side) {
    difference.partings[side] = partings[side]
                                    ? run::place_of(setup.pair.sides[side].loaded(), partings[side])
                                    : difference.places[side];
  }
  return difference;
}

}  // namespace gpuc::compare
