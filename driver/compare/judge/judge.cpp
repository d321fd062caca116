#include "driver/compare/judge/judge.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bitset>
#include <cmath>

#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

/// How many times the spread under noise a gap must be, to be more than rounding.
constexpr double kSpreadFactor = 4;
/// Noise moves each result by up to this share of the tolerance.
constexpr double kNoiseShare = 1.0 / 32;
/// A value that rounding moves by less than this share of itself still says much.
constexpr double kSteady = 0.02;
/// A driver's functions and filters are far less exact than the simulator's.
constexpr double kDriverLoudness = 64;
constexpr uint64_t kWorkForCell = 70;

double distance(run::Scalar scalar, uint64_t a, uint64_t b) {
  if (a == b) return 0;
  if (scalar.number == run::Number::Bool) return HUGE_VAL;
  const double x = number_of(scalar, a);
  const double y = number_of(scalar, b);
  if (!is_float(scalar)) return std::max(std::abs(x - y), 1.0);
  if (std::isnan(x) && std::isnan(y)) return 0;
  return std::isfinite(x) && std::isfinite(y) ? std::abs(x - y) : HUGE_VAL;
}

double magnitude(const Reading& reading) {
  return std::max(std::abs(number_of(reading.cell.scalar, reading.bits[0])),
                  std::abs(number_of(reading.cell.scalar, reading.bits[1])));
}

Ruling faulted(Ruling::Kind kind, size_t side, sim::Fault fault) {
  return {kind, std::move(fault), side};
}

/// Whether the instruction is undefined whatever the inputs, as a variable is before it is set.
bool is_never_defined(const spirv::Module& module, spirv::InstructionId cause) {
  const spirv::Instruction& in = module.instructions[cause.index];
  if (in.opcode != spv::OpLoad) return in.opcode == spv::OpVariable || in.opcode == spv::OpUndef;
  const uint32_t storage = module.type_of(in.operand(0)).operand(0);
  return storage == spv::StorageClassOutput || storage == spv::StorageClassWorkgroup;
}

/// Whether every device gives an infinity where this instruction does.
bool overflows_reliably(const spirv::Module& module, spirv::InstructionId cause) {
  const spirv::Instruction& in = module.instructions[cause.index];
  if (in.opcode == spv::OpExtInst)
    return in.operand(1) == GLSLstd450Exp || in.operand(1) == GLSLstd450Exp2;
  return in.opcode == spv::OpFDiv || in.opcode == spv::OpFMul;
}

}  // namespace

bool is_remainder(const spirv::Module& module, spirv::InstructionId id) {
  const spv::Op op = id ? module.instructions[id.index].opcode : spv::OpNop;
  return op == spv::OpSMod || op == spv::OpSRem;
}

uint64_t count_panics(const sim::Outcome& outcome) {
  uint64_t count = 0;
  for (const sim::Fault& panic : outcome.panics) count += panic.panics;
  return count;
}

bool Judge::is_undefined(size_t side, spirv::InstructionId cause) const {
  return cause && !is_remainder(pair_.sides[side].module(), cause);
}

/// A quad's derivatives go wrong with any of its pixels.
bool Judge::is_astray(const Trial& trial, const Cell& cell) const {
  const sim::WatchedRun& original = trial.runs[pair_.original()];
  const auto& use = original.outcome.undefined_use;
  if (!cell.is_stage_output() || !use || !is_undefined(pair_.original(), use->instruction))
    return false;
  return std::ranges::any_of(original.seen.astray, [&](const run::Extent& id) {
    if (pair_.merged.stage == run::Stage::Vertex) return id[0] == cell.invocation;
    return id[0] / 2 == cell.invocation % trial.job.width / 2 &&
           id[1] / 2 == cell.invocation / trial.job.width / 2;
  });
}

