// Runs both shaders in the simulator on the same made-up inputs. The hard part is not to cry wolf:
// a value counts as different only if it is defined, and if rounding cannot explain the gap.
#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <set>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/read/sites.h"
#include "driver/compare/cells.h"
#include "driver/compare/comparison.h"
#include "driver/compare/generator.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

using Outcomes = Both<sim::Outcome>;

/// If none of this many first runs can be judged, nor could the rest.
constexpr uint32_t kHopelessRuns = 6;
/// How many times the spread under other roundings a gap must be, to be more than rounding.
constexpr double kSpreadFactor = 4;
constexpr size_t kChanceOneIn = 4;
constexpr uint64_t kStepsFactor = 16;

/// Another way to round a whole run. Exact results stay as they are, so `round(2.5)` or `<`
/// against `<=` still show, and all others move as they might on another device.
struct Disturbance {
  int rounding;
  uint32_t jitter;
};
constexpr Disturbance kDisturbances[] = {{FE_UPWARD, 0},    {FE_DOWNWARD, 0},  {FE_TOWARDZERO, 0},
                                         {FE_TONEAREST, 1}, {FE_TONEAREST, 2}, {FE_UPWARD, 3},
                                         {FE_DOWNWARD, 4}};

class RoundingMode {
 public:
  explicit RoundingMode(int mode) { std::fesetround(mode); }
  RoundingMode(const RoundingMode&) = delete;
  ~RoundingMode() { std::fesetround(FE_TONEAREST); }
};

double distance(run::Scalar scalar, uint64_t a, uint64_t b) {
  if (a == b) return 0;
  if (scalar.number != run::Number::Float) return HUGE_VAL;
  const double x = run::float_value(scalar, a);
  const double y = run::float_value(scalar, b);
  if (std::isnan(x) && std::isnan(y)) return 0;
  return std::isfinite(x) && std::isfinite(y) ? std::abs(x - y) : HUGE_VAL;
}

struct Gap {
  double size;
  /// What the tolerance is a share of.
  double scale = 1;
};

Gap gap_of(const Cell& cell, const Outcomes& outcomes) {
  const uint64_t a = value_of(cell, outcomes[0]);
  const uint64_t b = value_of(cell, outcomes[1]);
  const double size = distance(cell.scalar, a, b);
  if (size == 0 || size == HUGE_VAL) return {size};
  return {size, std::max({std::abs(run::float_value(cell.scalar, a)),
                          std::abs(run::float_value(cell.scalar, b)), kSmallestScale})};
}

/// The first of those that could least be taken for rounding.
const Cell& plainest(const std::vector<Cell>& cells, const Outcomes& outcomes) {
  constexpr double kPlainShare = 0.1;
  return *std::ranges::max_element(cells, {}, [&](const Cell& cell) {
    const auto [size, scale] = gap_of(cell, outcomes);
    return std::min(size / scale, kPlainShare);
  });
}

bool has_outputs(const run::Interface& entry) {
  return std::ranges::any_of(entry.resources, &run::Resource::writable) ||
         std::ranges::any_of(entry.outputs, &run::Varying::used);
}

class Trials {
 public:
  Trials(const Both<Side>& sides, const run::GivenInputs& given, const BehaviourOptions& options)
      : sides_(sides), options_(options), generator_(sides, given) {
    if (is_gpu(0) != is_gpu(1)) port_ = is_gpu(0) ? 0 : 1;
  }

  Behaviour run_all() {
    result_.undecided = obstacle();
    if (result_.undecided.empty()) measure_steps();
    while (result_.undecided.empty() && !result_.difference && result_.runs < options_.runs &&
           (result_.judged != 0 || result_.runs < kHopelessRuns)) {
      if (options_.progress) options_.progress(result_.runs, options_.runs);
      run_once(options_.seed + result_.runs++);
    }
    for (size_t side = 0; side < 2; ++side) {
      result_.coverage[side] = {static_cast<uint32_t>(std::ranges::count(covered_[side], true)),
                                static_cast<uint32_t>(covered_[side].size())};
    }
    if (result_.difference) add_conditions(result_.difference->job, result_.difference->conditions);
    result_.subgroup_sizes.assign(subgroup_sizes_.begin(), subgroup_sizes_.end());
    if (!result_.difference && result_.undecided.empty()) result_.undecided = shortfall();
    return std::move(result_);
  }

