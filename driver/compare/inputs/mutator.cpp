#include "driver/compare/inputs/mutator.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuc::compare {
namespace {

using Kind = Gene::Kind;

constexpr uint64_t kMildInputs = 12;
/// Beyond this a made-up float is no test of a shader, but of overflow.
constexpr double kLargestFloat = 1e7;

/// Integers steer a kernel, and the many floats of a matrix count as one.
size_t weight_of(const Gene& gene, GeneId id) {
  switch (gene.kind) {
    case Kind::Parameter:
      return gene.is_in_matrix ? (gene.field == id ? 2 : 0) : is_float(gene.scalar) ? 2 : 6;
    case Kind::Style: return 4;
    case Kind::Count: return gene.usual == 0 ? 1 : 4;
    case Kind::Choice:
    case Kind::Spike:
    case Kind::Fraction:
    case Kind::Constant: return 2;
    case Kind::Slope:
    case Kind::Size:
    case Kind::Share:
    case Kind::Seed: return 1;
    case Kind::Length: break;
  }
  return 0;
}

}  // namespace

Mutator::Mutator(const Pair& pair, const Facts& facts, const Space& space, Random& random)
    : pair_(pair), facts_(facts), space_(space), random_(random) {
  for (const GeneId id : space.genes.ids()) {
    wheel_.insert(wheel_.end(), weight_of(space.genes[id], id), id);
    if (space.genes[id].is_integer_parameter()) integers_.push_back(id);
  }
  for (const BlockShape& block : space.blocks) {
    if (block.length && facts.measured.contains(*block.slot))
      wheel_.insert(wheel_.end(), 6, block.length);
  }
}

bool Mutator::is_lever(GeneId id) const {
  const Kind kind = space_.genes[id].kind;
  if (kind == Kind::Length) return std::ranges::count(wheel_, id) != 0;
  return kind <= Kind::Constant || kind == Kind::Count || kind == Kind::Fraction;
}

void Mutator::set(Input& input, GeneId id, double number) const {
  const Gene& gene = space_.genes[id];
  if (std::isnan(number)) return;
  if (gene.kind == Kind::Fraction) number = std::clamp(number, 0x1p-20, 1.0);
  if (is_float(gene.type())) {
    const double largest = gene.scalar.bytes < 4 ? 400 : kLargestFloat;
    number = std::clamp(number, -largest, largest);
  }
  if (gene.most != 0)
    number = std::clamp(number, static_cast<double>(gene.least), static_cast<double>(gene.most));
  if (gene.type().number == run::Number::Uint) number = std::max(number, 0.0);
  input[id] = bits_of(gene.type(), number);
}

uint64_t Mutator::any_integer(run::Scalar scalar) {
  const auto [x, y, z] = pair_.merged.workgroup_size;
  const uint64_t roll = random_.below(100);
  const int64_t beside = random_.pick({-1, 0, 0, 1});
  uint64_t value = 0;
  if (roll < 12) {
    value = random_.below(2);
  } else if (roll < 40) {
    value = random_.between(2, 9);
  } else if (roll < 55) {
    value = random_.between(10, 70);
  } else if (roll < 68) {
    const uint64_t unit = random_.pick<uint64_t>({x, y, uint64_t{x} * y * z, 4, 8, 32, 256});
    value = unit * random_.between(1, 6) + beside;
  } else if (roll < 80) {
    value = random_.pick(facts_.integers) + beside;
  } else if (roll < 88) {
    value = random_.between(70, 1200);
  } else if (roll < 90) {
    value = random_.between(1200, 5000);
  } else if (roll < 93) {
    value = uint64_t{1} << random_.below(8 * scalar.bytes);
  } else if (roll < 96) {
    value = random_.bits() & random_.pick<uint64_t>({0x0F0F0F0F, 0x00070007, 0x00030303});
  } else {
    value = random_.bits();
  }
  if (scalar.number == run::Number::Int && random_.one_in(10)) value = 0 - value % 100;
  return value & mask_of(scalar);
}

/// Kernels mostly declare counts first, and then the strides, which must be larger.
uint64_t Mutator::integer_in(Regime regime, run::Scalar scalar, size_t place) {
  switch (regime) {
    case Regime::Tiny: return random_.between(1, 3);
    case Regime::Small: return random_.between(1, 12);
    case Regime::Ascending: {
      const double share = static_cast<double>(place + 1) / static_cast<double>(integers_.size());
      return 2 + place + random_.below(2 + static_cast<uint64_t>(std::pow(400, share)));
    }
    case Regime::CountAndSizes:
      return place == 0 || random_.one_in(6) ? random_.between(30, 700) : random_.between(1, 6);
    case Regime::Varied: break;
  }
  return any_integer(scalar);
}

