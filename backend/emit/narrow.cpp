#include "backend/emit/narrow.h"

#include <cmath>

#include "backend/emit/aggregates.h"
#include "backend/emit/operators.h"

namespace gpuc::backend {
namespace {

/// A conversion may change the bits of a NaN, and may flush a subnormal number.
bool survives_conversion(Body& body, Value value) {
  if (body.width(value.type) > 1) {
    for (uint32_t i = 0; i < body.width(value.type); ++i) {
      if (!survives_conversion(body, extract(body, value, i))) return false;
    }
    return true;
  }
  if (value.type != ty::kF16) return true;
  const double size = std::abs(body.cx.constants.real(value.constant));
  return size == 0 || size >= 0x1p-14;
}

}  // namespace

Value storable(Body& body, spv::StorageClass storage, Value value) {
  if (!value.constant || !Types::is_narrow(body.cx.types.scalar_of(value.type)) ||
      storage == spv::StorageClassFunction || storage == spv::StorageClassWorkgroup ||
      !survives_conversion(body, value)) {
    return value;
  }
  return cast(body, value.type, at_least_32_bits(body, value));
}

Value emit_integer_dot(Body& body, const IntrinsicCall& call) {
  const TypeId factor = call.values[0].type;
  const bool is_packed = body.width(factor) == 1;
  const bool is_four_bytes =
      body.width(factor) == 4 && Types::bits(body.cx.types.scalar_of(factor)) == 8;
  Needs& needs = body.emitter.needs;
  needs.add(Need::DotProduct);
  needs.add(is_packed       ? Need::DotOfPackedBytes
            : is_four_bytes ? Need::DotOfFourBytes
                            : Need::DotOfAnyVectors);
  const SpvId type = body.declarations.type(call.result);
  const Words ids = body.ids(call.values);
  std::vector<uint32_t> operands(ids.begin(), ids.end());
  if (is_packed) operands.push_back(spv::PackedVectorFormatPackedVectorFormat4x8Bit);
  return {call.result, body.raw(call.opcode, type, {}, operands)};
}

}  // namespace gpuc::backend
