// Looks for an input on which the two sides differ, as a fuzzer looks for a crash: it keeps inputs
// that do something new, and changes them. Its budget is counted in work and not in time, and it
// uses one thread, so a seed gives the same report everywhere.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "driver/compare/inputs/mutator.h"
#include "driver/compare/search/behaviour.h"
#include "driver/compare/search/corpus.h"
#include "driver/compare/search/evidence.h"
#include "driver/compare/search/shrink.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

constexpr uint64_t kBudget = 2'400'000'000;
constexpr uint64_t kShrinkingBudget = 600'000'000;
constexpr uint64_t kProbingBudget = 400'000'000;
constexpr uint64_t kFinishingBudget = 600'000'000;
constexpr uint32_t kMostProbes = 24;
constexpr uint32_t kFewestProbes = 3;
constexpr uint32_t kFreshRuns = 24;
constexpr uint32_t kMostRuns = 20'000;
/// With inputs that the user gave, the budget grows to hold this many runs.
constexpr uint32_t kRunsOnGivenInputs = 48;
constexpr uint32_t kFewestTellingRuns = 8;
constexpr uint64_t kWorkForFeature = 40;

/// An input to try, and where it came from.
struct Candidate {
  Input input;
  std::shared_ptr<const Kept> parent = nullptr;
  /// The one gene in which it differs from its parent, if there is one.
  GeneId changed = {};
  /// The comparison that it is aimed at, and how many guesses at that came before.
  std::optional<uint64_t> site = {};
  uint32_t guesses = 0;
  /// How many tries to end a race have led to it.
  uint32_t repairs = 0;
  /// It was cut short before, and now gets far more work.
  bool is_resumed = false;
};

/// Why the two cannot run at all, if their declarations say so.
std::string obstacle(const Pair& pair) {
  for (const run::Resource& a : pair.sides[0].entry.resources) {
    const run::Resource* b = pair.sides[1].entry.resource(a.set, a.binding);
    if (!b || !a.used || !b->used || !a.has_image() || !b->has_image()) continue;
    const auto shape = [](const run::ImageType& i) {
      return std::tuple(i.dim, i.arrayed, i.multisampled, i.texel, i.storage);
    };
    if (shape(a.image) != shape(b->image))
      return fmt::format("no image at binding {}:{} suits both", a.set, a.binding);
  }
  return "";
}

bool was_cut_short(const Trial& trial, size_t side) {
  const auto& fault = trial.runs[side].outcome.fault;
  return fault && fault->code == Code::step_limit;
}

uint32_t probes_for(const Trial& trial) {
  constexpr uint64_t kCostOfNoise = 3;
  return std::clamp<uint64_t>(kProbingBudget / (kCostOfNoise * trial.work + 1), kFewestProbes,
                              kMostProbes);
}

class Search {
 public:
  Search(const Setup& setup, const SearchOptions& options)
      : setup_(setup),
        space_(setup.space),
        options_(options),
        random_(options.seed),
        runner_(setup),
        judge_(setup, runner_),
        mutator_(setup.pair, setup.facts, setup.space, random_),
        corpus_(setup),
        evidence_(setup) {}

  Behaviour run() {
    Input first = options_.replay.value_or(space_.plain());
    if (!options_.replay) first[space_.seed] = options_.seed % 1000;
    try {
      attempt({std::move(first)});
    } catch (const Failure& lack) {
      return {.seed = options_.seed, .undecided = lack.what(), .needs = sizes_behind(lack.what())};
    }
    while (!difference_ && !is_over()) {
      if (options_.progress) options_.progress(evidence_.runs(), expected_runs());
      attempt_made_up(next());
    }
    if (!options_.replay && !options_.runs) finish_long_runs();
    return conclude();
  }

 private:
  /// Of the integer parameters that are at most `limit`, or 0.
  uint64_t greatest_parameter(const Input& input, uint64_t limit = UINT64_MAX) const {
    uint64_t greatest = 0;
    for (const GeneId id : space_.genes.ids()) {
      if (space_.genes[id].is_integer_parameter() && input[id] <= limit)
        greatest = std::max(greatest, input[id]);
    }
    return greatest;
  }