uint64_t Mutator::nudged_integer(const Input& input, GeneId id) {
  const uint64_t value = input[id];
  const auto other = [&] { return integers_.empty() ? 2 : input[random_.pick(integers_)]; };
  const uint64_t one = other();
  const uint64_t two = other();
  const uint64_t slack = random_.below(4);
  switch (random_.below(12)) {
    case 0: return value + 1;
    case 1: return value - (value == 0 ? 0 : 1);
    case 2: return value + random_.between(2, 9);
    case 3: return value * 2 + slack % 2;
    case 4: return value * random_.between(3, 16) + slack;
    case 5: return value / 2;
    case 6: return one + slack;
    case 7: return one * two + slack;
    case 8: return value ^ uint64_t{1} << random_.below(8);
    case 9: return random_.between(2, 9);
    default: return any_integer(space_.genes[id].type());
  }
}

Floats Mutator::any_float_style() {
  using enum Floats;
  return random_.pick({Positive, Positive, Positive, Unit, Unit, Unit, Tens, Tens, Quarters,
                       Quarters, Hundreds, Negative, Bits, Edge, Wide, Slight, Mixed, Mixed});
}

double Mutator::any_float() {
  if (!random_.one_in(4)) return draw_float(random_, any_float_style());
  const double known = random_.pick(facts_.floats);
  return random_.one_in(2) ? known : known * random_.real(0.8, 1.25);
}

double Mutator::nudged_float(double value) {
  switch (random_.below(8)) {
    case 0: return -value;
    case 1: return value * random_.real(0.5, 2);
    case 2: return value * random_.pick({0.01, 0.1, 10.0, 100.0});
    case 3: return value + random_.real(-0.2, 0.2);
    default: return any_float();
  }
}

uint64_t Mutator::any_style(run::Scalar scalar) {
  if (is_float(scalar)) return static_cast<uint64_t>(any_float_style());
  return random_.one_in(3) ? static_cast<uint64_t>(Integers::Any)
                           : random_.below(style_names(scalar).size());
}

uint64_t Mutator::any_spike(run::Scalar scalar) {
  if (!is_float(scalar)) return any_integer(scalar);
  if (facts_.tests_for_nan && random_.one_in(2))
    return bits_of(scalar, random_.pick<double>({NAN, HUGE_VAL, -HUGE_VAL}));
  const double value = random_.one_in(2) ? random_.pick({0.0, 1.0, -1.0}) : any_float();
  return bits_of(scalar, scalar.bytes < 4 ? std::clamp(value, -400.0, 400.0) : value);
}

/// Sizes are mostly powers of two, and a default of 1 often means that the host must choose.
uint64_t Mutator::any_size(const Gene& gene) {
  if (gene.scalar.number == run::Number::Bool) return random_.below(2);
  if (gene.usual <= 1) return random_.pick({1, 2, 4, 32, 64});
  return random_.pick<uint64_t>({gene.usual, 2 * gene.usual, (gene.usual + 1) / 2});
}

void Mutator::draw_floats(Input& input, GeneId field, Floats style) {
  const bool is_known = style == Floats::Edge && random_.one_in(2);
  const bool is_level = random_.one_in(is_known ? 2 : 10);
  double origin = 0;
  for (GeneId id = field; id.index < space_.genes.size() && space_.genes[id].field == field;
       ++id.index) {
    const Gene& gene = space_.genes[id];
    double value = is_known ? random_.pick(facts_.floats) : draw_float(random_, style);
    if (gene.kind == Kind::Slope) {
      // Half of the way to another value of the style keeps every pixel within its range.
      value = is_level ? 0 : (value - origin) / 2;
    } else if (gene.is_in_matrix && style == Floats::Positive) {
      value = std::round(number_of(gene.scalar, gene.plain)) + random_.real(-0.3, 0.3);
    } else {
      origin = value;
    }
    set(input, id, value);
  }
}

