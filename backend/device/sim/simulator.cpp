// Runs the units of a job in order, or on all cores while that cannot change the outcome.
#include "backend/device/sim/simulator.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <ranges>

#include "backend/device/job/printing.h"
#include "backend/device/sim/decode/decoder.h"
#include "backend/device/sim/execute/worker.h"
#include "frontend/base/threads.h"

namespace gpuc::sim {
namespace {

/// Lane-instructions that take some milliseconds. Less is not worth a thread, nor a report.
constexpr uint64_t kSliceOfWork = 2'000'000;

class Dispatch {
 public:
  Dispatch(const Code& code, const run::Job& job, const Options& options, uint32_t threads,
           InstructionId suspect_loop = {})
      : run_(code, job, options), threads_(threads) {
    run_.suspect_loop = suspect_loop;
    add_worker();
  }

  /// The loop that a thread found endless, if one did.
  InstructionId endless_loop() const { return InstructionId(endless_loop_); }

  /// Nothing if the threads got in each other's way, or one met a fault: which fault comes first,
  /// and what has been written by then, is a question for one thread.
  std::optional<Outcome> run() {
    try {
      run_alone();
    } catch (Stop& stop) {
      run_.outcome.fault = std::move(stop.fault);
      return gather();
    }
    if (next_unit_ < run_.unit_count) run_together();
    if (is_abandoned_) return std::nullopt;
    if (run_.options.progress) run_.options.progress(run_.unit_count, run_.unit_count);
    return gather();
  }

 private:
  void add_worker() {
    Worker& worker = workers_.emplace_back(run_, workers_.size() + 1);
    worker.on_pause = [this, &worker] {
      // It may be waiting for what another thread will now never write.
      if (is_abandoned_) throw Collision{};
      if (worker.thread == 1 && run_.options.progress)
        run_.options.progress(units_done_, run_.unit_count);
    };
  }

  void report_progress() {
    const uint64_t work = workers_[0].lane_instructions;
    if (!run_.options.progress || work < reported_work_ + kSliceOfWork) return;
    reported_work_ = work;
    run_.options.progress(units_done_, run_.unit_count);
  }

  /// Until the end, or until the run has shown itself long enough to share.
  void run_alone() {
    Worker& worker = workers_[0];
    while (next_unit_ < run_.unit_count) {
      const bool is_worth_sharing =
          worker.lane_instructions >= kSliceOfWork && run_.unit_count - next_unit_ > 1;
      if (threads_ > 1 && is_worth_sharing && !worker.is_tracing) return;
      worker.run_unit(next_unit_++);
      ++units_done_;
      report_progress();
    }
  }

  void run_together() {
    const uint64_t left = run_.unit_count - next_unit_;
    const uint64_t threads = std::min<uint64_t>(threads_, left);
    // Neighbours stay on one thread, as they write neighbouring words.
    const uint64_t batch = std::max<uint64_t>(left / (threads * 16), 1);
    run_.resources.begin_claims();
    workers_[0].begin_sharing();
    while (workers_.size() < threads) add_worker();
    for (size_t i = 1; i < threads; ++i) workers_[i].is_tracing = false;
    run_on_threads(threads, [&](uint32_t i) { take_batches(workers_[i], batch); });
    try {
      for (Worker& worker : workers_ | std::views::drop(1)) workers_[0].tallies.add(worker.tallies);
      workers_[0].tallies.apply();
    } catch (const Collision&) {
      is_abandoned_ = true;
    }
  }

  void take_batches(Worker& worker, uint64_t batch) {
    try {
      while (!is_abandoned_) {
        const uint64_t first = next_unit_.fetch_add(batch);
        if (first >= run_.unit_count) return;
        const uint64_t end = std::min(first + batch, run_.unit_count);
        for (uint64_t unit = first; unit < end && !is_abandoned_; ++unit) {
          worker.run_unit(unit);
          ++units_done_;
          if (worker.thread == 1) report_progress();
        }
      }
    } catch (const Stop& stop) {
      if (stop.fault.code == FaultCode::step_limit) endless_loop_ = stop.fault.instruction.index;
      is_abandoned_ = true;
    } catch (...) {
      is_abandoned_ = true;
    }
  }