  void attempt_made_up(const Candidate& candidate) {
    try {
      attempt(candidate);
    } catch (const Failure&) {
      evidence_.add_refusal();  // A made-up size is past one of the simulator's limits.
    }
  }

  /// Some differences, such as another cap on a count, show only after thousands of turns. So the
  /// runs that were cut short get a budget of their own, those with the greatest counts first.
  /// Huge counts take every other turn, as they end only where the shader caps them.
  void finish_long_runs() {
    constexpr uint64_t kGreatestLikely = 8192;
    std::array<std::multimap<uint64_t, Input, std::greater<>>, 2> waiting;
    for (Input& input : std::exchange(cut_short_, {})) {
      const uint64_t count = greatest_parameter(input);
      for (const GeneId axis : space_.groups) {
        if (axis) input[axis] = 1;
      }
      waiting[count > kGreatestLikely ? 1 : 0].emplace(count, std::move(input));
    }
    const uint64_t end = runner_.spent + kFinishingBudget;
    constexpr size_t kMostTurns = 8;
    for (size_t turn = 0; turn < kMostTurns && !difference_ && runner_.spent < end; ++turn) {
      auto& line = waiting[turn % 2];
      if (line.empty()) continue;
      attempt_made_up(
          {.input = std::move(line.extract(line.begin()).mapped()), .is_resumed = true});
    }
  }

  /// The defaults of a kernel's constants need not make sense together, as its host sets them all.
  std::vector<std::string> sizes_behind(std::string_view lack) const {
    std::vector<std::string> needs;
    for (const run::SpecConstant& constant : setup_.pair.merged.spec_constants) {
      if (constant.sets_size && lack.find("length") != lack.npos)
        needs.push_back(fmt::format("`{}` (--spec {}=VALUE)", constant.name, constant.id));
    }
    return needs;
  }

  uint64_t budget() const {
    return options_.has_given_inputs
               ? std::max(kBudget, kRunsOnGivenInputs * least_work_.value_or(0))
               : kBudget;
  }

  /// A small shader is done long before the budget is, unless it keeps doing new things.
  uint64_t enough_runs() const {
    if (evidence_.telling_runs() < kFewestTellingRuns || evidence_.has_unreached_store())
      return kMostRuns;
    return std::min<uint64_t>(
        std::max<uint64_t>(300 + 50 * space_.genes.size(), uint64_t{4} * last_novel_run_),
        kMostRuns);
  }

  uint64_t expected_runs() const {
    if (options_.runs) return *options_.runs;
    const double share = static_cast<double>(runner_.spent) / static_cast<double>(budget());
    return std::min(enough_runs(), static_cast<uint64_t>(evidence_.runs() / share) + 1);
  }

  bool is_over() const {
    if (options_.replay) return true;
    if (options_.runs) return evidence_.runs() >= *options_.runs;
    return runner_.spent >= budget() ||
           (evidence_.runs() % 16 == 0 && evidence_.runs() >= enough_runs());
  }

  /// Long runs find what short ones cannot, but get only a part of the budget, as made-up counts
  /// can make any loop all but endless.
  Limits limits_for(const Candidate& candidate) const {
    if (evidence_.runs() == 0)
      return {options_.has_given_inputs || options_.replay ? 2 * kBudget : kBudget / 3,
              kBudget / 3};
    if (candidate.is_resumed) return {kFinishingBudget / 3, kFinishingBudget / 3};
    const uint64_t usual = usual_work(candidate);
    const uint64_t saved = runner_.spent / 3 + kBudget / 200 -
                           std::min(spent_on_long_runs_, runner_.spent / 3 + kBudget / 200);
    return {std::max(usual, saved > 4 * usual ? std::min(saved, kBudget / 40) : 0), port_slack_};
  }

  uint64_t usual_work(const Candidate& candidate) const {
    const uint64_t inherited = candidate.parent && candidate.parent->is_judged
                                   ? std::min(candidate.parent->work, kBudget / 60)
                                   : 0;
    return std::max(
        {kBudget / 1000, inherited,
         least_work_ ? 3 * *least_work_ : std::min(first_work_, kBudget / 50) + kBudget / 200});
  }