void Mutator::redraw(Input& input, GeneId id) {
  const Gene& gene = space_.genes[id];
  switch (gene.kind) {
    case Kind::Parameter:
    case Kind::Slope:
      if (is_float(gene.scalar)) return draw_floats(input, gene.field, any_float_style());
      input[id] = any_integer(gene.scalar);
      return;
    case Kind::Constant:
      if (is_float(gene.scalar)) return set(input, id, any_float());
      input[id] = (random_.one_in(2) ? random_.below(5) : any_integer(gene.scalar) % 300) &
                  mask_of(gene.scalar);
      return;
    case Kind::Size: input[id] = any_size(gene); return;
    case Kind::Count:
      input[id] = random_.between(static_cast<int64_t>(gene.least),
                                  static_cast<int64_t>(std::max<uint64_t>(gene.usual, 3)));
      if (gene.usual == 0) input[id] = random_.below(20);
      return;
    case Kind::Fraction: return set(input, id, random_.real(0.02, 0.98));
    case Kind::Choice:
    case Kind::Share: input[id] = random_.below(gene.most + 1); return;
    case Kind::Style: input[id] = any_style(gene.scalar); return;
    case Kind::Spike:
      input[id] = any_spike(gene.scalar);
      input[GeneId(id.index + 1)] = random_.between(1, kSpikeOneIn.size() - 1);
      return;
    case Kind::Length: return set(input, id, static_cast<double>(any_integer({}) % 5000));
    case Kind::Seed: input[id] = random_.below(1000); return;
  }
}

void Mutator::nudge(Input& input, GeneId id) {
  const Gene& gene = space_.genes[id];
  if (!is_lever(id) || gene.is_in_matrix || random_.one_in(gene.kind == Kind::Parameter ? 8 : 2))
    return redraw(input, id);
  if (is_float(gene.type())) {
    set(input, id, nudged_float(number_of(gene.scalar, input[id])));
    if (facts_.tests_for_nan && gene.kind == Kind::Parameter && random_.one_in(8))
      input[id] = any_spike(gene.scalar);
    return;
  }
  const uint64_t value = nudged_integer(input, id) & mask_of(gene.type());
  if (gene.most == 0) {
    input[id] = value;
  } else {
    // The cost of a run is the product of its counts.
    set(input, id,
        static_cast<double>(value > 16 * std::max(input[id], gene.usual + 4) ? gene.usual + 1
                                                                             : value));
  }
}

Input Mutator::fresh(uint64_t number) {
  const bool is_mild = number < kMildInputs;
  constexpr std::array kRegimes = {Regime::Tiny,          Regime::Small,  Regime::Ascending,
                                   Regime::CountAndSizes, Regime::Varied, Regime::Varied};
  const Regime regime = is_mild ? kRegimes[number % 4] : random_.pick(kRegimes);
  const bool has_one_style = is_mild || random_.one_in(3);
  const Floats shared = random_.pick({Floats::Positive, Floats::Unit});
  const bool varies_constants = !is_mild && random_.one_in(8);
  Input input = space_.plain();
  size_t place = 0;
  for (const GeneId id : space_.genes.ids()) {
    const Gene& gene = space_.genes[id];
    if (gene.is_integer_parameter()) {
      input[id] = integer_in(regime, gene.scalar, place++) & mask_of(gene.scalar);
    } else if (gene.kind == Kind::Parameter || gene.kind == Kind::Slope) {
      const Floats style = has_one_style ? shared : any_float_style();
      if (gene.field == id)
        draw_floats(input, id, gene.is_in_matrix && !random_.one_in(6) ? Floats::Positive : style);
    } else if (gene.kind == Kind::Style && is_float(gene.scalar) && has_one_style) {
      input[id] = static_cast<uint64_t>(shared);
    } else if (gene.kind == Kind::Constant || gene.kind == Kind::Size) {
      if (gene.plain == kUnspecialised && random_.one_in(2)) input[id] = gene.usual;
      if (varies_constants && random_.one_in(2)) redraw(input, id);
    } else if (gene.kind == Kind::Spike || gene.kind == Kind::Length) {
      if (!is_mild && random_.one_in(6) && (gene.kind == Kind::Spike || is_lever(id)))
        redraw(input, id);
    } else if (gene.kind == Kind::Count && gene.least == 0 && gene.plain == 0 && gene.usual != 3) {
      if (!is_mild && random_.one_in(6)) redraw(input, id);
    } else if (gene.kind != Kind::Share) {
      redraw(input, id);
    }
  }
  if (space_.subgroup_size && is_mild) input[space_.subgroup_size] = number % 6;
  // Few kernels look past the first axis, and each workgroup costs.
  for (const GeneId axis : {space_.groups[1], space_.groups[2]}) {
    if (axis && random_.one_in(2)) input[axis] = 1;
  }
  return input;
}

