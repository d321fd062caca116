// Turns a lambda on scalars into a loop over the lanes, which the C++ compiler can vectorise:
//
//     floats([](auto a, auto b) { return a + b; })
//
// All of its arguments have one type, and its result any of the scalar types or `bool`.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "backend/device/sim/code.h"

namespace gpuc::sim {

struct SizedKernel {
  Kernel kernel = nullptr;
  uint8_t result_words = 0;
};

struct Operation {
  /// For arguments of up to 32 bits, and of 64.
  SizedKernel narrow;
  SizedKernel wide;
  bool takes_floats = false;
  bool takes_signed = false;
  /// Whether the result has the arguments' type, and so is cut or rounded to their width.
  bool keeps_type = false;
};

namespace kernel {

using Inputs = std::array<const uint32_t*, kMaxKernelInputs>;

template <class T>
T read(const Inputs& inputs, size_t argument, size_t lane) {
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(inputs[argument][lane]);
  } else {
    const uint64_t high = inputs[2 * argument + 1][lane];
    return std::bit_cast<T>(inputs[2 * argument][lane] | high << 32);
  }
}

template <class T, class F>
auto call(const Inputs& inputs, size_t lane) {
  if constexpr (std::is_invocable_v<F, T>) {
    return F()(read<T>(inputs, 0, lane));
  } else if constexpr (std::is_invocable_v<F, T, T>) {
    return F()(read<T>(inputs, 0, lane), read<T>(inputs, 1, lane));
  } else {
    return F()(read<T>(inputs, 0, lane), read<T>(inputs, 1, lane), read<T>(inputs, 2, lane));
  }
}

/// The lanes come in fours, and saying so spares the vectorised loop a scalar tail.
template <class T, class F>
void run(uint32_t* __restrict results, const uint32_t* const* pointers, uint32_t lanes) {
  const Inputs inputs = {pointers[0], pointers[1], pointers[2],
                         pointers[3], pointers[4], pointers[5]};
  const size_t count = size_t{lanes / 4} * 4;
  for (size_t lane = 0; lane < count; ++lane) {
    const auto result = call<T, F>(inputs, lane);
    if constexpr (sizeof(result) == 8) {
      results[lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(result));
      results[count + lane] = std::bit_cast<uint64_t>(result) >> 32;
    } else if constexpr (sizeof(result) == 4) {
      results[lane] = std::bit_cast<uint32_t>(result);
    } else {
      results[lane] = result ? 1 : 0;
    }
  }
}

template <class T, class F>
constexpr SizedKernel make() {
  return {run<T, F>, sizeof(call<T, F>({}, 0)) == 8 ? 2 : 1};
}

template <class T, class F>
constexpr Operation operation(SizedKernel wide) {
  return {make<T, F>(), wide, std::is_floating_point_v<T>, std::is_same_v<T, int32_t>,
          std::is_same_v<T, decltype(call<T, F>({}, 0))>};
}

}  // namespace kernel

template <class F>
constexpr Operation floats(F) {
  return kernel::operation<float, F>(kernel::make<double, F>());
}

template <class F>
constexpr Operation uints(F) {
  return kernel::operation<uint32_t, F>(kernel::make<uint64_t, F>());
}

template <class F>
constexpr Operation sints(F) {
  return kernel::operation<int32_t, F>(kernel::make<int64_t, F>());
}

/// For what SPIR-V does not define on 64 bits.
template <class T, class F>
constexpr Operation only(F) {
  return kernel::operation<T, F>({});
}

}  // namespace gpuc::sim