  Candidate next() {
    if (!guesses_.empty()) {
      Candidate guess = std::move(guesses_.front());
      guesses_.pop_front();
      return guess;
    }
    // Fresh inputs get more turns where they are often judged.
    if (fresh_runs_ < kFreshRuns ||
        random_.real(0, 1) < 0.04 + 0.3 * telling_fresh_runs_ / fresh_runs_)
      return {mutator_.fresh(fresh_runs_++)};
    Candidate candidate{.parent = corpus_.pick(random_)};
    candidate.input = candidate.parent->input;
    trim_lengths(candidate.input);
    const sim::Compared* target =
        random_.below(5) < 2 ? corpus_.pick_target(*candidate.parent, random_) : nullptr;
    if (!target) {
      candidate.changed = mutator_.mutate(candidate.input);
      return candidate;
    }
    candidate.site = target->site;
    candidate.changed = mutator_.aim(candidate.input, *target, corpus_.target(target->site).levers);
    return candidate;
  }

  /// A buffer may have grown for parameters that have since become small.
  void trim_lengths(Input& input) {
    for (const BlockShape& block : space_.blocks) {
      if (!block.length || mutator_.is_lever(block.length)) continue;
      const uint64_t plain = space_.genes[block.length].plain;
      if (input[block.length] > 8 * plain && random_.one_in(6)) input[block.length] = plain;
    }
  }

  /// One gene has moved the operands of some comparisons. A line through the two points tells where
  /// they would meet.
  void follow_up(const Candidate& candidate, const std::shared_ptr<const Kept>& child) {
    const GeneId id = candidate.changed;
    if (!id || !mutator_.is_lever(id)) return;
    const run::Scalar type = space_.genes[id].type();
    const double before = number_of(type, candidate.parent->input[id]);
    const double after = number_of(type, child->input[id]);
    std::vector<std::pair<uint64_t, double>> meetings;
    for (const sim::Compared& now : child->comparisons) {
      const auto then = std::ranges::lower_bound(candidate.parent->comparisons, now.site, {},
                                                 &sim::Compared::site);
      if (then == candidate.parent->comparisons.end() || then->site != now.site ||
          (then->left == now.left && then->right == now.right))
        continue;
      Target& target = corpus_.target(now.site);
      if (std::ranges::count(target.levers, id) == 0) target.levers.push_back(id);
      constexpr uint32_t kMostGuesses = 3;
      constexpr uint32_t kUnaimedGuesses = 4;
      const bool is_wanted = candidate.site == now.site
                                 ? candidate.guesses < kMostGuesses
                                 : target.attempts < kUnaimedGuesses && !candidate.site;
      if (!is_wanted || !target.is_open(now.scalar) || now.difference == then->difference) continue;
      const double goal = is_float(now.scalar) ? random_.pick({0.0, -0.05, -0.5}) * now.difference
                                               : random_.pick({-1, 0, 0, 1});
      meetings.emplace_back(now.site, after + (goal - now.difference) * (after - before) /
                                                  (now.difference - then->difference));
    }
    if (meetings.empty()) return;
    const auto [site, number] = random_.pick(meetings);
    Candidate guess{child->input, child, id, site, candidate.guesses + 1};
    mutator_.set(guess.input, id, number);
    ++corpus_.target(site).attempts;
    if (guess.input[id] != child->input[id]) guesses_.push_back(std::move(guess));
  }

  /// The integer parameters that the address of an access is computed from.
  const std::vector<GeneId>& strides_of(spirv::InstructionId access) {
    const auto [entry, is_new] = strides_.try_emplace(access);
    if (!is_new) return entry->second;
    const Flow& flow = setup_.facts.flows[setup_.pair.original()];
    const spirv::Instruction& in = flow.module.instructions[access.index];
    std::vector<std::string_view> names;
    flow.slice(
        {in.operand(in.opcode == spv::OpImageWrite ? 1 : 0)}, [&](const spirv::Instruction& each) {
          if (each.opcode != spv::OpAccessChain) return true;
          const auto member = flow.module.constant(each.operand(1));
          if (member)
            names.push_back(
                flow.module.member_name(flow.module.type_of(each.operand(0)).operand(1), *member));
          return true;
        });
    std::vector<GeneId> all;
    for (const GeneId id : space_.genes.ids()) {
      if (!space_.genes[id].is_integer_parameter()) continue;
      all.push_back(id);
      const auto is_named = [&](std::string_view name) {
        return !name.empty() && space_.genes[id].name.ends_with(fmt::format("{}`", name));
      };
      if (std::ranges::any_of(names, is_named)) entry->second.push_back(id);
    }
    if (entry->second.empty()) entry->second = std::move(all);
    return entry->second;
  }