 private:
  bool is_gpu(size_t side) const {
    return sides_[side].loaded->shader.language == run::Language::Gpu;
  }

  void add_conditions(const run::Job& job, std::vector<std::string>& conditions) const {
    for (const run::SpecConstant& constant : merge_interfaces(sides_).spec_constants) {
      const uint64_t bits = job.spec_constants.at(constant.id);
      if (bits == constant.default_bits) continue;
      const std::string name = constant.name.empty() ? "" : fmt::format(" (`{}`)", constant.name);
      conditions.push_back(fmt::format("specialisation constant {}{} is {}", constant.id, name,
                                       run::value_text(constant.scalar, bits)));
    }
    const auto add = [&](spv::BuiltIn built_in, auto value, auto usual) {
      const auto reads = [&](const Side& side) {
        return std::ranges::any_of(side.entry.built_in_inputs,
                                   [&](const run::BuiltInVarying& input) {
                                     return input.built_in == built_in && input.used;
                                   });
      };
      if (value != usual && std::ranges::any_of(sides_, reads))
        conditions.push_back(fmt::format("`{}` is {}", run::name_of(built_in), value));
    };
    add(spv::BuiltInInstanceIndex, job.instance, 0U);
    add(spv::BuiltInViewIndex, job.view, 0U);
    add(spv::BuiltInFrontFacing, job.front_facing, true);
  }

  /// Why the two cannot run at all.
  std::string obstacle() const {
    for (const run::Resource& a : sides_[0].entry.resources) {
      const run::Resource* b = sides_[1].entry.resource(a.set, a.binding);
      if (!b || !a.used || !b->used || !a.has_image() || !b->has_image()) continue;
      const auto shape = [](const run::ImageType& i) {
        return std::tuple(i.dim, i.arrayed, i.multisampled, i.texel, i.storage);
      };
      if (shape(a.image) != shape(b->image))
        return fmt::format("no image at binding {}:{} suits both", a.set, a.binding);
    }
    const run::Specialization constants = generator_.generate(0, Temper::Zero).spec_constants;
    for (const Side& side : sides_) {
      try {
        const sim::Program program(side.loaded->module, side.entry.name, constants);
      } catch (const Failure& lack) {
        return fmt::format("{}: {}", side.loaded->shader.path, lack.what());
      }
    }
    return "";
  }

  std::string shortfall() const {
    if (result_.judged < (result_.runs + 3) / 4) {
      return fmt::format("only {} of {} runs were free of faults", result_.judged, result_.runs);
    }
    if (has_outputs(sides_[0].entry) && result_.values_compared == 0)
      return "no run wrote a value that could be compared";
    if (result_.values_compared < result_.values_undefined + result_.values_unstable) {
      return "most values were undefined, or decided by rounding";
    }
    return "";
  }

  Outcomes simulate(const run::Job& job, bool record_writers) {
    if (programs_.empty() || specialization_ != job.spec_constants) {
      programs_.clear();
      for (const Side& side : sides_)
        programs_.emplace_back(side.loaded->module, side.entry.name, job.spec_constants);
      specialization_ = job.spec_constants;
    }
    // One thread, as the rounding mode is this thread's.
    const sim::Options options{.split_switches = false,
                               .stop_at_undefined = false,
                               .stop_at_panic = port_.has_value(),
                               .record_writers = record_writers,
                               .threads = 1};
    Outcomes outcomes = {programs_[0].run(job, options)};
    // Nothing that B does could then be judged, and it may take as long.
    const bool endless = outcomes[0].fault && outcomes[0].fault->code == Code::step_limit;
    if (!endless) outcomes[1] = programs_[1].run(job, options);
    for (sim::Outcome& outcome : outcomes) {
      if (!outcome.fault && !outcome.panics.empty()) outcome.fault = outcome.panics.front();
    }
    return outcomes;
  }

