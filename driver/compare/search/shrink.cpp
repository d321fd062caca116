#include "driver/compare/search/shrink.h"

#include <algorithm>
#include <cmath>

#include "driver/compare/inputs/values.h"

namespace gpuc::compare {
namespace {

class Shrinker {
 public:
  Shrinker(const Space& space, Input input, const std::function<bool(const Input&)>& differs)
      : space_(space), best_(std::move(input)), differs_(differs) {}

  Input shrink() {
    constexpr int kMostRounds = 4;
    has_changed_ = true;
    for (int round = 0; round < kMostRounds && std::exchange(has_changed_, false); ++round) {
      // The workgroups come first, as they make every later try cheaper.
      for (const GeneId id : space_.groups) {
        if (id) lower(id);
      }
      reset(unplain());
      for (const GeneId id : unplain()) {
        const Gene& gene = space_.genes[id];
        if (is_float(gene.type())) {
          round_off(id);
        } else if (gene.kind <= Gene::Kind::Constant || gene.kind == Gene::Kind::Count ||
                   gene.kind == Gene::Kind::Length) {
          lower(id);
        }
      }
    }
    return std::move(best_);
  }

 private:
  std::vector<GeneId> unplain() const {
    std::vector<GeneId> ids;
    for (const GeneId id : space_.genes.ids()) {
      if (best_[id] != space_.genes[id].plain) ids.push_back(id);
    }
    return ids;
  }

  bool accept(const Input& input) {
    if (!differs_(input)) return false;
    best_ = input;
    return has_changed_ = true;
  }

  bool try_value(GeneId id, uint64_t value) {
    Input input = best_;
    input[id] = value;
    return accept(input);
  }

  /// Makes all of the genes plain, or else as many as it can of each half.
  void reset(std::span<const GeneId> ids) {
    Input input = best_;
    for (const GeneId id : ids) input[id] = space_.genes[id].plain;
    if (ids.empty() || accept(input) || ids.size() == 1) return;
    reset(ids.first(ids.size() / 2));
    reset(ids.subspan(ids.size() / 2));
  }

  void lower(GeneId id) {
    const Gene& gene = space_.genes[id];
    const bool is_negative = number_of(gene.type(), best_[id]) < 0;
    const auto bits = [&](uint64_t size) {
      return (is_negative ? 0 - size : size) & mask_of(gene.type());
    };
    uint64_t high = bits(best_[id]);
    uint64_t low = is_negative
                       ? 1
                       : std::max<uint64_t>(gene.least, gene.kind == Gene::Kind::Parameter ? 2 : 0);
    // Differences are often not monotonic among the smallest values.
    for (const uint64_t end = low + 4; low < std::min(high, end); ++low) {
      if (try_value(id, bits(low))) return;
    }
    while (low < high) {
      const uint64_t middle = high / 16 > low ? 4 * low : low + (high - low) / 2;
      if (try_value(id, bits(middle))) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }

  void round_off(GeneId id) {
    const Gene& gene = space_.genes[id];
    const double value = number_of(gene.scalar, best_[id]);
    for (const double scale : {1.0, 4.0, 100.0}) {
      const double rounded = std::round(value * scale) / scale + 0.0;
      const uint64_t bits = bits_of(gene.scalar, rounded);
      if (bits == best_[id] || !std::isfinite(value)) return;
      if ((gene.kind != Gene::Kind::Fraction || rounded != 0) && try_value(id, bits)) return;
    }
  }

  const Space& space_;
  Input best_;
  const std::function<bool(const Input&)>& differs_;
  bool has_changed_ = false;
};

}  // namespace

Input shrink(const Space& space, Input input, const std::function<bool(const Input&)>& differs) {
  return Shrinker(space, std::move(input), differs).shrink();
}

}  // namespace gpuc::compare