  /// Invocations mostly race on made-up inputs because a stride is shorter than a row.
  void spread_out(const Candidate& candidate, const Trial& trial, const Ruling& ruling,
                  const std::shared_ptr<const Kept>& kept) {
    constexpr uint32_t kMostRepairs = 4;
    constexpr uint64_t kLongestRow = 2048;
    const size_t original = setup_.pair.original();
    const sim::Fault* race =
        ruling.fault && ruling.faulting_side == original ? &*ruling.fault : trial.overlap(original);
    if (!race || race->code != Code::data_race || candidate.repairs == kMostRepairs) return;
    const std::vector<GeneId>& strides = strides_of(race->instruction);
    const bool is_urgent = candidate.repairs != 0 || evidence_.breaks_new_ground(trial);
    if (strides.empty() || !random_.one_in(is_urgent ? 1 + evidence_.runs() / 400 : 6)) return;
    const uint64_t row = std::max<uint64_t>(greatest_parameter(trial.input, kLongestRow), 1);
    Candidate repair{.input = trial.input, .parent = kept, .repairs = candidate.repairs + 1};
    const uint64_t length = row * random_.pick({1, 1, 2, 8}) + random_.below(3);
    mutator_.set(repair.input, random_.pick(strides), static_cast<double>(length));
    for (const GeneId axis : space_.groups) {
      if (axis && random_.one_in(3)) repair.input[axis] = 1;
    }
    guesses_.push_back(std::move(repair));
  }

  bool is_mild(const Input& input) const {
    constexpr uint64_t kGreatestMild = 4096;
    const auto is_wild = [&](const Fill& fill) {
      if (is_float(fill.scalar))
        return input[fill.share] != 0 && !std::isfinite(number_of(fill.scalar, input[fill.spike]));
      return input[fill.style] != 0 ||
             (input[fill.share] != 0 && input[fill.spike] > kGreatestMild);
    };
    return greatest_parameter(input) <= kGreatestMild &&
           std::ranges::none_of(space_.fills, is_wild);
  }

  /// A port that is stopped where its original has ended is either slower or endless.
  Trial run_patiently(const Input& input, Limits limits) {
    Trial trial = runner_.run(input, limits);
    const auto is_stopped = [&] { return was_cut_short(trial, setup_.pair.port); };
    if (!is_stopped() || evidence_.has_endless_port() || !is_mild(input)) return trial;
    if (limits.port_slack < kBudget / 8)
      trial = runner_.run(trial.input, {limits.original, kBudget / 8});
    if (is_stopped()) {
      evidence_.add_endless_port(*trial.runs[setup_.pair.port].outcome.fault);
    } else {
      port_slack_ = std::max(port_slack_, 2 * trial.runs[setup_.pair.port].seen.work);
    }
    return trial;
  }

  /// Some kernels do much work on the least input that takes them to their stores.
  bool deserves_more_work(const Trial& trial) {
    constexpr uint32_t kMostSecondChances = 5;
    if (!was_cut_short(trial, setup_.pair.original()) || second_chances_ == kMostSecondChances ||
        runner_.spent < (1 + second_chances_) * (kBudget / 10) ||
        !evidence_.breaks_new_ground(trial) || !evidence_.has_unreached_store())
      return false;
    // A run that is long because a count is huge would not end in that time either.
    if (greatest_parameter(trial.input) > 256) return false;
    ++second_chances_;
    return true;
  }

