// Where lanes part and meet: the rules of SPV_KHR_maximal_reconvergence, on a stack of `Frame`s.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <variant>

#include "backend/device/sim/execute/stages.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"
#include "backend/device/sim/watch/watcher.h"

namespace gpuc::sim {

constexpr uint64_t kStepsPerPause = 4096;
constexpr uint32_t kIdleReadsToYield = 32;

/// Runs one segment, and sends its lanes on.
class Control {
 public:
  Control(Subgroup& subgroup, SegmentId id)
      : subgroup_(subgroup),
        frames_(subgroup.frames),
        id_(id),
        segment_(subgroup.code.segments[id]) {}

  /// The active lanes run it. The result is the segment to which those that are then active go
  /// straight on, with no frame. It is none if the top frame is to run next.
  [[gnu::always_inline]] SegmentId run() {
    account();
    if (Watcher* watcher = subgroup_.worker.run.options.watcher) {
      watcher->run_steps(subgroup_, id_);
    } else {
      for (const Step& step : segment_.steps) run_often(step);
    }
    if (subgroup_.worker.traced != nullptr) trace_end_of_segment(subgroup_);
    subgroup_.instruction = segment_.last;
    if (segment_.continuing) {
      begin_iteration();
    } else if (segment_.merge) {
      open(LaneState::WaitingAtMerge, segment_.merge);
    }
    if (const auto* jump = std::get_if<Jump>(&segment_.exit))
      return cross(jump->edge, subgroup_.active);
    if (const auto* branch = std::get_if<Branch>(&segment_.exit)) return decide(*branch);
    leave_by_any_exit();
    return {};
  }

 private:
  /// The commonest steps and exits are inlined into the loop that runs them.
  [[gnu::always_inline]] void run_often(const Step& step) {
    subgroup_.instruction = step.instruction;
    if (const auto* compute = std::get_if<Compute>(&step.action)) {
      execute(subgroup_, *compute);
    } else if (const auto* index = std::get_if<Index>(&step.action)) {
      execute(subgroup_, *index);
    } else if (const auto* load = std::get_if<LoadValue>(&step.action)) {
      execute(subgroup_, *load);
    } else if (const auto* copy = std::get_if<Copy>(&step.action)) {
      execute(subgroup_, *copy);
    } else {
      run_step(subgroup_, step);
    }
  }

  [[gnu::noinline]] void leave_by_any_exit() {
    std::visit([this](const auto& exit) { leave(exit); }, segment_.exit);
  }

  [[gnu::always_inline]] void account() {
    Worker& worker = subgroup_.worker;
    worker.ran[id_] = 1;
    worker.lane_instructions +=
        uint64_t{segment_.instruction_count} * count_lanes(subgroup_.active);
    if (worker.is_tracing && id_ != kPrologue) trace_segment(subgroup_, &segment_);
    subgroup_.steps_ += segment_.instruction_count;
    if (subgroup_.steps_ > worker.run.job.max_steps) stop_at_step_limit();
  }

  /// The loop that has gone round most is the likeliest to be endless.
  [[noreturn]] void stop_at_step_limit() {
    const auto loop = std::ranges::max_element(frames_, {}, &Frame::iterations);
    const std::string rest = fmt::format("is still running after {} steps (see --max-steps)",
                                         subgroup_.worker.run.job.max_steps);
    if (loop != frames_.end() && loop->loop)
      subgroup_.stop_in_loop(loop - frames_.begin(), "this loop " + rest);
    subgroup_.instruction = segment_.last;
    subgroup_.fault(FaultCode::step_limit, first_lane(subgroup_.active), "the shader " + rest);
  }

  /// The innermost frame of the present function at which lanes gather for this segment.
  [[gnu::always_inline]] Frame* open_frame(SegmentId segment) {
    for (Frame& frame : frames_ | std::views::reverse) {
      if (frame.state == LaneState::WaitingAfterCall) break;
      if (frame.is_open && frame.segment == segment) return &frame;
    }
    return nullptr;
  }