  /// As one thread would have met them.
  std::vector<Fault> gather_panics() const {
    std::vector<std::pair<uint64_t, Fault>> all;
    for (const Worker& worker : workers_)
      all.insert(all.end(), worker.panics.begin(), worker.panics.end());
    std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first; });
    std::vector<Fault> panics;
    for (const auto& [unit, panic] : all) {
      const auto known = std::ranges::find(panics, panic.instruction,
                                           [](const Fault& each) { return each.instruction; });
      if (known == panics.end()) {
        panics.push_back(panic);
      } else {
        known->panics += panic.panics;
      }
    }
    return panics;
  }

  /// They are those that one thread would have kept, in its order.
  std::vector<std::string> gather_messages() {
    std::vector<std::pair<uint64_t, std::string>> all;
    for (Worker& worker : workers_) std::ranges::move(worker.messages, std::back_inserter(all));
    std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first; });
    std::vector<std::string> messages(std::min(all.size(), run::kMaxMessages));
    for (size_t i = 0; i < messages.size(); ++i) messages[i] = std::move(all[i].second);
    return messages;
  }

  Outcome gather() {
    Outcome outcome = std::move(run_.outcome);
    outcome.panics = gather_panics();
    outcome.outputs.messages = gather_messages();
    Findings::Noted noted;
    for (Worker& worker : workers_)
      std::ranges::move(worker.findings.noted, std::back_inserter(noted));
    outcome.findings = one_for_each_place(*run_.code.module, std::move(noted));
    outcome.outputs.killed.assign(run_.killed.begin(), run_.killed.end());
    uint64_t first_use = UINT64_MAX;
    for (const Worker& worker : workers_) {
      outcome.lane_instructions += worker.lane_instructions;
      if (worker.undefined_use && worker.undefined_use->unit < first_use) {
        first_use = worker.undefined_use->unit;
        outcome.undefined_use = worker.undefined_use->fault;
      }
    }
    for (const SegmentId block : run_.code.blocks) {
      outcome.coverage.labels.push_back(run_.code.segments[block].label);
      outcome.coverage.ran.push_back(std::ranges::any_of(
          workers_, [block](const Worker& worker) { return worker.ran[block] != 0; }));
    }
    return outcome;
  }

  Run run_;
  uint32_t threads_;
  std::deque<Worker> workers_;
  std::atomic<uint64_t> next_unit_ = 0;
  std::atomic<uint64_t> units_done_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<uint32_t> endless_loop_ = InstructionId().index;
  uint64_t reported_work_ = 0;
};

}  // namespace

struct Program::Decodings {
  std::string entry;
  std::map<uint32_t, uint64_t> spec_constants;
  Code usual;
  std::mutex mutex;
  std::map<uint32_t, Code> by_subgroup_size;
};

Program::Program(const spirv::Module& module, std::string_view entry,
                 const std::map<uint32_t, uint64_t>& spec_constants)
    : decodings_(new Decodings{std::string(entry), spec_constants,
                               decode(module, entry, spec_constants, kDefaultSubgroupSize)}) {}

const Code& Program::code_for(uint32_t subgroup_size) const {
  auto& [entry, spec_constants, usual, mutex, others] = *decodings_;
  if (usual.matrix_lanes == 0 || subgroup_size == 0 || subgroup_size == usual.matrix_lanes)
    return usual;
  const std::scoped_lock lock(mutex);
  if (!others.contains(subgroup_size)) {
    others.emplace(subgroup_size, decode(*usual.module, entry, spec_constants, subgroup_size));
  }
  return others.at(subgroup_size);
}

Outcome Program::run(const run::Job& job, const Options& options) const {
  const Code& code = code_for(job.subgroup_size);
  const uint32_t wanted = options.threads != 0 ? options.threads : core_count();
  InstructionId suspect_loop;
  {
    Dispatch shared(code, job, options, std::min(wanted, kMaxThreads));
    if (auto outcome = shared.run()) return std::move(*outcome);
    suspect_loop = shared.endless_loop();
  }
  return Dispatch(code, job, options, 1, suspect_loop).run().value();
}

Outcome simulate(const spirv::Module& module, const run::Job& job, const Options& options) {
  return Program(module, job.entry, job.spec_constants).run(job, options);
}

}  // namespace gpuc::sim