  /// Wild inputs can make any loop all but endless, so they get a few times what mild ones take.
  void measure_steps() {
    const run::Job job = generator_.generate(0, Temper::Positive);
    const Outcomes outcomes = simulate(job, false);
    const uint64_t work = std::max(outcomes[0].lane_instructions, outcomes[1].lane_instructions);
    const auto [x, y, z] = generator_.grid_of(job);
    generator_.allow_steps(kStepsFactor * work / std::max<uint64_t>(uint64_t{x} * y * z, 1));
  }

  void run_once(uint64_t seed) {
    Both<std::string> faults;
    bool judged = false;
    for (auto step = static_cast<int>(seed % 3 == 0 ? Temper::Wild : Temper::WildData);
         step <= static_cast<int>(Temper::Zero); ++step) {
      const Attempt attempt{seed, static_cast<Temper>(step),
                            generator_.generate(seed, static_cast<Temper>(step))};
      const Outcomes outcomes = simulate(attempt.job, true);
      const uint64_t compared_before = result_.values_compared;
      if (judge(attempt, outcomes)) {
        judged = true;
        add_coverage(attempt.job, outcomes);
        // A count of 0 makes many a shader write nothing, which is no test of it.
        if (result_.difference || result_.values_compared != compared_before ||
            !has_outputs(sides_[0].entry))
          break;
      }
      for (size_t side = 0; side < 2; ++side) {
        const auto& fault =
            outcomes[side].fault ? outcomes[side].fault : outcomes[side].undefined_use;
        if (fault) faults[side] = sim::describe(sides_[side].loaded->module, *fault);
      }
    }
    if (judged) ++result_.judged;
    for (size_t side = 0; side < 2 && !judged; ++side) {
      if (!faults[side].empty()) result_.faults[side] = faults[side];
    }
  }

  void add_coverage(const run::Job& job, const Outcomes& outcomes) {
    subgroup_sizes_.insert(job.subgroup_size);
    for (size_t side = 0; side < 2; ++side) {
      const std::vector<bool>& ran = outcomes[side].coverage.ran;
      covered_[side].resize(ran.size());
      for (size_t block = 0; block < ran.size(); ++block) {
        if (ran[block]) covered_[side][block] = true;
      }
    }
  }

  struct Attempt {
    uint64_t seed;
    Temper temper;
    run::Job job;
  };

  bool is_remainder(size_t side, spirv::InstructionId id) const {
    const spv::Op op = id ? sides_[side].loaded->module.instructions[id.index].opcode : spv::OpNop;
    return op == spv::OpSMod || op == spv::OpSRem;
  }

  /// A port need not keep what its original leaves undefined, but must not add to it. A remainder
  /// of negative numbers is undefined too, yet GLSL's `%` and Rust's really do part there.
  bool excuses(size_t side, spirv::InstructionId undefined_by) const {
    return undefined_by && port_ != side && !is_remainder(side, undefined_by);
  }

  bool is_undefined(const Cell& cell, const Outcomes& outcomes) const {
    for (size_t side = 0; side < 2; ++side) {
      const sim::Writer writer = writer_of(cell, outcomes[side]);
      if (excuses(side, writer.undefined_by)) return true;
      if (port_ == side) continue;
      if (!writer.instruction &&
          (cell.kind == Cell::Kind::Location || cell.kind == Cell::Kind::BuiltIn))
        return true;
      // Vulkan does not promise infinities or NaN.
      if (cell.scalar.number == run::Number::Float &&
          (port_ || !is_finite(cell, outcomes[1 - side])) && !is_finite(cell, outcomes[side]))
        return true;
    }
    return false;
  }

  static bool is_finite(const Cell& cell, const sim::Outcome& outcome) {
    return std::isfinite(run::float_value(cell.scalar, value_of(cell, outcome)));
  }

  /// How far the two values are apart, beyond the tolerance.
  double excess(const Cell& cell, const Outcomes& outcomes) const {
    const auto [size, scale] = gap_of(cell, outcomes);
    return size - options_.tolerance * scale;
  }

