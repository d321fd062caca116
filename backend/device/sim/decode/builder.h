// Hands out registers and appends steps. Whatever has only constant inputs is worked out here and
// now, by the same kernels.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/device/sim/code.h"
#include "backend/device/sim/decode/kernel.h"

namespace gpuc::sim {

/// The register of each word of a value.
using Value = std::vector<Reg>;

struct Scalar {
  Reg low = kZero;
  Reg high = kZero;
  Format format = Format::Word;

  bool is_wide() const { return format == Format::Wide; }
  Value words() const { return is_wide() ? Value{low, high} : Value{low}; }
};

using Scalars = std::vector<Scalar>;

Scalars split(std::span<const Reg> value, Format format);
Value join(std::span<const Scalar> scalars);
Value in_a_row(Reg first, uint32_t count);

class Builder {
 public:
  explicit Builder(Code& code);

  /// Where steps go, and the instruction that they are blamed on.
  struct Cursor {
    SegmentId segment;
    InstructionId instruction;
  };
  Cursor cursor = {kPrologue, {}};

  void emit(const Step::Action& action);
  /// The first of `count` new registers in a row.
  Reg allocate(uint32_t count);
  Regs list(std::span<const uint32_t> items) { return code_.lists.add(items); }

  Reg word(uint32_t bits);
  Scalar integer(uint64_t bits, Format format = Format::Word);
  Scalar real(double number, Format format = Format::Word);
  std::optional<uint32_t> known(Reg reg) const;
  std::optional<uint64_t> known(Scalar scalar) const;

  /// The arguments have one format. Narrow ones are worked on at 32 bits.
  Scalar apply(const Operation& operation, std::span<const Scalar> arguments);
  Scalar apply(const Operation& operation, std::initializer_list<Scalar> arguments) {
    return apply(operation, std::span(arguments.begin(), arguments.end()));
  }
  /// Cuts a 32-bit integer, or rounds a float of any width, to a format of 32 bits or fewer.
  Scalar fit(Scalar value, Format format);
  Scalar float_to_float(Scalar value, Format format);
  Scalar integer_to_float(Scalar value, Format format, bool is_signed);
  /// An integer at another width.
  Scalar resize(Scalar value, Format format, bool is_signed);
  /// A scalar's bits as an integer of its width, and back.
  Scalar to_bits(Scalar value);
  Scalar from_bits(Scalar bits, Format format);
  Reg add(Reg base, uint32_t amount);
  /// `index.result` is filled in here, and returned.
  Reg index(Index index);
  Reg derivative(Reg value, uint32_t axis_bit, bool is_coarse);
  Value select(Scalar condition, const Value& if_true, const Value& if_false);
  Scalar select(Scalar condition, Scalar if_true, Scalar if_false);

  void copy(const Value& to, const Value& from);
  /// The present contents of registers that will change.
  Value snapshot(const Value& from);
  Value undefined(uint32_t words);
  Scalar undefined_if(Scalar condition, Scalar value);
  void fault_if(Scalar condition, FaultCode code);

  /// What the entry point's execution modes ask of floats, as the sum of the widths that it names.
  struct FloatModes {
    uint32_t flushed = 0;
    uint32_t truncated = 0;
  };
  FloatModes float_modes;

 private:
  Scalar compute(const Operation& operation, std::span<const Scalar> arguments,
                 bool truncates = false);
  Scalar flush(Scalar value);
  bool truncates(Format format) const;
  std::optional<Scalar> fold(const Compute& step);

  Code& code_;
  std::unordered_map<uint32_t, Reg> register_of_bits_;
  std::unordered_map<Reg, uint32_t> bits_of_register_;
};

/// A float whose operators append steps, so that a formula can be written as one.
struct Real {
  Builder* builder;
  Scalar scalar;

  Real constant(double number) const { return {builder, builder->real(number, scalar.format)}; }
};

using Reals = std::vector<Real>;

Real operator-(Real a);
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Scalar operator<(Real a, Real b);
Real dot(std::span<const Real> a, std::span<const Real> b);
Value join(std::span<const Real> reals);

}  // namespace gpuc::sim
