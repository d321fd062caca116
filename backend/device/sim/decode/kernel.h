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
#include "backend/device/sim/lane_loops.h"

namespace gpuc::sim {

struct SizedKernel {
  Kernel kernel = nullptr;
  uint8_t result_words = 0;
  /// It gives the same results. There are too many kernels to choose among them all at start-up.
  Kernel with_avx2 = nullptr;

  Kernel fastest() const {
#if GPUC_HAS_AVX2_FORMS
    if (with_avx2 != nullptr && __builtin_cpu_supports("x86-64-v3")) return with_avx2;
#endif
    return kernel;
  }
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

/// `count` is `lanes`, written as the multiple that it is, which spares the loop a scalar tail.
template <class T, class F>
[[gnu::always_inline]] inline void compute(uint32_t* results, const uint32_t* registers,
                                           const Reg* regs, uint32_t lanes, size_t count) {
  const auto row = [&](size_t i) { return registers + size_t{regs[i]} * lanes; };
  const Inputs inputs = {row(0), row(1), row(2), row(3), row(4), row(5)};
  for (size_t lane = 0; lane < count; ++lane) {
    const auto result = call<T, F>(inputs, lane);
    if constexpr (sizeof(result) == 8) {
      results[lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(result));
      results[lanes + lane] = std::bit_cast<uint64_t>(result) >> 32;
    } else if constexpr (sizeof(result) == 4) {
      results[lane] = std::bit_cast<uint32_t>(result);
    } else {
      results[lane] = result ? 1 : 0;
    }
  }
}

template <class T, class F>
[[gnu::noinline]] void run(uint32_t* __restrict results, const uint32_t* registers,
                           const Reg* inputs, uint32_t lanes) {
  compute<T, F>(results, registers, inputs, lanes, size_t{lanes / 4} * 4);
}

#if GPUC_HAS_AVX2_FORMS
template <class T, class F>
[[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt")]] void run_with_avx2(uint32_t* __restrict results,
                                                                     const uint32_t* registers,
                                                                     const Reg* inputs,
                                                                     uint32_t lanes) {
  if (lanes < 8) return run<T, F>(results, registers, inputs, lanes);
  compute<T, F>(results, registers, inputs, lanes, size_t{lanes / 8} * 8);
}
#endif

template <class T, class F>
constexpr SizedKernel make() {
  SizedKernel sized{run<T, F>, sizeof(call<T, F>({}, 0)) == 8 ? 2 : 1};
#if GPUC_HAS_AVX2_FORMS
  if constexpr (sizeof(T) == 4) sized.with_avx2 = run_with_avx2<T, F>;
#endif
  return sized;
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