bool Judge::excuses(const Trial& trial, const Reading& reading) const {
  const Cell& cell = reading.cell;
  const size_t original = pair_.original();
  const sim::Writer& writer = reading.writers[original];
  if (is_astray(trial, cell) || (trial.overlap(original) && writer.overwritten != 0)) return true;
  if (!writer.instruction) return cell.is_stage_output() && cell.kind != Cell::Kind::Killed;
  if (!is_undefined(original, writer.undefined_by)) return false;
  const bool is_infinity_against_zero =
      std::isinf(number_of(cell.scalar, reading.bits[original])) &&
      number_of(cell.scalar, reading.bits[pair_.port]) == 0;
  return !is_infinity_against_zero ||
         !overflows_reliably(pair_.sides[original].module(), writer.undefined_by);
}

/// Then its bits are only what this simulator happens to give.
bool Judge::port_lacks_value(const Reading& reading) const {
  const sim::Writer& writer = reading.writers[pair_.port];
  if (writer.instruction) return is_undefined(pair_.port, writer.undefined_by);
  return reading.cell.is_stage_output() && reading.cell.kind != Cell::Kind::Killed;
}

double Judge::excess(const Reading& reading) const {
  if (port_lacks_value(reading)) return HUGE_VAL;
  if (reading.bits[0] == reading.bits[1]) return 0;
  const Cell& cell = reading.cell;
  const sim::Writer& writer = reading.writers[pair_.original()];
  const bool holds_bits = cell.is_exact || !writer.instruction ||
                          setup_.facts.stores_of_bits.contains(writer.instruction);
  const double gap = distance(cell.scalar, reading.bits[0], reading.bits[1]);
  const double size = magnitude(reading);
  if (holds_bits && std::isnan(size)) return HUGE_VAL;
  // A subnormal float has few digits, and is often an integer in disguise.
  const bool is_subnormal = cell.scalar.bytes == 4 && size < std::numeric_limits<float>::min();
  if (gap == 0 || gap == HUGE_VAL || holds_bits || is_subnormal) return gap;
  return gap - setup_.tolerance.of(cell.scalar) * size;
}

/// Counts the cells that need no more thought, and gives the rest.
std::vector<Judge::Suspect> Judge::sort_cells(const Trial& trial, const Both<run::Outputs>* outputs,
                                              Ruling& ruling) {
  const size_t original = pair_.original();
  std::vector<Suspect> suspects;
  std::bitset<256> values;
  read_cells(pair_, trial.outcomes(), [&](Reading reading) {
    runner_.spent += kWorkForCell;
    const Cell& cell = reading.cell;
    const sim::Writer& writer = reading.writers[original];
    if (outputs) {
      // A driver runs invocations in an order of its own.
      const bool is_sum =
          writer.instruction &&
          is_atomic(pair_.sides[original].module().instructions[writer.instruction.index].opcode);
      if (setup_.facts.uses_atomic_results && !is_sum) return;
      if (cell.kind != Cell::Kind::Killed && cell.is_stage_output() &&
          !(*outputs)[0].killed.empty() && (*outputs)[0].killed[cell.invocation] &&
          (*outputs)[1].killed[cell.invocation])
        return;
      reading.bits = {value_of(cell, (*outputs)[0]), value_of(cell, (*outputs)[1])};
    }
    OutputCounts& counts =
        ruling.outputs.try_emplace(cell.output(), OutputCounts{cell}).first->second;
    if (excuses(trial, reading)) {
      if (reading.bits[0] != reading.bits[1]) ++ruling.undefined;
      const bool is_for_inputs =
          writer.undefined_by
              ? !is_never_defined(pair_.sides[original].module(), writer.undefined_by)
              : static_cast<bool>(writer.instruction);
      if (is_for_inputs) ++counts.undefined;
    } else if (const double gap = excess(reading); gap > 0) {
      suspects.push_back({reading, gap});
    } else {
      ++counts.compared;
      ++ruling.compared;
      values.set(Random(reading.bits[0]).below(values.size()));
    }
  });
  ruling.variety = values.count();
  return suspects;
}

