// The lines of frontend/types/intrinsics.def as instructions, each kind in a file of its own.
#pragma once

#include <string_view>

#include "backend/emit/places.h"

namespace gpuc::backend {

// clang-format off
enum class Form : uint8_t {
  Core, Glsl,
  Subgroup, Reduce, Inclusive, Exclusive, Clustered,
  Primitive, Ray,
  Barrier, Atomic, Check, Print, Matrix,
  Image, ImageBias, ImageLod, ImageGrad, ImageSample, ImageWith,
};
// clang-format on

struct IntrinsicCall {
  Intrinsic which;
  Form form;
  /// Or the number of a GLSL.std.450 instruction.
  spv::Op opcode;
  /// Of the function that the user called. For an assertion or a print, it is the message.
  std::string_view name;
  TypeId result;
  /// The operands that are places, which come first, and the rest.
  std::span<const Pointer> places;
  Values values;
};

/// Fills in the form and the opcode. After an error the result is some value of the right type.
Value emit_intrinsic(Body& body, IntrinsicCall call);

/// What stands for a result that an error has left unmade, or for `()`.
inline Value no_result(Body& body, TypeId type) {
  return type == ty::kUnit ? body.constant(Constants::kUnit)
                           : Value{type, body.declarations.null(type)};
}

/// Reports an argument that is no constant. `what` names it: "the offset".
bool require_constant(Body& body, const IntrinsicCall& call, Value argument, std::string_view what);
/// Reports that the constant `argument` is not `expected`.
void report_invalid(Body& body, const IntrinsicCall& call, Value argument, std::string_view what,
                    std::string_view expected);

}  // namespace gpuc::backend
