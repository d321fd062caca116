// The operations that the standard library cannot write in .gpu.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuc {

enum class Intrinsic : uint16_t {
#define GPUC_INTRINSIC(name, effect, stages, form, opcode) name,
#include "frontend/types/intrinsics.def"
#undef GPUC_INTRINSIC
};

/// What the checks and analyses must know of an operation.
enum class Effect : uint8_t {
  Pure,             ///< the result depends on the operands alone
  Read,             ///< and on memory that no invocation writes
  ReadVarying,      ///< and on state that may differ between invocations
  Write,            ///< changes memory or the invocation; a result differs between invocations
  Pipeline,         ///< works with the pipeline or a ray query; a lane that has panicked skips it
  Check,            ///< panics unless its first operand is true
  Derivative,       ///< needs the other lanes of its quad
  SubgroupUniform,  ///< a subgroup operation that gives all its lanes the same result
  SubgroupQuery,    ///< one that only reads a ballot: equal operands give equal results
  SubgroupVarying,  ///< any other subgroup operation, or a subgroup barrier
  Barrier,          ///< every invocation of the workgroup must reach it
  Kill,             ///< ends the invocation; MIR has a terminator for it
};

/// The stages that have an operation.
enum class Stages : uint8_t {
  Any,
  Compute,
  Fragment,
  Workgroup,
  WorkgroupOrPatch,
  Geometry,
  Task,
  Mesh,
  Tracing,
  Calling,
  Intersection,
  AnyHit,
};

/// The same in the letters of frontend/base/stages.def.
constexpr std::string_view letters_of(Stages stages) {
  constexpr std::string_view kLetters[] = {"*", "c", "f",   "ckm",  "ckmt", "g",
                                           "k", "m", "rhs", "rhsl", "i",    "a"};
  return kLetters[static_cast<size_t>(stages)];
}

struct IntrinsicInfo {
  std::string_view name;
  Effect effect;
  Stages stages;
};

inline constexpr IntrinsicInfo kIntrinsics[] = {
#define GPUC_INTRINSIC(name, effect, stages, form, opcode) {#name, Effect::effect, Stages::stages},
#include "frontend/types/intrinsics.def"
#undef GPUC_INTRINSIC
};

constexpr const IntrinsicInfo& info(Intrinsic which) {
  return kIntrinsics[static_cast<size_t>(which)];
}

constexpr std::optional<Intrinsic> find_intrinsic(std::string_view name) {
  for (const IntrinsicInfo& entry : kIntrinsics) {
    if (entry.name == name) return static_cast<Intrinsic>(&entry - kIntrinsics);
  }
  return std::nullopt;
}

constexpr bool is_interpolation(Intrinsic which) {
  return Intrinsic::interpolate_at_centroid <= which && which <= Intrinsic::interpolate_at_offset;
}

/// Whether it works on a cooperative matrix, and so needs every lane of its subgroup.
constexpr bool is_matrix_operation(const IntrinsicInfo& intrinsic) {
  return &info(Intrinsic::matrix_load) <= &intrinsic &&
         &intrinsic <= &info(Intrinsic::matrix_convert);
}

constexpr bool may_write(Intrinsic which) {
  return info(which).effect == Effect::Write || which == Intrinsic::matrix_store;
}

constexpr bool is_subgroup_operation(Effect effect) {
  return Effect::SubgroupUniform <= effect && effect <= Effect::SubgroupVarying;
}

}  // namespace gpuc