sim::WatchedRun Judge::probe(const Trial& trial, size_t side, uint32_t number) {
  const auto reach = [&](uint32_t bytes, double digits) {
    const double tolerance = Tolerance{}.of({run::Number::Float, bytes});
    return loudness_ *
           std::max(1.0,
                    kNoiseShare * std::min(tolerance, setup_.tolerance.given.value_or(1)) * digits);
  };
  const sim::Noise noise{Random::mix(number, side),
                         {reach(4, 0x1p23), reach(8, 0x1p52)},
                         setup_.facts.rounded_floats[side]};
  return runner_.rerun(trial, side, {.noise = noise});
}

/// Keeps the suspects whose gap is far more than their values move under noise.
void Judge::drop_unstable(const Trial& trial, std::vector<Suspect>& suspects, uint32_t probes,
                          Ruling& ruling) {
  const auto dismiss = [&](const Suspect& suspect) {
    if (suspect.excess > kSpreadFactor * suspect.spread) return false;
    const bool is_steady = suspect.spread != HUGE_VAL &&
                           kSpreadFactor * suspect.spread < kSteady * magnitude(suspect.reading);
    OutputCounts& counts = ruling.outputs.at(suspect.reading.cell.output());
    ++(is_steady ? counts.compared : counts.unstable);
    ++ruling.unstable;
    return true;
  };
  bool was_probed = false;
  for (uint32_t number = 0; number < probes && !suspects.empty(); ++number) {
    const Both<sim::WatchedRun> runs = {probe(trial, 0, number), probe(trial, 1, number)};
    if (!runs[0].seen.was_disturbed && !runs[1].seen.was_disturbed) return;
    if (runs[0].outcome.fault || runs[1].outcome.fault) continue;
    was_probed = true;
    for (Suspect& suspect : suspects) {
      runner_.spent += kWorkForCell;
      const Cell& cell = suspect.reading.cell;
      double moved = 0;
      for (size_t side = 0; side < 2; ++side) {
        moved += distance(cell.scalar, value_of(cell, trial.runs[side].outcome.outputs),
                          value_of(cell, runs[side].outcome.outputs));
        const sim::Writer& before = suspect.reading.writers[side];
        const sim::Writer now = writer_of(cell, runs[side].outcome);
        if (!now.instruction != !before.instruction || !now.undefined_by != !before.undefined_by)
          moved = HUGE_VAL;
      }
      suspect.spread = std::max(suspect.spread, moved);
    }
    std::erase_if(suspects, dismiss);
  }
  if (was_probed) return;
  for (Suspect& suspect : suspects) suspect.spread = HUGE_VAL;
  std::erase_if(suspects, dismiss);
}

Ruling Judge::judge_values(const Trial& trial, const Both<run::Outputs>* outputs, uint32_t probes) {
  const size_t original = pair_.original();
  Ruling ruling;
  std::vector<Suspect> suspects = sort_cells(trial, outputs, ruling);
  // After an undefined value has steered the original, any value may be wrong without its mark.
  const auto& use = trial.runs[original].outcome.undefined_use;
  const bool is_in_memory = std::ranges::any_of(
      suspects, [](const Suspect& each) { return !each.reading.cell.is_stage_output(); });
  if (use && is_undefined(original, use->instruction) && !suspects.empty() &&
      (is_in_memory || trial.runs[original].seen.astray.empty()))
    return faulted(Ruling::Kind::Unjudged, original, *use);
  if (!setup_.tolerance.is_exact()) drop_unstable(trial, suspects, probes, ruling);
  if (suspects.empty()) return ruling;
  // The first of those that could least be taken for rounding is shown.
  constexpr double kPlainShare = 0.1;
  ruling.kind = Ruling::Kind::Different;
  ruling.reading = std::ranges::max_element(suspects, {}, [](const Suspect& each) {
                     return std::fmin(each.excess / magnitude(each.reading), kPlainShare);
                   })->reading;
  return ruling;
}

