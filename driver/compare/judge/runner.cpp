#include "driver/compare/judge/runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/compare/inputs/jobs.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

constexpr size_t kMostPrograms = 24;
constexpr uint64_t kWorkToDecode = 2500;
/// To make up a word of a buffer, and for one side to copy it and keep track of it.
constexpr uint64_t kWorkToMake = 12;
constexpr uint64_t kWorkToHold = 14;
constexpr uint64_t kMostGrownBytes = 1 << 22;
constexpr uint32_t kMostGrowths = 24;
constexpr uint64_t kSlowestPort = 16;

uint64_t words_in(const run::Job& job) {
  uint64_t words = 16 * (uint64_t{job.width} * job.height + job.vertex_count);
  for (const auto& [slot, buffer] : job.buffers) words += 50 + buffer.size();
  for (const auto& [slot, image] : job.images) words += 50 + image.texel_count(0) * 4;
  return words;
}

/// Made-up strides often let two invocations store to one place. That spoils nothing else.
bool only_overwrites(const spirv::Module& module, const sim::Fault& fault) {
  const auto is_plain_store = [&](spirv::InstructionId id) {
    const spirv::Instruction& in = module.instructions[id.index];
    if (!is_store(in.opcode) || is_atomic(in.opcode)) return false;
    return in.opcode == spv::OpImageWrite ||
           module.type_of(in.operand(0)).operand(0) != spv::StorageClassWorkgroup;
  };
  return fault.code == Code::data_race && fault.related && is_plain_store(fault.instruction) &&
         is_plain_store(fault.related);
}

}  // namespace

double Tolerance::of(run::Scalar scalar) const {
  if (scalar.number != run::Number::Float) return 0;
  if (given) return *given;
  if (scalar.bytes == 1) return 0.13;
  if (scalar.bytes == 2) return scalar.encoding == run::FloatEncoding::BFloat16 ? 0.016 : 0.002;
  return scalar.bytes == 4 ? 1e-4 : 1e-10;
}

const Both<sim::WatchedProgram>& Runner::programs_for(const run::Specialization& constants) {
  if (const auto found = programs_.find(constants); found != programs_.end()) return found->second;
  if (programs_.size() == kMostPrograms) programs_.clear();
  const auto decode = [&](const Side& side) {
    spent += kWorkToDecode * side.module().instructions.size();
    try {
      return sim::WatchedProgram(sim::Program(side.module(), side.entry.name, constants));
    } catch (const Failure& lack) {
      throw Failure(fmt::format("{}: {}", side.loaded().shader.path, lack.what()));
    }
  };
  return programs_
      .emplace(constants, Both<sim::WatchedProgram>{decode(setup_.pair.sides[0]),
                                                    decode(setup_.pair.sides[1])})
      .first->second;
}

sim::WatchedRun Runner::run_side(size_t side, const run::Job& job, sim::Watch watch) {
  if (job.max_steps != UINT64_MAX) watch.most_work = UINT64_MAX;
  // Only what the original leaves open excuses anything.
  if (side == setup_.pair.original())
    watch.floats =
        setup_.facts.tests_for_nan ? sim::FloatPromise::FiniteOrGiven : sim::FloatPromise::Finite;
  sim::Options options{.split_switches = false,
                       .stop_at_undefined = false,
                       .stop_at_panic = false,
                       .allowed = setup_.allowed,
                       .record_writers = true};
  const sim::WatchedProgram& program = programs_for(job.spec_constants)[side];
  try {
    sim::WatchedRun result = program.run(job, options, watch);
    const auto is_overlap = [&](const sim::Fault& fault) {
      return only_overwrites(setup_.pair.sides[side].module(), fault);
    };
    if (result.outcome.fault && is_overlap(*result.outcome.fault)) {
      spent += result.seen.work + kWorkToHold * words_in(job);
      options.keeps_going = true;
      result = program.run(job, options, watch);
      const auto other = std::ranges::find_if_not(result.outcome.findings, is_overlap);
      if (other != result.outcome.findings.end()) result.outcome.fault = *other;
    }
    result.seen.work += kWorkToHold * words_in(job);
    spent += result.seen.work;
    return result;
  } catch (const Failure& lack) {
    throw Failure(fmt::format("{}: {}", setup_.pair.sides[side].loaded().shader.path, lack.what()));
  }
}

