#include "backend/spirv/interface/layout.h"

#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

MemberLayout member_layout(const spirv::Module& module, uint32_t struct_type, uint32_t member) {
  const auto decoration = [&](spv::Decoration kind) {
    return module.member_decoration(struct_type, member, kind);
  };
  MemberLayout layout{decoration(spv::DecorationOffset).value_or(0)};
  // Some compilers put RowMajor on every member of a block, and only a matrix has a stride.
  if (const auto stride = decoration(spv::DecorationMatrixStride)) {
    layout.matrix = {*stride, decoration(spv::DecorationRowMajor).has_value()};
  }
  return layout;
}

uint32_t element_stride(const spirv::Module& module, uint32_t type, MatrixLayout matrix) {
  switch (module.def(type).opcode) {
    case spv::OpTypeVector:
      return matrix.is_row_major ? matrix.stride : scalar_of(module, type).bytes;
    case spv::OpTypeMatrix:
      return matrix.is_row_major ? scalar_of(module, type).bytes : matrix.stride;
    default: return module.decoration(type, spv::DecorationArrayStride).value_or(0);
  }
}

}  // namespace gpuc::run
