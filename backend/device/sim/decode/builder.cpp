#include "backend/device/sim/decode/builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "backend/device/sim/decode/types.h"

namespace gpuc::sim {
namespace {

Scalar scalar_at(Reg first, uint32_t words) {
  return words == 2 ? Scalar{first, first + 1, Format::Wide} : Scalar{first};
}

Real apply(const Operation& operation, Real a, Real b) {
  return {a.builder, a.builder->apply(operation, {a.scalar, b.scalar})};
}

}  // namespace

Scalars split(std::span<const Reg> value, Format format) {
  const bool is_wide = format == Format::Wide;
  Scalars scalars;
  for (size_t at = 0; at < value.size(); at += is_wide ? 2 : 1) {
    scalars.push_back({value[at], is_wide ? value[at + 1] : kZero, format});
  }
  return scalars;
}

Value join(std::span<const Scalar> scalars) {
  Value value;
  for (const Scalar& scalar : scalars) {
    value.push_back(scalar.low);
    if (scalar.is_wide()) value.push_back(scalar.high);
  }
  return value;
}

Value in_a_row(Reg first, uint32_t count) {
  Value value(count);
  std::iota(value.begin(), value.end(), first);
  return value;
}

Builder::Builder(Code& code)
    : code_(code), register_of_bits_{{0, kZero}}, bits_of_register_{{kZero, 0}} {
  code_.segments.add({});
}

void Builder::emit(const Step::Action& action) {
  code_.segments[cursor.segment].steps.push_back({action, cursor.instruction});
}

Reg Builder::allocate(uint32_t count) {
  if (count > kMaxWords - code_.register_count) {
    lacks("room for over 16 MiB of values and variables in one invocation");
  }
  return std::exchange(code_.register_count, code_.register_count + count);
}

Reg Builder::word(uint32_t bits) {
  const auto [entry, is_new] = register_of_bits_.try_emplace(bits);
  if (is_new) {
    entry->second = allocate(1);
    bits_of_register_[entry->second] = bits;
    code_.constants.push_back({entry->second, bits});
  }
  return entry->second;
}

Scalar Builder::integer(uint64_t bits, Format format) {
  bits &= UINT64_MAX >> (64 - bits_in(format));
  return {word(static_cast<uint32_t>(bits)), word(bits >> 32), format};
}

Scalar Builder::real(double number, Format format) {
  if (format == Format::Wide) return integer(std::bit_cast<uint64_t>(number), format);
  return fit(integer(std::bit_cast<uint32_t>(static_cast<float>(number))), format);
}

std::optional<uint32_t> Builder::known(Reg reg) const {
  const auto found = bits_of_register_.find(reg);
  if (found == bits_of_register_.end()) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> Builder::known(Scalar scalar) const {
  const auto low = known(scalar.low);
  const auto high = known(scalar.high);
  if (!low || !high) return std::nullopt;
  return *low | uint64_t{*high} << 32;
}

std::optional<Scalar> Builder::fold(const Compute& step) {
  constexpr uint32_t kLanes = 4;
  constexpr std::array<Reg, kMaxKernelInputs> kInOrder = {0, 1, 2, 3, 4, 5};
  std::array<uint32_t, kMaxKernelInputs * size_t{kLanes}> registers{};
  for (size_t i = 0; i < step.input_words; ++i) {
    const auto bits = known(step.inputs[i]);
    if (!bits) return std::nullopt;
    std::fill_n(&registers[i * kLanes], kLanes, *bits);
  }
  std::array<uint32_t, 2 * size_t{kLanes}> results{};
  step.kernel(results.data(), registers.data(), kInOrder.data(), kLanes);
  return integer(results[0] | uint64_t{results[kLanes]} << 32,
                 step.result_words == 2 ? Format::Wide : Format::Word);
}

Scalar Builder::compute(const Operation& operation, std::span<const Scalar> arguments,
                        bool truncates) {
  const bool is_wide = arguments[0].is_wide();
  const SizedKernel& sized = is_wide ? operation.wide : operation.narrow;
  if (sized.kernel == nullptr) {
    const spv::Op opcode = code_.module->instructions[cursor.instruction.index].opcode;
    lacks("this " + spirv::opcode_name(opcode) + " on 64 bits");
  }
  Compute step{.kernel = sized.fastest(), .result_words = sized.result_words};
  for (const Scalar& argument : arguments) {
    step.inputs.at(step.input_words++) = argument.low;
    if (is_wide) step.inputs.at(step.input_words++) = argument.high;
  }
  if (const auto folded = truncates ? std::nullopt : fold(step)) return *folded;
  step.result = allocate(step.result_words);
  emit(truncates ? Step::Action(Truncating{step}) : step);
  return scalar_at(step.result, step.result_words);
}

Reg Builder::add(Reg base, uint32_t amount) {
  if (amount == 0) return base;
  const Operation sum = only<uint32_t>([](auto a, auto b) { return a + b; });
  return apply(sum, {{base}, integer(amount)}).low;
}

Reg Builder::index(Index index) {
  const auto at = known(Scalar{index.index, index.index_high});
  const auto length = known(index.length);
  if (at && length && *at < *length) return add(index.base, *at * index.stride);
  index.result = allocate(1);
  emit(index);
  return index.result;
}

Reg Builder::derivative(Reg value, uint32_t axis_bit, bool is_coarse) {
  const Reg result = allocate(1);
  emit(Derivative{result, value, axis_bit, is_coarse});
  return result;
}

Value Builder::select(Scalar condition, const Value& if_true, const Value& if_false) {
  if (const auto holds = known(condition)) return *holds != 0 ? if_true : if_false;
  const Reg result = allocate(if_true.size());
  emit(Select{result, condition.low, list(if_true), list(if_false)});
  return in_a_row(result, if_true.size());
}

Scalar Builder::select(Scalar condition, Scalar if_true, Scalar if_false) {
  return split(select(condition, if_true.words(), if_false.words()), if_true.format)[0];
}

void Builder::copy(const Value& to, const Value& from) {
  if (!to.empty()) emit(Copy{list(to), list(from)});
}

Value Builder::snapshot(const Value& from) {
  Value to = in_a_row(allocate(from.size()), from.size());
  copy(to, from);
  return to;
}

Value Builder::undefined(uint32_t words) {
  const Reg first = allocate(words);
  emit(Forget{first, words});
  return in_a_row(first, words);
}

Scalar Builder::undefined_if(Scalar condition, Scalar value) {
  if (known(condition) == 0U) return value;
  const Value words = value.words();
  const Reg result = allocate(words.size());
  emit(UndefineIf{result, list(words), condition.low});
  return split(in_a_row(result, words.size()), value.format)[0];
}

void Builder::fault_if(Scalar condition, FaultCode code) {
  if (known(condition) != 0U) emit(FaultIf{condition.low, code});
}

Real operator-(Real a) {
  return {a.builder, a.builder->apply(floats([](auto x) { return -x; }), {a.scalar})};
}

Real operator+(Real a, Real b) {
  return apply(floats([](auto x, auto y) { return x + y; }), a, b);
}
Real operator-(Real a, Real b) {
  return apply(floats([](auto x, auto y) { return x - y; }), a, b);
}
Real operator*(Real a, Real b) {
  return apply(floats([](auto x, auto y) { return x * y; }), a, b);
}
Real operator/(Real a, Real b) {
  return apply(floats([](auto x, auto y) { return x / y; }), a, b);
}

Scalar operator<(Real a, Real b) {
  return apply(floats([](auto x, auto y) { return x < y; }), a, b).scalar;
}

Real dot(std::span<const Real> a, std::span<const Real> b) {
  Real sum = a[0] * b[0];
  for (size_t i = 1; i < a.size(); ++i) sum = sum + a[i] * b[i];
  return sum;
}

Value join(std::span<const Real> reals) {
  Scalars scalars;
  for (const Real& real : reals) scalars.push_back(real.scalar);
  return join(scalars);
}

}  // namespace gpuc::sim
