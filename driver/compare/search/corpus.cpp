#include "driver/compare/search/corpus.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

using sim::Compared;

constexpr uint64_t kPortBit = uint64_t{1} << 63;
/// Below this, the cost of a run is of no account.
constexpr double kSmallWork = 300'000;

enum class Trait : uint8_t { Any, Block, BlockWithoutOverlap, Way, Relation, Constant };

uint64_t key_of(Trait trait, size_t side, uint64_t place, uint64_t value) {
  return place << 16 ^ value << 4 ^ static_cast<uint64_t>(trait) << 1 ^ side;
}

}  // namespace

bool Target::is_open(run::Scalar scalar) const {
  const uint8_t wanted = is_float(scalar)
                             ? Compared::Below | Compared::Equal | Compared::Above
                             : Compared::JustBelow | Compared::Equal | Compared::JustAbove;
  return (relations & wanted) != wanted;
}

double Corpus::score(const Trial& trial, const Ruling& ruling) const {
  const Space& space = setup_.space;
  // A slip between two parameters shows only if they differ, and a factor only if it is over 1.
  std::set<uint64_t> distinct;
  for (const GeneId id : space.genes.ids()) {
    if (space.genes[id].is_integer_parameter() && trial.input[id] > 1)
      distinct.insert(trial.input[id]);
  }
  double score = 4.0 * static_cast<double>(distinct.size()) -
                 4 * std::log2(kSmallWork + static_cast<double>(trial.work));
  for (const GeneId axis : space.groups) score += axis && trial.input[axis] > 1 ? 4 : 0;
  if (ruling.kind == Ruling::Kind::Unjudged)
    return -10'000 - std::log2(kSmallWork + static_cast<double>(trial.work));
  uint64_t left_out = 0;
  for (const auto& [output, counts] : ruling.outputs)
    left_out += counts.undefined + counts.unstable;
  if (ruling.compared == 0) return score - 1000;
  return std::round(score + 5 * std::log2(1 + ruling.variety) -
                    20 * static_cast<double>(left_out) /
                        static_cast<double>(left_out + ruling.compared));
}

void Corpus::offer(uint64_t key, Added& added) {
  const auto [place, is_new] = places_.try_emplace(key, features_.size());
  if (is_new) features_.emplace_back();
  Feature& feature = features_[place->second];
  ++added.features;
  if (added.kept->is_judged) {
    ++feature.visits;
    if (is_new || !feature.holder->is_judged) {
      added.is_novel = true;
      feature.visits = 0;
    }
  }
  // An equal input takes over too, so that the search drifts.
  if (is_new || added.kept->score >= feature.holder->score) feature.holder = added.kept;
}

Corpus::Added Corpus::add(const Trial& trial, const Ruling& ruling) {
  const auto kept = std::make_shared<Kept>(Kept{
      trial.input, {}, trial.work, ruling.kind != Ruling::Kind::Unjudged, score(trial, ruling)});
  Added added{kept};
  offer(key_of(Trait::Any, 0, 0, 0), added);
  for (const size_t side : {setup_.pair.original(), setup_.pair.port}) {
    const auto& [outcome, seen] = trial.runs[side];
    for (size_t block = 0; block < outcome.coverage.ran.size(); ++block) {
      if (!outcome.coverage.ran[block]) continue;
      offer(key_of(Trait::Block, side, block, 0), added);
      if (kept->is_judged && side == setup_.pair.original() && !trial.overlap(side))
        offer(key_of(Trait::BlockWithoutOverlap, side, block, 0), added);
    }
    for (Compared compared : seen.comparisons) {
      // What leads to a fault is worth keeping only as a way to code that nothing else reaches.
      for (uint32_t bits = kept->is_judged ? compared.relations : 0; bits != 0; bits &= bits - 1)
        offer(key_of(Trait::Relation, side, compared.site, std::countr_zero(bits)), added);
      if (side == setup_.pair.port) compared.site |= kPortBit;
      if (kept->is_judged) targets_[compared.site].relations |= compared.relations;
      kept->comparisons.push_back(compared);
    }
    for (const sim::Ways& ways : seen.ways) {
      for (uint32_t bits = kept->is_judged ? ways.bits : 0; bits != 0; bits &= bits - 1)
        offer(key_of(Trait::Way, side, ways.instruction.index, std::countr_zero(bits)), added);
    }
  }
  for (const auto& [id, gene] : setup_.space.constants) {
    const bool is_plain = trial.input[gene] == setup_.space.genes[gene].plain;
    if (kept->is_judged) offer(key_of(Trait::Constant, 0, id, is_plain ? 0 : 1), added);
  }
  std::ranges::sort(kept->comparisons, {}, &Compared::site);
  return added;
}

std::shared_ptr<const Kept> Corpus::pick(Random& random) {
  if (random.one_in(8)) return features_[0].holder;
  const auto burden = [](const Feature& feature) {
    return (feature.visits + 4) * (kSmallWork + static_cast<double>(feature.holder->work));
  };
  Feature* best = nullptr;
  for (int64_t rivals = random.pick({1, 3, 8, 24}); rivals > 0; --rivals) {
    Feature& rival = features_[random.below(features_.size())];
    if (!best || burden(rival) < burden(*best)) best = &rival;
  }
  best->visits += 2;
  return best->holder;
}

const Compared* Corpus::pick_target(const Kept& kept, Random& random) {
  if (kept.comparisons.empty()) return nullptr;
  // A comparison that has never come out the other way hides code, so it comes first.
  const auto staleness = [&](const Compared& compared) {
    const Target& known = targets_[compared.site];
    const bool is_one_sided = (known.relations & (Compared::Below | Compared::JustBelow)) == 0 ||
                              (known.relations & (Compared::Above | Compared::JustAbove)) == 0 ||
                              (known.relations & Compared::Equal) == 0;
    return (known.attempts + 1) * (!known.is_open(compared.scalar) ? 12 : is_one_sided ? 1 : 3);
  };
  const Compared* best = nullptr;
  for (int rivals = 0; rivals < 8; ++rivals) {
    const Compared& rival = random.pick(kept.comparisons);
    if (!best || staleness(rival) < staleness(*best)) best = &rival;
  }
  ++targets_[best->site].attempts;
  return best;
}

std::vector<Input> Corpus::judged_inputs() const {
  std::vector<std::pair<const Kept*, size_t>> holders;
  for (const Feature& feature : features_) {
    if (!feature.holder->is_judged) continue;
    const auto known =
        std::ranges::find(holders, feature.holder.get(), &std::pair<const Kept*, size_t>::first);
    ++(known != holders.end() ? *known : holders.emplace_back(feature.holder.get(), 0)).second;
  }
  std::ranges::stable_sort(holders, std::greater(), &std::pair<const Kept*, size_t>::second);
  std::vector<Input> inputs;
  inputs.reserve(holders.size());
  for (const auto& [kept, count] : holders) inputs.push_back(kept->input);
  return inputs;
}

}  // namespace gpuc::compare
