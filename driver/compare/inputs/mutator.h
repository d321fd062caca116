// Makes new inputs: from nothing, by small changes to one that did well, or aimed at a comparison
// that has not yet come out every way.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/device/sim/watch.h"
#include "driver/compare/inputs/space.h"
#include "driver/compare/inputs/values.h"
#include "frontend/base/random.h"

namespace gpuc::compare {

class Mutator {
 public:
  Mutator(const Pair& pair, const Facts& facts, const Space& space, Random& random);

  /// The first few inputs of a search take each subgroup size in turn, and are mild.
  Input fresh(uint64_t number);
  /// Each of these gives the gene that it changed, if that was only one.
  GeneId mutate(Input& input);
  /// `levers` are the genes that are known to move the comparison's operands.
  GeneId aim(Input& input, const sim::Compared& target, const std::vector<GeneId>& levers);

  /// Sets a gene to the nearest value that it can have.
  void set(Input& input, GeneId id, double number) const;
  /// Whether the gene is a number that the shader may compare.
  bool is_lever(GeneId id) const;

 private:
  /// How the integer parameters of a fresh input are drawn.
  enum class Regime : uint8_t { Tiny, Small, Ascending, CountAndSizes, Varied };

  uint64_t any_integer(run::Scalar scalar);
  uint64_t integer_in(Regime regime, run::Scalar scalar, size_t place);
  uint64_t nudged_integer(const Input& input, GeneId id);
  double any_float();
  double nudged_float(double value);
  Floats any_float_style();
  uint64_t any_style(run::Scalar scalar);
  uint64_t any_spike(run::Scalar scalar);
  uint64_t any_size(const Gene& gene);
  void draw_floats(Input& input, GeneId field, Floats style);
  void redraw(Input& input, GeneId id);
  void nudge(Input& input, GeneId id);
  void plant(Input& input, run::Scalar scalar, double number);
  void blend(Input& input);

  const Pair& pair_;
  const Facts& facts_;
  const Space& space_;
  Random& random_;
  /// The genes that `mutate` may pick, each as often as it deserves.
  std::vector<GeneId> wheel_;
  std::vector<GeneId> integers_;
};

}  // namespace gpuc::compare