  /// The frame is made in its place, as copying a fresh one would stall the processor.
  [[gnu::always_inline]] Frame& add_frame(LaneState state, SegmentId segment) {
    Frame& frame = frames_.emplace_back();
    frame.state = state;
    frame.segment = segment;
    return frame;
  }
  [[gnu::always_inline]] void open(LaneState state, SegmentId segment) {
    add_frame(state, segment).is_open = true;
  }

  [[gnu::always_inline]] void begin_iteration() {
    Frame* merge = open_frame(segment_.merge);
    if (merge == nullptr) {
      open(LaneState::WaitingAtMerge, segment_.merge);
      merge = &frames_.back();
      merge->loop = segment_.merge_instruction;
      merge->began = subgroup_.steps_;
    }
    ++merge->iterations;
    if (subgroup_.code.segments[segment_.continuing].label != segment_.label) {
      open(LaneState::WaitingAtContinue, segment_.continuing);
    }
  }

  void push(SegmentId segment, LaneMask lanes) {
    add_frame(LaneState::Pending, segment).lanes = lanes;
  }

  /// The lanes take an edge. The result is its target, or none if they wait there.
  [[gnu::always_inline]] SegmentId cross(const Edge& edge, LaneMask lanes) {
    if (!edge.phis.to.empty()) {
      subgroup_.activate(lanes);
      execute(subgroup_, edge.save);
      execute(subgroup_, edge.phis);
    }
    const bool may_wait = subgroup_.code.segments[edge.target].is_meeting_place;
    Frame* frame = may_wait ? open_frame(edge.target) : nullptr;
    if (frame == nullptr) return edge.target;
    frame->lanes |= lanes;
    return {};
  }

  [[gnu::always_inline]] void follow(const Edge& edge, LaneMask lanes) {
    if (const SegmentId target = cross(edge, lanes)) push(target, lanes);
  }

  [[gnu::always_inline]] SegmentId decide(const Branch& exit) {
    subgroup_.use(exit.condition, "decides a branch");
    const LaneMask taken = subgroup_.where(exit.condition);
    if (taken == 0 || taken == subgroup_.active)
      return cross(taken == 0 ? exit.if_false : exit.if_true, subgroup_.active);
    follow(exit.if_false, subgroup_.active & ~taken);
    const SegmentId next = cross(exit.if_true, taken);
    if (next) subgroup_.activate(taken);
    return next;
  }

  // `run` takes these two itself.
  void leave(const Jump& /*exit*/) {}
  void leave(const Branch& /*exit*/) {}

  void leave(const Switch& exit) {
    const std::array<Reg, 2> selector = {exit.selector, exit.selector_high};
    for (const Reg reg : selector) subgroup_.use(reg, "decides a branch");
    const bool splits = subgroup_.worker.run.options.split_switches;
    struct Tangle {
      uint32_t edge;
      uint64_t value;
      LaneMask lanes;
    };
    std::vector<Tangle> tangles;
    for (const uint32_t lane : EachLane{subgroup_.active}) {
      const uint64_t value = subgroup_.bits(selector, lane);
      const auto found = std::ranges::lower_bound(exit.cases, value, {}, &Switch::Case::value);
      const bool has_case = found != exit.cases.end() && found->value == value;
      const uint32_t edge = has_case ? found->edge : exit.default_edge;
      const auto same = std::ranges::find_if(tangles, [&](const Tangle& tangle) {
        return splits ? tangle.value == value : tangle.edge == edge;
      });
      (same != tangles.end() ? *same : tangles.emplace_back(Tangle{edge, value, 0})).lanes |=
          lane_bit(lane);
    }
    // The first case ends up on top, so it runs before any that it can fall into.
    std::ranges::stable_sort(tangles, {}, &Tangle::edge);
    for (const Tangle& tangle : tangles | std::views::reverse) {
      const size_t before = frames_.size();
      follow(exit.edges[tangle.edge], tangle.lanes);
      if (frames_.size() > before) frames_.back().is_open = !splits;
    }
  }

  void leave(const Call& exit) {
    frames_.push_back({LaneState::WaitingAfterCall, exit.next});
    push(exit.callee, subgroup_.active);
  }

