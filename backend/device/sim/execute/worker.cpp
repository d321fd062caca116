#include "backend/device/sim/execute/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/device/sim/execute/stages.h"
#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

/// Of the registers of one worker.
constexpr uint64_t kMaxRegisterWords = uint64_t{1} << 27;

uint32_t checked_subgroup_size(uint32_t size) {
  if (size == 0) return kDefaultSubgroupSize;
  if (size < 4 || size > kMaxLanes || !std::has_single_bit(size)) {
    throw Failure(fmt::format("the subgroup size is {}, not a power of two from 4 to 128", size));
  }
  return size;
}

/// The calls by which a subgroup came to its barrier, then the barrier. Empty once it has ended.
std::vector<SegmentId> way_to_barrier(const Subgroup& subgroup) {
  std::vector<SegmentId> way;
  for (const Frame& frame : subgroup.frames) {
    if (frame.state == LaneState::WaitingAfterCall || &frame == &subgroup.frames.back()) {
      way.push_back(frame.segment);
    }
  }
  return way;
}

void check_same_barrier(const Subgroup& a, const Subgroup& b) {
  if (way_to_barrier(a) == way_to_barrier(b)) return;
  throw Stop{a.has_ended() ? divergent_barrier(b, a, 0) : divergent_barrier(a, b, 0)};
}

}  // namespace

Run::Run(const Code& code, const run::Job& job, const Options& options)
    : code(code),
      job(job),
      options(options),
      subgroup_size(checked_subgroup_size(job.subgroup_size)),
      unit_count(count_units(code, job, subgroup_size)),
      resources(code, job, options.record_writers, outcome) {
  if (code.model == spv::ExecutionModelGLCompute) {
    workgroup_invocations =
        code.workgroup_size[0] * code.workgroup_size[1] * code.workgroup_size[2];
    subgroups_in_unit = (workgroup_invocations + subgroup_size - 1) / subgroup_size;
  }
  make_room_for_outputs(*this);
}

Worker::Worker(Run& run, uint32_t thread)
    : run(run),
      thread(thread),
      is_tracing(run.options.trace_limit != 0),
      races(run.code.workgroup_words.size() * 4 / run.code.workgroup_grain,
            run.workgroup_invocations),
      ran(run.code.segments.size()),
      workgroup_bytes_(run.code.workgroup_words.size() * 4) {
  workgroup_memory.name = "workgroup memory";
  workgroup_memory.bytes = workgroup_bytes_;
  workgroup_memory.grain_shift = std::countr_zero(run.code.workgroup_grain);
  for (const InstructionId variable : run.code.workgroup_words) {
    first_causes_.insert(first_causes_.end(), 4 / run.code.workgroup_grain, variable);
  }
  const uint32_t count = run.code.has_barrier ? run.subgroups_in_unit : 1;
  if (uint64_t{run.code.register_count} * run.subgroup_size * count > kMaxRegisterWords) {
    throw Failure("the simulator lacks room for over 512 MiB of values and variables at once");
  }
  for (uint32_t i = 0; i < count; ++i) subgroups_.emplace_back(*this);
}

void Worker::run_unit(uint64_t number) {
  unit = number;
  if (run.code.model == spv::ExecutionModelGLCompute) workgroup = unflatten(unit, run.job.groups);
  workgroup_memory.causes = first_causes_;
  std::ranges::fill(workgroup_bytes_, std::byte{0});
  races.workgroup_barrier();
  for (uint32_t index = 0; index < run.subgroups_in_unit; ++index) {
    Subgroup& subgroup = subgroups_[index % subgroups_.size()];
    begin_invocations(subgroup, index);
    subgroup.start();
    subgroup.resume();
    if (subgroup.has_ended()) collect_outputs(subgroup);
  }
  if (run.code.has_barrier) run_between_barriers();
}

void Worker::note_panic(Fault panic) {
  for (auto& [first_unit, known] : panics) {
    if (known.instruction != panic.instruction) continue;
    known.panics += panic.panics;
    return;
  }
  panics.emplace_back(unit, std::move(panic));
}

void Worker::run_between_barriers() {
  while (true) {
    for (const Subgroup& subgroup : subgroups_) check_same_barrier(subgroups_[0], subgroup);
    if (subgroups_[0].has_ended()) return;
    races.workgroup_barrier();
    for (Subgroup& subgroup : subgroups_) subgroup.resume();
  }
}

Fault divergent_barrier(const Subgroup& waiting, const Subgroup& elsewhere, uint32_t lane) {
  const bool has_returned = has_lane(elsewhere.returned, lane);
  Fault fault{.code = FaultCode::divergent_barrier,
              .message = fmt::format("only some invocations reach this barrier together: {} {}",
                                     describe(elsewhere.invocation(lane)),
                                     has_returned ? "has returned" : "went another way"),
              .instruction = waiting.instruction,
              .invocation = waiting.invocation(first_lane(waiting.active))};
  if (!has_returned && elsewhere.instruction != waiting.instruction) {
    fault.related = elsewhere.instruction;
    fault.related_message = "it waits at this barrier";
  }
  return fault;
}

}  // namespace gpuc::sim