  /// Keeps the cells whose gap is far more than either value moves when the run is disturbed.
  void drop_unstable(std::vector<Cell>& cells, const Attempt& attempt, const Outcomes& outcomes) {
    std::vector<double> spreads(cells.size());
    for (const auto [rounding, jitter] : kDisturbances) {
      const run::Job job =
          jitter == 0 ? attempt.job : generator_.generate(attempt.seed, attempt.temper, jitter);
      const RoundingMode mode(rounding);
      const Outcomes disturbed = simulate(job, false);
      if (disturbed[0].fault || disturbed[1].fault) continue;
      for (size_t at = 0; at < cells.size(); ++at) {
        const auto moved = [&](size_t side) {
          return distance(cells[at].scalar, value_of(cells[at], outcomes[side]),
                          value_of(cells[at], disturbed[side]));
        };
        spreads[at] = std::max(spreads[at], moved(0) + moved(1));
      }
    }
    std::vector<Cell> stable;
    for (size_t at = 0; at < cells.size(); ++at) {
      if (excess(cells[at], outcomes) > kSpreadFactor * spreads[at]) stable.push_back(cells[at]);
    }
    // Of many chaotic values, such as a hash of floats gives, a few stay put by chance.
    if (stable.size() * kChanceOneIn <= cells.size()) {
      const double widest = std::ranges::max(spreads);
      std::erase_if(stable, [&](const Cell& cell) {
        return excess(cell, outcomes) <= kSpreadFactor * widest;
      });
    }
    cells = std::move(stable);
  }

  /// Says whether the attempt settled the run.
  bool judge(const Attempt& attempt, const Outcomes& outcomes) {
    if (outcomes[0].fault || outcomes[1].fault) return judge_fault(attempt, outcomes);
    auto [compared, cells] = compare_cells(sides_, outcomes);
    std::erase_if(cells, [&](const Cell& cell) { return excess(cell, outcomes) <= 0; });
    const size_t undefined =
        std::erase_if(cells, [&](const Cell& cell) { return is_undefined(cell, outcomes); });
    const size_t suspects = cells.size();
    if (suspects != 0 && (steered_by_undefined(0, outcomes) || steered_by_undefined(1, outcomes)))
      return false;
    if (suspects != 0 && options_.tolerance != 0) drop_unstable(cells, attempt, outcomes);
    const size_t unstable = suspects - cells.size();
    result_.values_undefined += undefined;
    result_.values_unstable += unstable;
    result_.values_compared += compared - std::min(compared, undefined + unstable);
    if (cells.empty()) return true;
    const Cell& cell = plainest(cells, outcomes);
    result_.difference = describe(cell, attempt, outcomes);
    if (needs_mip_levels(cell, attempt.job)) {
      result_.difference->conditions.emplace_back(
          "the textures have mip levels, without which this value matches");
    }
    return true;
  }

  bool needs_mip_levels(const Cell& cell, run::Job job) {
    bool had_levels = false;
    for (auto& [slot, image] : job.images) {
      had_levels |= image.levels.size() > 1;
      image.levels.resize(1);
    }
    if (!had_levels) return false;
    const Outcomes outcomes = simulate(job, false);
    return !outcomes[0].fault && !outcomes[1].fault && excess(cell, outcomes) <= 0;
  }

  /// Then any value may be wrong without being marked so.
  bool steered_by_undefined(size_t side, const Outcomes& outcomes) const {
    const auto& use = outcomes[side].undefined_use;
    return use && excuses(side, use->instruction);
  }

  /// How many invocations panicked, if the run came to its end with no other fault.
  static std::optional<uint64_t> count_panics(const sim::Outcome& outcome) {
    if (outcome.undefined_use || (outcome.fault && outcome.fault->panics == 0)) return std::nullopt;
    uint64_t count = 0;
    for (const sim::Fault& panic : outcome.panics) count += panic.panics;
    return count;
  }