/// A fault of the port alone is a difference, if the original kept every rule and rounding did not
/// decide it.
Ruling Judge::judge_port_fault(const Trial& trial, const sim::Fault& fault, uint32_t probes) {
  const sim::WatchedRun& original = trial.runs[pair_.original()];
  const auto& use = original.outcome.undefined_use;
  bool counts = fault.code != Code::step_limit && !original.seen.broke_a_rule &&
                original.outcome.panics.empty() && !trial.overlap(pair_.original()) &&
                !(use && is_undefined(pair_.original(), use->instruction));
  for (uint32_t number = 0; counts && number < probes && !setup_.tolerance.is_exact(); ++number) {
    const sim::WatchedRun ours = probe(trial, pair_.original(), number);
    const sim::WatchedRun theirs = probe(trial, pair_.port, number);
    counts = !ours.outcome.fault && !ours.seen.broke_a_rule &&
             !ours.outcome.undefined_use == !use &&
             (theirs.outcome.fault || !theirs.outcome.findings.empty() ||
              !theirs.outcome.panics.empty() || theirs.outcome.undefined_use);
    if (!ours.seen.was_disturbed && !theirs.seen.was_disturbed) break;
  }
  return faulted(counts ? Ruling::Kind::Different : Ruling::Kind::Unjudged, pair_.port, fault);
}

/// A panic has a meaning on a device, so it makes a difference only if the outputs show it.
Ruling Judge::judge_panics(const Trial& trial, uint32_t probes) {
  const Both<uint64_t> panics = {count_panics(trial.runs[0].outcome),
                                 count_panics(trial.runs[1].outcome)};
  const size_t side = panics[pair_.port] > panics[pair_.original()] ? pair_.port : pair_.original();
  const sim::Fault& panic = trial.runs[side].outcome.panics.front();
  if (panics[0] == panics[1] ||
      judge_values(trial, nullptr, probes).kind != Ruling::Kind::Different)
    return faulted(Ruling::Kind::Unjudged, side, panic);
  if (panics[pair_.original()] != 0) return faulted(Ruling::Kind::Different, side, panic);
  return judge_port_fault(trial, panic, probes);
}

Ruling Judge::judge(const Trial& trial, uint32_t probes) {
  const sim::Outcome& original = trial.runs[pair_.original()].outcome;
  const sim::Outcome& port = trial.runs[pair_.port].outcome;
  // Made-up inputs may break a rule that only the host knows.
  if (original.fault)
    return faulted(Ruling::Kind::Unjudged, pair_.original(),
                   original.panics.empty() ? *original.fault : original.panics.front());
  if (port.fault)
    return judge_port_fault(trial, port.panics.empty() ? *port.fault : port.panics.front(), probes);
  if (!original.panics.empty() || !port.panics.empty()) return judge_panics(trial, probes);
  Ruling ruling = judge_values(trial, nullptr, probes);
  const bool is_all_defined =
      ruling.undefined == 0 && std::ranges::all_of(ruling.outputs, [](const auto& each) {
        return each.second.undefined == 0;
      });
  // Equal values do not clear a port that only happened to give them.
  const sim::Fault* flaw = trial.overlap(pair_.original()) ? nullptr : trial.overlap(pair_.port);
  if (port.undefined_use && is_undefined(pair_.port, port.undefined_use->instruction) &&
      is_all_defined)
    flaw = &*port.undefined_use;
  if (ruling.kind == Ruling::Kind::Same && flaw) {
    Ruling flawed = judge_port_fault(trial, *flaw, probes);
    if (flawed.kind == Ruling::Kind::Different) return flawed;
  }
  return ruling;
}

Ruling Judge::judge_outputs(const Trial& trial, const Both<run::Outputs>& outputs,
                            uint32_t probes) {
  loudness_ = kDriverLoudness;
  Ruling ruling = judge_values(trial, &outputs, probes);
  loudness_ = 1;
  return ruling;
}

}  // namespace gpuc::compare