  void attempt(const Candidate& candidate) {
    const uint64_t spent_before = runner_.spent;
    const uint64_t usual = usual_work(candidate);
    Limits limits = limits_for(candidate);
    Trial trial = run_patiently(candidate.input, limits);
    if (deserves_more_work(trial)) {
      limits.original = kBudget / 12;
      trial = run_patiently(trial.input, limits);
    }
    const Ruling ruling = judge_.judge(trial, probes_for(trial));
    evidence_.add(trial, ruling);
    if (ruling.kind == Ruling::Kind::Different) return explain(trial, ruling, limits);
    if (was_cut_short(trial, setup_.pair.original())) cut_short_.push_back(trial.input);
    if (evidence_.runs() == 1) {
      first_work_ = trial.work;
    } else if (runner_.spent - spent_before > usual) {
      spent_on_long_runs_ += runner_.spent - spent_before;
    }
    if (ruling.compared != 0) {
      least_work_ = std::min(least_work_.value_or(UINT64_MAX), trial.work);
      if (!candidate.parent) ++telling_fresh_runs_;
    }
    const Corpus::Added added = corpus_.add(trial, ruling);
    runner_.spent += kWorkForFeature * (added.features + space_.genes.size()) + 5000;
    if (added.is_novel) last_novel_run_ = evidence_.runs();
    follow_up(candidate, added.kept);
    spread_out(candidate, trial, ruling, added.kept);
  }

  void explain(const Trial& trial, const Ruling& ruling, Limits limits) {
    if (!options_.explains) {
      difference_.emplace();
      return;
    }
    const auto describe_input = [&](const Input& input, const Trial& run, const Ruling& found) {
      difference_ = describe(setup_, runner_, run, found);
      difference_->conditions = space_.describe(input);
      difference_->replay = space_.text_of(input);
    };
    if (options_.replay) return describe_input(*options_.replay, trial, ruling);
    const uint64_t end = runner_.spent + kShrinkingBudget;
    const Input small = shrink(space_, trial.input, [&](const Input& input) {
      try {
        if (runner_.spent >= end) return false;
        // A wrong value is not shrunk to a fault, which may have another cause.
        const Ruling now = judge_.judge(runner_.run(input, limits), kFewestProbes);
        return now.kind == Ruling::Kind::Different &&
               now.reading.has_value() == ruling.reading.has_value();
      } catch (const Failure&) {
        return false;
      }
    });
    const Trial again = runner_.run(small, limits);
    const Ruling confirmed = judge_.judge(again, probes_for(again));
    if (confirmed.kind == Ruling::Kind::Different) return describe_input(small, again, confirmed);
    describe_input(trial.input, trial, ruling);
  }

  Behaviour conclude() {
    Behaviour behaviour = evidence_.totals();
    behaviour.seed = options_.seed;
    behaviour.kept = corpus_.judged_inputs();
    behaviour.difference = std::move(difference_);
    if (behaviour.difference) return behaviour;
    // One run that is repeated is not held to reach every store.
    if (!options_.replay || behaviour.judged == 0) evidence_.weigh(behaviour);
    if (behaviour.undecided.empty() && !options_.runs && !options_.replay &&
        evidence_.telling_runs() < kFewestTellingRuns) {
      behaviour.undecided =
          fmt::format("only {} of the {} runs that fit the budget compared a value",
                      evidence_.telling_runs(), behaviour.runs);
      behaviour.needs = {"more runs (--runs N)"};
    }
    return behaviour;
  }

  const Setup& setup_;
  const Space& space_;
  const SearchOptions& options_;
  Random random_;
  Runner runner_;
  Judge judge_;
  Mutator mutator_;
  Corpus corpus_;
  Evidence evidence_;
  std::deque<Candidate> guesses_;
  std::vector<Input> cut_short_;
  std::map<spirv::InstructionId, std::vector<GeneId>> strides_;
  std::optional<Difference> difference_;

  uint32_t fresh_runs_ = 0;
  uint32_t telling_fresh_runs_ = 0;
  uint32_t last_novel_run_ = 0;
  uint32_t second_chances_ = 0;
  uint64_t first_work_ = 0;
  /// Of a run that compared a value.
  std::optional<uint64_t> least_work_;
  uint64_t spent_on_long_runs_ = 0;
  uint64_t port_slack_ = kBudget / 1000;
};

}  // namespace

Behaviour compare_behaviour(const Setup& setup, const SearchOptions& options) {
  if (std::string reason = obstacle(setup.pair); !reason.empty())
    return {.seed = options.seed, .undecided = std::move(reason)};
  return Search(setup, options).run();
}

}  // namespace gpuc::compare