/// Takes all the data, or a part of the other genes, from a fresh input.
void Mutator::blend(Input& input) {
  const Input other = fresh(UINT64_MAX);
  const bool takes_data = random_.one_in(2);
  const uint64_t one_in = random_.between(2, 6);
  bool takes = false;
  for (const GeneId id : space_.genes.ids()) {
    const Gene& gene = space_.genes[id];
    const bool is_data = is_float(gene.scalar) || gene.kind == Kind::Seed;
    if (gene.field == id || gene.is_integer_parameter())
      takes = takes_data ? is_data : random_.one_in(one_in);
    if (takes && gene.kind != Kind::Length && gene.kind != Kind::Constant &&
        gene.kind != Kind::Size)
      input[id] = other[id];
  }
}

GeneId Mutator::mutate(Input& input) {
  if (random_.one_in(2)) {
    const GeneId id = random_.pick(wheel_);
    nudge(input, id);
    return id;
  }
  if (random_.one_in(3)) {
    blend(input);
    return {};
  }
  redraw(input, space_.seed);
  for (int64_t count = random_.between(2, 5); count > 0; --count)
    nudge(input, random_.pick(wheel_));
  return {};
}

/// Makes the number the spike of one array of its kind, or of all.
void Mutator::plant(Input& input, run::Scalar scalar, double number) {
  std::vector<Fill> fills = space_.fills;
  std::erase_if(fills, [&](const Fill& fill) { return is_float(fill.scalar) != is_float(scalar); });
  if (fills.empty() || std::abs(number) > (is_float(scalar) ? kLargestFloat : HUGE_VAL)) return;
  if (random_.one_in(2)) fills = {random_.pick(fills)};
  for (const Fill& fill : fills) {
    const uint64_t bits = bits_of(fill.scalar, number);
    if (!std::isfinite(number_of(fill.scalar, bits))) continue;
    input[fill.spike] = bits;
    input[fill.share] = random_.between(1, kSpikeOneIn.size() - 1);
  }
}

GeneId Mutator::aim(Input& input, const sim::Compared& target, const std::vector<GeneId>& levers) {
  const bool on_floats = is_float(target.scalar);
  double from = number_of(target.scalar, target.left);
  double to = number_of(target.scalar, target.right);
  const bool wants_equality = (target.relations & sim::Compared::Equal) == 0 && random_.one_in(2);
  const auto beside = [&](double number) {
    if (wants_equality) return number;
    return on_floats ? number + random_.pick({0.0, 0.0, -0.01, 0.01}) * (std::abs(number) + 0.01)
                     : number + random_.pick({-1, 0, 0, 1, 1, 3});
  };
  // An operand is often a parameter itself.
  std::vector<std::pair<GeneId, double>> moves;
  std::vector<GeneId> others;
  for (const GeneId id : space_.genes.ids()) {
    const Gene& gene = space_.genes[id];
    if (!is_lever(id) || (is_float(gene.type()) && !on_floats && !integers_.empty())) continue;
    others.push_back(id);
    if (is_float(gene.type()) != on_floats) continue;
    const double value = number_of(gene.type(), input[id]);
    const size_t weight = std::ranges::count(levers, id) != 0 ? 8 : 1;
    if (value == from) moves.insert(moves.end(), weight, {id, to});
    if (value == to) moves.insert(moves.end(), weight, {id, from});
  }
  if (!moves.empty() && !random_.one_in(3)) {
    const auto [id, number] = random_.pick(moves);
    const double value = beside(number);
    set(input, id, value);
    if (space_.genes[id].is_integer_parameter() && number < 0)
      input[id] = bits_of(space_.genes[id].scalar, value);
    return id;
  }
  // The operand to aim at is likelier the one that is a constant.
  const auto is_constant = [&](uint64_t bits) {
    return on_floats ? std::ranges::binary_search(facts_.floats, number_of(target.scalar, bits))
                     : std::ranges::binary_search(facts_.integers, bits);
  };
  const bool is_left = is_constant(target.left);
  if (is_left != is_constant(target.right) ? is_left : random_.one_in(4)) std::swap(from, to);
  if (others.empty() || random_.one_in(levers.empty() ? 2 : 5)) {
    plant(input, target.scalar, beside(to));
    return {};
  }
  const GeneId id = random_.pick(levers.empty() || random_.one_in(4) ? others : levers);
  const Gene& gene = space_.genes[id];
  const double value = number_of(gene.type(), input[id]);
  switch (random_.below(4)) {
    case 0: set(input, id, beside(value + to - from)); break;
    case 1: set(input, id, beside(from == 0 ? 2 * value + 1 : value * to / from)); break;
    case 2: set(input, id, beside(to)); break;
    default: nudge(input, id);
  }
  if (gene.kind == Kind::Count)
    set(input, id, std::min(number_of({}, input[id]), 16 * (value + 4)));
  return id;
}

}  // namespace gpuc::compare
