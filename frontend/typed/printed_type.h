// The type that a specifier of `debug_printf!` prints. The checker holds an argument to it, and
// THIR widens a narrower one.
#pragma once

#include "frontend/syntax/print_format.h"
#include "frontend/types/type.h"

namespace gpuc {

inline TypeId printed_type(const syntax::PrintSpecifier& specifier, Types& types) {
  using Kind = syntax::PrintSpecifier::Kind;
  const bool is_wide = specifier.is_64_bit;
  const TypeId scalar = specifier.kind == Kind::Float    ? (is_wide ? ty::kF64 : ty::kF32)
                        : specifier.kind == Kind::Signed ? (is_wide ? ty::kI64 : ty::kI32)
                                                         : (is_wide ? ty::kU64 : ty::kU32);
  return specifier.components == 1 ? scalar : types.vector(scalar, specifier.components);
}

}  // namespace gpuc