  void leave(Return) {
    for (Frame& frame : frames_ | std::views::reverse) {
      if (frame.state != LaneState::WaitingAfterCall) continue;
      frame.lanes |= subgroup_.active;
      return;
    }
    subgroup_.returned |= subgroup_.active;
    end_if_only_helpers();
  }

  void leave(Kill) {
    subgroup_.killed |= subgroup_.active;
    end_if_only_helpers();
  }

  void leave(const Demote& exit) {
    subgroup_.helpers |= subgroup_.active;
    mark_helpers(subgroup_);
    push(exit.next, subgroup_.active);
    end_if_only_helpers();
  }

  /// Helpers have no one left to help, and may be in a loop that only a kill would end.
  void end_if_only_helpers() {
    const LaneMask running = subgroup_.present & ~subgroup_.returned & ~subgroup_.killed;
    if ((running & ~subgroup_.helpers) != 0) return;
    subgroup_.returned |= running;
    frames_.clear();
  }

  void leave(const Barrier& exit) {
    if (subgroup_.active != subgroup_.present) {
      const uint32_t absent = first_lane(subgroup_.present & ~subgroup_.active);
      throw Stop{divergent_barrier(subgroup_, subgroup_, absent)};
    }
    push(exit.next, subgroup_.active);
  }

  void leave(Unreachable) {
    if (subgroup_.real_lanes() == 0) return leave(Kill{});
    subgroup_.fault(FaultCode::unreachable, first_lane(subgroup_.real_lanes()),
                    "it reached code that the module declares unreachable");
  }

  Subgroup& subgroup_;
  std::vector<Frame>& frames_;
  SegmentId id_;
  const Segment& segment_;
};

void Subgroup::start() {
  returned = 0;
  killed = 0;
  panicked = 0;
  steps_ = 0;
  next_pause_ = kStepsPerPause;
  idle_reads = 0;
  std::ranges::fill(output_writers, InstructionId());
  frames.assign(1, {.state = LaneState::Pending, .segment = kPrologue, .lanes = present});
}

void Subgroup::stop_in_loop(size_t frame, std::string message) {
  instruction = frames[frame].loop;
  Fault fault = fault_here(FaultCode::step_limit, first_lane(active), std::move(message));
  fault.calls = calls(frame);
  if (idle_reads >= kIdleReadsToYield) {
    fault.remarks.push_back({{},
                             "it seems to wait for another invocation, but Vulkan lets a later "
                             "workgroup, or another lane of this subgroup, wait until it ends"});
  }
  throw Stop{std::move(fault)};
}

bool Subgroup::pause() {
  next_pause_ = steps_ + kStepsPerPause;
  if (worker.on_pause) worker.on_pause();
  if (const auto loop = worker.loops.find_endless(*this)) {
    stop_in_loop(*loop,
                 fmt::format("this loop is still running after {} turns, with no end in sight "
                             "(see --max-steps)",
                             frames[*loop].iterations));
  }
  return std::exchange(idle_reads, 0) >= kIdleReadsToYield;
}

GPUC_VECTOR_CLONES void Subgroup::resume() {
  is_yielding = false;
  SegmentId next;
  while (next || !frames.empty()) {
    if (!next) {
      const Frame& top = frames.back();
      if (top.lanes != 0) {
        next = top.segment;
        activate(top.lanes);
      }
      frames.pop_back();
      continue;
    }
    const Segment& segment = code.segments[next];
    const bool is_watched = worker.loops.is_watching();
    const LaneMask lanes = is_watched ? active : 0;
    next = Control(*this, next).run();
    const bool is_at_barrier = std::holds_alternative<Barrier>(segment.exit);
    if (!is_at_barrier && !is_watched && steps_ < next_pause_) continue;

    if (next) {
      frames.push_back(
          {.state = LaneState::Pending, .segment = std::exchange(next, {}), .lanes = active});
    }
    if (is_watched) worker.loops.observe(*this, segment, lanes);
    const bool yields = steps_ >= next_pause_ && !frames.empty() && pause();
    is_yielding = yields && !is_at_barrier;
    if (yields || is_at_barrier) return;
  }
  worker.loops.restart();
  activate(0);
  if (worker.is_tracing) trace_segment(*this, nullptr);
}

}  // namespace gpuc::sim