  /// Made-up inputs may break a rule that only the host knows, so a fault settles nothing, unless a
  /// `.gpu` shader has it where the other shader has none.
  bool judge_fault(const Attempt& attempt, const Outcomes& outcomes) {
    const Both<std::optional<uint64_t>> panics = {count_panics(outcomes[0]),
                                                  count_panics(outcomes[1])};
    for (const size_t side : {0, 1}) {
      const std::optional<sim::Fault>& fault = outcomes[side].fault;
      const std::optional<uint64_t> other = panics[1 - side];
      if (!is_gpu(side) || !fault || fault->code == Code::step_limit || !other) continue;
      if (*other != 0 && panics[side] <= other) continue;
      Difference difference{attempt.seed, attempt.job,
                            *other == 0 ? "whether the run faults" : "how many invocations panic",
                            sim::describe(fault->invocation)};
      difference.values[side] =
          *other == 0 ? fault->message : fmt::to_string(panics[side].value_or(0));
      difference.values[1 - side] = *other == 0 ? "no fault" : fmt::to_string(*other);
      difference.places[side] = run::place_of(*sides_[side].loaded, fault->instruction);
      result_.difference = std::move(difference);
      return true;
    }
    return false;
  }

  /// The simulator does not say which kill took a pixel, so this is the first that ran.
  spirv::InstructionId kill_that_ran(size_t side, const sim::Coverage& coverage) const {
    bool ran = false;
    for (const spirv::Instruction& instruction : sides_[side].loaded->module.instructions) {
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

  Difference describe(const Cell& cell, const Attempt& attempt, const Outcomes& outcomes) const {
    Difference difference{attempt.seed, attempt.job, cell.name};
    const run::Stage stage = sides_[0].entry.stage;
    sim::Invocation invocation{stage == run::Stage::Compute  ? spv::ExecutionModelGLCompute
                               : stage == run::Stage::Vertex ? spv::ExecutionModelVertex
                                                             : spv::ExecutionModelFragment};
    for (const size_t side : {1, 0}) {
      const run::Loaded& loaded = *sides_[side].loaded;
      const uint64_t value = value_of(cell, outcomes[side]);
      sim::Writer writer = writer_of(cell, outcomes[side]);
      difference.values[side] = run::value_text(cell.scalar, value);
      if (cell.kind == Cell::Kind::Killed) {
        difference.values[side] = value != 0 ? "killed" : "kept";
        const auto pixel = static_cast<uint32_t>(cell.word);
        if (value != 0)
          writer = {kill_that_ran(side, outcomes[side].coverage),
                    {pixel % attempt.job.width, pixel / attempt.job.width}};
      } else if (!writer.instruction) {
        difference.values[side] += " (never written)";
      }
      if (writer.instruction) {
        difference.places[side] = run::place_of(loaded, writer.instruction);
        invocation.id = writer.invocation;
      }
      const auto& use = outcomes[side].undefined_use;
      const spirv::InstructionId cause =
          writer.undefined_by || !use ? writer.undefined_by : use->instruction;
      if (!cause) continue;
      const std::string where = run::name_of(run::place_of(loaded, cause));
      difference.hint =
          is_remainder(side, cause)
              ? fmt::format(
                    "`%` has a negative operand at {}, which Vulkan leaves undefined; Rust's takes "
                    "the dividend's sign",
                    where)
              : fmt::format("a value that SPIR-V leaves undefined is made at {}", where);
    }
    difference.invocation = sim::describe(invocation);
    return difference;
  }

  const Both<Side>& sides_;
  const BehaviourOptions& options_;
  Generator generator_;
  /// The side that is `.gpu`, if the other is not.
  std::optional<size_t> port_;
  run::Specialization specialization_;
  std::vector<sim::Program> programs_;
  Both<std::vector<bool>> covered_;
  std::set<uint32_t> subgroup_sizes_;
  Behaviour result_;
};

}  // namespace

Behaviour compare_behaviour(const Both<Side>& sides, const run::GivenInputs& given,
                            const BehaviourOptions& options) {
  return Trials(sides, given, options).run_all();
}

}  // namespace gpuc::compare
