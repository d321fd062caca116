#include "backend/device/sim/execute/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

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
auto way_to_barrier(const Subgroup& subgroup) {
  return std::views::filter(subgroup.frames, [&subgroup](const Frame& frame) {
    return frame.state == LaneState::WaitingAfterCall || &frame == &subgroup.frames.back();
  });
}

void check_same_barrier(const Subgroup& a, const Subgroup& b) {
  if (&a == &b || std::ranges::equal(way_to_barrier(a), way_to_barrier(b), {}, &Frame::segment,
                                     &Frame::segment))
    return;
  throw Stop{a.has_ended() ? divergent_barrier(b, a, 0) : divergent_barrier(a, b, 0)};
}

Memory kind_of(const Resource& resource) {
  return resource.image != nullptr ? Memory::Image : Memory::Buffer;
}

Memories watched_by(const Run& run) {
  Memories watched;
  for (const Resource* resource : run.watched) watched.add(kind_of(*resource));
  if (!run.code.workgroup_words.empty() && !run.options.allows(FaultCode::data_race))
    watched.add(Memory::Workgroup);
  return watched;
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
  if (!options.allows(FaultCode::data_race)) watched = resources.stored_to();
  for (uint32_t i = 0; i < watched.size(); ++i) watched[i]->history = i;
}

Worker::Worker(Run& run, uint32_t thread)
    : run(run),
      thread(thread),
      is_tracing(run.options.trace_limit != 0),
      races(run.code.sites,
            run.workgroup_invocations != 0 ? run.workgroup_invocations : run.subgroup_size,
            run.subgroup_size, watched_by(run)),
      findings(run.options),
      loops(run.job, run.suspect_loop),
      ran(run.code.segments.size()),
      workgroup_bytes_(run.code.workgroup_words.size() * 4) {
  workgroup_memory.name = "workgroup memory";
  workgroup_memory.bytes = workgroup_bytes_;
  workgroup_memory.grain_shift = std::countr_zero(run.code.workgroup_grain);
  for (const InstructionId variable : run.code.workgroup_words) {
    first_causes_.insert(first_causes_.end(), 4 / run.code.workgroup_grain, variable);
    if (variable) first_undefined_grains_ += 4 / run.code.workgroup_grain;
  }
  for (const Resource* each : run.watched)
    histories.emplace_back(kind_of(*each), each->bytes.size());
  if (watched_by(run).has(Memory::Workgroup)) {
    workgroup_memory.history = histories.size();
    histories.emplace_back(Memory::Workgroup, workgroup_bytes_.size());
  }
  subgroup_at(run.code.has_barrier ? run.subgroups_in_unit - 1 : 0);
}

Subgroup& Worker::subgroup_at(size_t place) {
  if (uint64_t{run.code.register_count} * run.subgroup_size * (place + 1) > kMaxRegisterWords) {
    throw Failure("the simulator lacks room for over 512 MiB of values and variables at once");
  }
  while (subgroups_.size() <= place) subgroups_.emplace_back(*this);
  return subgroups_[place];
}

void Worker::begin_sharing() {
  const Sites& sites = run.code.sites;
  for (size_t i = 0; i < run.watched.size(); ++i) {
    Resource& resource = *run.watched[i];
    bool is_touched = false;
    bool only_tallies =
        resource.writers.empty() && sites.least_atomic_scope(kind_of(resource)) == Scope::Device;
    histories[i].for_each([&](uint64_t offset, uint32_t size, bool writes, const Access& access) {
      resource.claim(offset, size, thread, writes);
      is_touched = true;
      only_tallies = only_tallies && size == 4 && sites[access.instruction].tallies;
    });
    resource.is_tallied = is_touched && only_tallies;
  }
}

void Worker::run_unit(uint64_t number) {
  unit = number;
  if (run.code.model == spv::ExecutionModelGLCompute) workgroup = unflatten(unit, run.job.groups);
  workgroup_memory.causes = first_causes_;
  workgroup_memory.undefined_grains = first_undefined_grains_;
  std::ranges::fill(workgroup_bytes_, std::byte{0});
  races.begin_workgroup(unit);
  findings.begin_unit(unit);
  loops.restart();
  try {
    run_subgroups();
  } catch (Stop& stop) {
    findings.report_held();
    const FaultCode code = stop.fault.code;
    if (!run.options.keeps_going || code == FaultCode::step_limit || run.options.allows(code))
      throw;
    if (!findings.is_first(stop.fault.instruction)) return;
    stop.fault.remarks.push_back(
        {{}, "nothing can go on from here, so the rest of this workgroup was left out"});
    findings.report(std::move(stop.fault));
  }
}

void Worker::run_subgroups() {
  size_t kept = 0;
  for (uint32_t turn = 0; turn < run.subgroups_in_unit; ++turn) {
    Subgroup& subgroup = subgroup_at(kept);
    begin_invocations(subgroup,
                      run.options.reverses_order ? run.subgroups_in_unit - 1 - turn : turn);
    subgroup.start();
    subgroup.resume();
    if (run.code.has_barrier || !subgroup.has_ended()) ++kept;
  }
  const auto waiting = std::views::take(subgroups_, static_cast<ptrdiff_t>(kept));
  while (true) {
    while (std::ranges::any_of(waiting, &Subgroup::is_yielding)) {
      for (Subgroup& subgroup : waiting) {
        if (subgroup.is_yielding) subgroup.resume();
      }
    }
    findings.report_held();
    for (const Subgroup& subgroup : waiting) check_same_barrier(subgroups_[0], subgroup);
    if (subgroups_[0].has_ended()) return collect_outputs(subgroups_[0]);
    races.workgroup_barrier(subgroups_[0].instruction);
    for (Subgroup& subgroup : waiting) subgroup.resume();
  }
}

void Worker::note_panic(Fault panic) {
  for (auto& [first_unit, known] : panics) {
    if (known.instruction != panic.instruction) continue;
    known.panics += panic.panics;
    return;
  }
  panics.emplace_back(unit, std::move(panic));
}

Fault divergent_barrier(const Subgroup& waiting, const Subgroup& elsewhere, uint32_t lane) {
  const bool has_returned = has_lane(elsewhere.returned, lane);
  Fault fault{.code = FaultCode::divergent_barrier,
              .message = fmt::format("only some invocations reach this barrier together: {} {}",
                                     describe(elsewhere.invocation(lane)),
                                     has_returned ? "has returned" : "went another way"),
              .instruction = waiting.instruction,
              .invocation = waiting.invocation(first_lane(waiting.active)),
              .calls = waiting.calls()};
  if (!has_returned && elsewhere.instruction != waiting.instruction) {
    fault.related = elsewhere.instruction;
    fault.related_message = "it waits at this barrier";
  }
  return fault;
}

}  // namespace gpuc::sim
