// What another device may do with floats: anything, outside a function's domain, and a little more
// or less wherever a result has to be rounded.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "backend/device/sim/watch/watcher.h"
#include "backend/spirv/interface/data.h"

namespace gpuc::sim {
namespace {

using Kind = LookAtDomain::Kind;

/// Whether any lane, active or not, holds an infinity or a NaN.
bool any_not_finite(Subgroup& subgroup, const Component& component) {
  const uint32_t bytes = component.scalar.bytes;
  const uint32_t exponent = bytes == 4 ? 0x7F800000 : 0x7FF00000;
  const uint32_t* words = subgroup[bytes == 8 ? component.high : component.low];
  uint32_t found = 0;
  for (size_t i = 0; i < size_t{subgroup.size / 4} * 4; ++i)
    found |= (words[i] & exponent) == exponent ? 1 : 0;
  return found != 0;
}

/// The operands of a formula in one lane.
struct Arguments {
  Arguments(Subgroup& subgroup, const Formula& formula, uint32_t lane) {
    for (size_t at = 0; at < formula.operands.size(); ++at) {
      const Component& operand = formula.operands[at];
      const double value = number_of(operand.scalar, bits_in(subgroup, operand, lane));
      if (at < first.size()) first[at] = value;
      nans += std::isnan(value) ? 1 : 0;
      has_infinity |= std::isinf(value);
    }
  }

