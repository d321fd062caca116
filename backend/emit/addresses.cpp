#include "backend/emit/addresses.h"

#include "backend/emit/aggregates.h"
#include "backend/layout/check.h"
#include "middle/mir/addresses.h"

namespace gpuc::backend {
namespace {

bool check_pointee(Emitter& emitter, const Global& origin, TypeId pointee) {
  if (const auto [known, is_new] = emitter.pointees.try_emplace(pointee, true); !is_new) {
    return known->second;
  }
  const Types& types = emitter.cx.types;
  const std::string name = "*" + std::string(origin.name);
  const Global buffer{.name = name,
                      .span = origin.span,
                      .type = pointee,
                      .storage = Storage::StorageBuffer,
                      .convention = origin.convention};
  emitter.declarations.extent(pointee);
  if (types.kind(pointee) == TypeKind::RuntimeArray) {
    emitter.report(Code::invalid_buffer_type, "a device address cannot lead to a `RuntimeArray`")
        .help("use a slice, `[T]`");
    return emitter.pointees[pointee] = false;
  }
  const bool is_right =
      check_buffer(buffer, emitter.declarations.layouts, emitter.cx, emitter.layout_features) &&
      check_pointees(emitter, origin, pointee);
  return emitter.pointees[pointee] = is_right;
}

}  // namespace

bool check_pointees(Emitter& emitter, const Global& buffer, TypeId type) {
  const Types& types = emitter.cx.types;
  if (!emitter.declarations.extent(type).has_addresses) return true;
  if (types.has_role(type, StructRole::Address)) {
    return check_pointee(emitter, buffer, types.arguments(type)[0]);
  }
  if (types[type].element) return check_pointees(emitter, buffer, types[type].element);
  bool are_right = true;
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    are_right &= check_pointees(emitter, buffer, types.member(type, i));
  }
  return are_right;
}

std::optional<Shape> check_memory(Emitter& emitter, const Global& memory) {
  const TypeId pointee = mir::pointee_of(emitter.cx.types, memory);
  if (!check_pointee(emitter, memory, pointee)) return std::nullopt;
  return emitter.declarations.pointee(
      pointee, memory.convention == Convention::RustGpu ? Rules::Rust : Rules::Std430);
}

void make_coherent(Emitter& emitter, Shape block) {
  const SpvId type = emitter.declarations.type(block);
  if (!emitter.coherent_blocks.insert(type).second) return;
  for (uint32_t i = 0; i < emitter.declarations.stored_members(block); ++i) {
    emitter.writer.decorate_member(type, i, spv::DecorationCoherent);
  }
}

SpvId from_pointer(Body& body, SpvId pointer, TypeId address) {
  const Types& types = body.cx.types;
  const std::array members = {
      body.op(spv::OpBitcast, types.member(address, 0), {Value{{}, pointer}}),
      body.constant(body.cx.constants.zero(types.member(address, 1), types))};
  return construct(body, address, members).id;
}

SpvId to_pointer(Body& body, Value address, SpvId pointer_type) {
  return body.raw(spv::OpBitcast, pointer_type, {body.id(extract(body, address, 0))});
}

SpvId to_pointer(Body& body, Value low, Value high, Shape pointee) {
  const Value words = construct(body, body.cx.types.vector(ty::kUsize, 2), std::array{low, high});
  const SpvId pointer = body.declarations.address(pointee);
  return body.raw(spv::OpBitcast, pointer, {body.id(words)});
}

}  // namespace gpuc::backend
