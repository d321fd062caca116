// Where the parts of a type lie in a buffer, as the module's decorations say. Whoever fills a
// buffer and the simulator that reads it must agree on this, so both ask here. All sizes are in
// bytes.
#pragma once

#include <cstdint>

#include "backend/spirv/read/module.h"

namespace gpuc::run {

/// A matrix's layout is declared on the member that holds it, so a walk has to carry it down from
/// there, through any arrays, to the matrix and its columns.
struct MatrixLayout {
  /// The stride is 0 where there is no matrix.
  uint32_t stride = 0;
  bool is_row_major = false;
};

struct MemberLayout {
  uint32_t offset = 0;
  MatrixLayout matrix;
};

MemberLayout member_layout(const spirv::Module& module, uint32_t struct_type, uint32_t member);

/// The distance from one component, column or element of the type to the next. It is 0 if the
/// module does not declare it, as outside a block.
uint32_t element_stride(const spirv::Module& module, uint32_t type, MatrixLayout matrix);

}  // namespace gpuc::run