  std::array<double, 3> first = {};
  uint32_t nans = 0;
  bool has_infinity = false;
};

bool is_outside_domain(Kind kind, const Arguments& arguments) {
  const auto [a, b, c] = arguments.first;
  switch (kind) {
    case Kind::Arithmetic: return false;
    // `x != x` is a test for NaN.
    case Kind::Order: return arguments.nans == 1;
    case Kind::Function: return arguments.nans != 0;
    case Kind::Power: return arguments.nans != 0 || a < 0 || (a == 0 && b <= 0);
    case Kind::Angle: return arguments.nans != 0 || (a == 0 && b == 0);
    // Shaders rely on a falling step, which every driver gives although GLSL does not promise it.
    case Kind::SmoothStep: return arguments.nans != 0 || a == b;
    case Kind::Clamp: return arguments.nans != 0 || b > c;
  }
  return false;
}

bool is_unpromised(double result, const Arguments& arguments, FloatPromise promise) {
  if (std::isnan(result)) return arguments.nans == 0 || promise == FloatPromise::Finite;
  return std::isinf(result) && !arguments.has_infinity;
}

bool is_float_operation(spv::Op op) {
  return op == spv::OpExtInst || op == spv::OpFConvert ||
         (op >= spv::OpSNegate && op <= spv::OpDot);
}

}  // namespace

void Watcher::look(Subgroup& subgroup, const LookAtDomain& at) {
  if (watch_.floats == FloatPromise::All) return;
  const Component& result = at.formula.result;
  const auto may_be_odd = [&](const Component& component) {
    return component.scalar.number == run::Number::Float && any_not_finite(subgroup, component);
  };
  const bool is_total =
      at.kind == Kind::Arithmetic || at.kind == Kind::Function || at.kind == Kind::Order;
  if (is_total && !may_be_odd(result) &&
      (at.kind == Kind::Arithmetic || std::ranges::none_of(at.formula.operands, may_be_odd)))
    return;
  for (const uint32_t lane : EachLane{subgroup.active & ~subgroup.undefined(result.low)}) {
    cost_ += 100 * (1 + at.formula.operands.size());
    const Arguments arguments(subgroup, at.formula, lane);
    if (at.kind == Kind::Clamp && arguments.first[1] > arguments.first[2])
      seen_.broke_a_rule = true;
    const double value = number_of(result.scalar, bits_in(subgroup, result, lane));
    if (!is_outside_domain(at.kind, arguments) && !is_unpromised(value, arguments, watch_.floats))
      continue;
    subgroup.undefine(result.low, lane, subgroup.instruction);
    if (result.high != kZero) subgroup.undefine(result.high, lane, subgroup.instruction);
  }
}

void Watcher::look(Subgroup& subgroup, const LookAtTest& at) const {
  if (watch_.floats == FloatPromise::All) return;
  const Reg result = at.formula.result.low;
  const LaneMask active = subgroup.active;
  LaneMask settled = 0;
  for (const uint32_t lane : EachLane{active & subgroup.undefined(result)}) {
    const spv::Op cause =
        subgroup.code.module->instructions[subgroup.cause(result, lane).index].opcode;
    if (is_float_operation(cause)) settled |= lane_bit(lane);
  }
  subgroup.activate(settled);
  subgroup.define(result);
  subgroup.activate(active);
}

void Watcher::disturb_constants(Subgroup& subgroup) {
  const Noise& noise = *watch_.noise;
  for (const Constant& constant : subgroup.code.constants) {
    if (!std::ranges::binary_search(noise.constants, constant.bits)) continue;
    const auto move = static_cast<int32_t>(random_.real(-1, 1) * noise.reach[0]);
    std::fill_n(subgroup[constant.reg], subgroup.size, constant.bits + move);
    seen_.was_disturbed = true;
  }
}

/// The step runs once rounding up and once rounding down. Where the two agree it was exact.
void Watcher::run_with_noise(Subgroup& subgroup, const Step& step) {
  if (const auto* truncating = std::get_if<Truncating>(&step.action))
    return run_with_noise(subgroup, {truncating->operation, step.instruction});
  const spirv::Module& module = *subgroup.code.module;
  const uint32_t type = step.instruction ? module.instructions[step.instruction.index].type : 0;
  run::Scalar scalar = type != 0 ? run::scalar_of(module, type) : run::Scalar{};
  const bool is_float = scalar.number == run::Number::Float;
  const bool is_small = is_float && scalar.bytes < 4;
  if (is_small) scalar = {run::Number::Float};
  const auto* compute = std::get_if<Compute>(&step.action);
  Component result{.scalar = scalar};
  if (compute) {
    result = {compute->result, compute->result_words == 2 ? compute->result + 1 : kZero, scalar};
  } else if (const auto* image = std::get_if<ImageOperation>(&step.action);
             image && image->verb == ImageVerb::Sample) {
    result.low = image->result;
  }
  if (result.low == kZero || !is_float || (scalar.bytes == 8) != (result.high != kZero)) {
    // These may round as well, but cannot be run twice or give no float.
    const bool may_round = std::holds_alternative<GroupOperation>(step.action) ||
                           std::holds_alternative<Atomic>(step.action) ||
                           std::holds_alternative<Derivative>(step.action);
    if (!may_round || !is_float) return run_step(subgroup, step);
    seen_.was_disturbed = true;
    std::fesetround(random_.one_in(2) ? FE_UPWARD : FE_DOWNWARD);
    run_step(subgroup, step);
    std::fesetround(FE_TONEAREST);
    return;
  }
  const uint32_t count = compute ? 1 : std::get<ImageOperation>(step.action).result_words;
  const auto component = [&](uint32_t i) { return Component{result.low + i, result.high, scalar}; };
  std::array<std::array<uint64_t, kMaxLanes>, 4> above;  // NOLINT(*-member-init): filled below
  std::fesetround(FE_UPWARD);
  run_step(subgroup, step);
  for (uint32_t i = 0; i < count; ++i) {
    for (const uint32_t lane : EachLane{subgroup.active})
      above[i][lane] = bits_in(subgroup, component(i), lane);
  }
  std::fesetround(FE_DOWNWARD);
  run_step(subgroup, step);
  std::fesetround(FE_TONEAREST);
  cost_ += 1000 + uint64_t{compute ? 300U : 5000U} * count_lanes(subgroup.active);
  const double reach = watch_.noise->reach[scalar.bytes / 8];
  for (uint32_t i = 0; i < count; ++i) {
    for (const uint32_t lane : EachLane{subgroup.active}) {
      const uint64_t below = bits_in(subgroup, component(i), lane);
      if (below == above[i][lane]) continue;
      const double low = run::float_value(scalar, below);
      const double high = run::float_value(scalar, above[i][lane]);
      // Only the rounding mode makes `x - x` negative, or an overflow finite.
      double value = low == high || std::isinf(high) ? high : low;
      if (low != high && std::isfinite(low) && std::isfinite(high)) {
        value += (high - low) * (is_small ? static_cast<double>(random_.between(-1, 2))
                                          : random_.real(-reach, 1 + reach));
        // No device gives an exponential or a square the wrong sign.
        if (low >= 0 && high >= 0) value = std::abs(value);
        seen_.was_disturbed = true;
      }
      subgroup.set_bits(result.low + i, result.high != kZero ? 2 : 1, lane,
                        run::float_bits(scalar, value));
    }
  }
}

}  // namespace gpuc::sim