sim::WatchedRun Runner::rerun(const Trial& trial, size_t side, sim::Watch watch) {
  watch.most_work = kSlowestPort * trial.runs[side].seen.work;
  return run_side(side, trial.job, std::move(watch));
}

/// Says whether any buffer grew.
bool Runner::grow(Input& input, const Trial& trial, size_t side) const {
  bool has_grown = false;
  for (const sim::Miss& miss : trial.runs[side].seen.misses) {
    for (const BlockShape& block : setup_.space.blocks) {
      // An original that minds the length has accepted this one.
      if (!block.length ||
          (side == setup_.pair.port && setup_.facts.measured.contains(*block.slot)))
        continue;
      const uint64_t bytes = block.bytes(trial.input);
      for (const auto [offset, stride] : block.slices) {
        const uint64_t needed = (uint64_t{miss.index} + 1) * stride;
        if ((bytes - std::min(bytes, offset)) / stride != miss.length || miss.index < miss.length ||
            needed * block.descriptors > kMostGrownBytes)
          continue;
        // A loop that has just passed the end may have far to go.
        const uint64_t wanted = std::max(needed + needed / 2, needed < 2 * bytes ? 3 * bytes : 0);
        input[block.length] =
            std::max(input[block.length], (wanted / block.slices[0].stride + 8) | 1);
        has_grown = true;
      }
    }
  }
  if (has_grown) return true;
  // A device address has no length to miss, so nothing tells which of those buffers is too short.
  const auto& fault = trial.runs[side].outcome.fault;
  for (const BlockShape& block : setup_.space.blocks) {
    if (!fault || fault->code != Code::index_out_of_range || !block.slot ||
        block.slot->set != run::kAddressedSet || 4 * block.bytes(trial.input) > kMostGrownBytes)
      continue;
    input[block.length] = 4 * trial.input[block.length] + 1;
    has_grown = true;
  }
  return has_grown;
}

void Runner::run_sides(Trial& trial, Limits limits) {
  const size_t original = setup_.pair.original();
  const size_t port = setup_.pair.port;
  trial.runs[original] = run_side(original, trial.job, {.most_work = limits.original});
  Input grown = trial.input;
  trial.port_ran =
      !trial.runs[original].outcome.fault && (grown.empty() || !grow(grown, trial, original));
  const uint64_t most = kSlowestPort * trial.runs[original].seen.work + limits.port_slack;
  trial.runs[port] =
      trial.port_ran ? run_side(port, trial.job, {.most_work = most}) : sim::WatchedRun{};
  trial.work =
      kWorkToMake * words_in(trial.job) + trial.runs[0].seen.work + trial.runs[1].seen.work;
  spent += kWorkToMake * words_in(trial.job);
}

Trial Runner::run(run::Job job, Limits limits) {
  Trial trial{.job = std::move(job)};
  run_sides(trial, limits);
  return trial;
}

Trial Runner::run(Input input, Limits limits) {
  const auto is_too_large = [&](const Input& each) {
    return (kWorkToMake + kWorkToHold) *
               words_needed(setup_.pair, setup_.space, setup_.given, each) >
           limits.original;
  };
  Trial trial{input};
  if (is_too_large(input)) {
    trial.runs[setup_.pair.original()].outcome.fault = {Code::step_limit,
                                                        "the inputs are too large"};
    return trial;
  }
  for (uint32_t growths = 0;; ++growths) {
    trial.job = make_job(setup_.pair, setup_.space, setup_.given, trial.input);
    run_sides(trial, limits);
    const size_t last = trial.port_ran ? setup_.pair.port : setup_.pair.original();
    if (!grow(input, trial, last)) return trial;
    if (growths == kMostGrowths || is_too_large(input)) {
      // Nothing is known of what either side does with room enough.
      trial.runs[setup_.pair.original()].outcome.fault = {Code::step_limit,
                                                          "the inputs are too large"};
      trial.port_ran = false;
      return trial;
    }
    trial.input = input;
  }
}

}  // namespace gpuc::compare
