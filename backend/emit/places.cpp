#include "backend/emit/places.h"

#include <utility>

#include "backend/emit/addresses.h"
#include "backend/emit/aggregates.h"
#include "backend/emit/descriptor_index.h"
#include "backend/emit/interface.h"
#include "backend/emit/memory_model.h"
#include "backend/emit/narrow.h"
#include "backend/emit/stages.h"
#include "middle/mir/addresses.h"

namespace gpuc::backend {
namespace {

using Kind = mir::Place::Kind;

SpvId table_for(Emitter& emitter, ConstId constant) {
  SpvId& table = emitter.tables[constant];
  if (table != 0) return table;
  const SpvId type = emitter.declarations.type(emitter.cx.constants[constant].type);
  const SpvId contents = emitter.declarations.constant(constant);
  return table = add_global_variable(emitter, spv::StorageClassPrivate, type, contents);
}

}  // namespace

SpvId load(Body& body, const Pointer& pointer) {
  if (pointer.global) {
    const Variable& variable = body.emitter.variables[pointer.global];
    if (variable.is_transform && pointer.id == variable.id) {
      const SpvId matrix = body.raw(spv::OpLoad, transform_type(body.emitter), {pointer.id});
      return from_transform(body, matrix, pointer.shape.type).id;
    }
  }
  const SpvId held = body.raw(spv::OpLoad, body.declarations.type(pointer.shape), {pointer.id},
                              memory_operands(body.emitter, pointer, Access::Read));
  if (pointer.non_uniform && pointer.storage == spv::StorageClassUniformConstant) {
    body.emitter.writer.decorate(held, spv::DecorationNonUniform);
  }
  return pointer.shape.layout ? change_shape(body, held, pointer.shape, {pointer.shape.type})
                              : held;
}

void store(Body& body, const Pointer& pointer, Value value) {
  if (pointer.global) body.emitter.variables[pointer.global].is_written = true;
  SpvId held = body.id(storable(body, pointer.storage, value));
  if (pointer.shape.layout) held = change_shape(body, held, {pointer.shape.type}, pointer.shape);
  body.code.add(spv::OpStore, {pointer.id, held},
                memory_operands(body.emitter, pointer, Access::Write));
}

Places::Places(Body& body, const mir::Function& function,
               std::function<Value(mir::Operand)> value_of)
    : body_(body),
      function_(function),
      value_of_(std::move(value_of)),
      locals_(function.locals.size()),
      cache_(function.places.size()) {}

Pointer Places::root(const mir::Place& place) {
  Emitter& emitter = body_.emitter;
  if (place.kind == Kind::Parameter) {
    return {body_.parameter(place.index), {function_.parameters[place.index].type}};
  }
  if (place.kind == Kind::Constant) {
    const ConstId constant(place.index);
    return {table_for(emitter, constant),
            {body_.cx.constants[constant].type},
            spv::StorageClassPrivate};
  }
  if (place.kind == Kind::Global) {
    const GlobalId global(place.index);
    const Variable& variable = emitter.variables[global];
    return {variable.id, variable.shape, variable.storage, global};
  }
  const mir::LocalId id(place.index);
  const mir::Local& local = function_.locals[id];
  if (locals_[id] == 0) {
    locals_[id] = body_.variable(body_.declarations.type(local.type));
    if (emitter.options.debug_info) emitter.writer.name(locals_[id], local.name);
  }
  return {locals_[id], {local.type}};
}

Pointer Places::root(const mir::Address& address) {
  const Variable& memory = body_.emitter.variables[address.global];
  return {to_pointer(body_, value_of_(address.low), value_of_(address.high), memory.shape),
          memory.shape, spv::StorageClassPhysicalStorageBuffer, address.global};
}

Value Places::index_of(const mir::Place& place) {
  return place.kind == Kind::Member ? body_.integer(ty::kU32, place.index)
                                    : value_of_(place.element);
}

void Places::select_descriptor(Pointer& pointer, const mir::Place& element) {
  Emitter& emitter = body_.emitter;
  const Value index = index_of(element);
  chain_.push_back(body_.id(index));
  if (index.constant) return;
  pointer.non_uniform = !element.is_uniform;
  add_indexing_needs(emitter, pointer.global, pointer.non_uniform);
}

Places::Path Places::walk(mir::PlaceId id) {
  const mir::Place& place = function_.places[id];
  const auto is_descriptors = [&](const mir::Place& part) {
    return part.kind == Kind::Global &&
           is_descriptor_array(body_.cx.types, body_.emitter.module.globals[GlobalId(part.index)]);
  };
  const auto address = mir::address_of(body_.emitter.module, function_, id);
  const bool is_root = !place.base || (address && address->pointee == id);
  Path path = !is_root ? walk(place.base) : Path{address ? root(*address) : root(place)};
  const auto enter = [&](uint32_t member) {
    path.parent = path.pointer.shape;
    path.pointer.shape = body_.declarations.member(path.parent, member);
  };

  if (is_root) {
    chain_.clear();
    if (is_descriptors(place)) return path;
  } else if (is_descriptors(function_.places[place.base])) {
    select_descriptor(path.pointer, place);
  } else if (body_.cx.types.has_role(path.pointer.shape.type, StructRole::Matrix)) {
    // The array in a cooperative matrix is the matrix itself.
    enter(0);
  } else {
    const Shape outer = path.pointer.shape;
    if (outer.layout && body_.cx.types.is_empty(place.type)) {
      // A buffer leaves out a member of no size, so any variable of its type can stand for it.
      chain_.clear();
      return {{body_.variable(body_.declarations.type(place.type)), {place.type}}};
    }
    const Value index =
        place.kind == Kind::Member
            ? body_.integer(ty::kU32, body_.declarations.position(outer, place.index))
            : value_of_(place.element);
    add_index(body_, outer, index, chain_);
    enter(place.index);
  }
  if (body_.declarations.is_wrapped(path.pointer.shape)) {
    chain_.push_back(body_.declarations.u32(0));
    enter(0);
  }
  return path;
}

Pointer Places::follow(Pointer pointer) {
  if (chain_.empty()) return pointer;
  Declarations& declarations = body_.declarations;
  const SpvId type = declarations.pointer(pointer.storage, declarations.type(pointer.shape));
  pointer.id = body_.raw(spv::OpAccessChain, type, {pointer.id}, chain_);
  if (pointer.non_uniform) body_.emitter.writer.decorate(pointer.id, spv::DecorationNonUniform);
  return pointer;
}

Pointer Places::structure_at(const mir::Place& place) {
  const TypeId halves = body_.cx.types.vector(ty::kU32, 2);
  const Value address = body_.op(spv::OpCompositeConstruct, halves,
                                 {index_of(function_.places[place.base]), index_of(place)});
  return {body_.op(spv::OpConvertUToAccelerationStructureKHR, place.type, {address}).id,
          {place.type},
          spv::StorageClassMax};
}

Pointer Places::pointer(mir::PlaceId place) {
  if (body_.cx.types.kind(function_.places[place].type) == TypeKind::AccelerationStructure &&
      function_.places[function_.root_of(place)].kind == Kind::Constant) {
    return structure_at(function_.places[place]);
  }
  if (cache_[place].block != block_) cache_[place] = {block_, follow(walk(place).pointer)};
  return cache_[place].pointer;
}

/// The value at a place that is no memory, or one with no type if the place is.
Value Places::read_constant(mir::PlaceId id) {
  const mir::Place& place = function_.places[id];
  if (place.kind == Kind::Constant) return body_.constant(ConstId(place.index));
  if (place.kind == Kind::Global) return global_constant(body_, GlobalId(place.index));
  if (!place.base) return {};
  const Value whole = read_constant(place.base);
  if (!whole.type) return {};
  const Value index = index_of(place);
  if (index.constant) {
    const uint64_t at = body_.cx.constants[index.constant].bits;
    if (at < body_.cx.types.member_count(whole.type)) return extract(body_, whole, at);
  }
  if (body_.width(whole.type) == 1) return {};
  return body_.op(spv::OpVectorExtractDynamic, place.type, {whole, index});
}

Value Places::read(mir::PlaceId place) {
  if (const Value known = read_constant(place); known.type) return known;
  // An address in a buffer is one pointer, and has no members there.
  for (mir::PlaceId outer = function_.places[place].base; outer;
       outer = function_.places[outer].base) {
    if (!body_.cx.types.has_role(function_.places[outer].type, StructRole::Address)) continue;
    return extract(body_, read(function_.places[place].base), function_.places[place].index);
  }
  const Pointer from = pointer(place);
  return {from.shape.type, load(body_, from)};
}

Value Places::length(mir::PlaceId place) {
  if (const auto address = mir::address_of(body_.emitter.module, function_, place)) {
    return value_of_(address->length);
  }
  Path path = walk(place);
  if (!path.parent.is_block) {
    body_.emitter.report(Code::unsupported, "the length of an array of descriptors is not known")
        .help("give the array a fixed length, or pass the count in a push constant");
    return body_.integer(ty::kUsize, 0);
  }
  chain_.pop_back();
  path.pointer.shape = path.parent;
  const uint32_t last = body_.declarations.is_wrapped(path.parent)
                            ? 0
                            : body_.cx.types.member_count(path.parent.type) - 1;
  const SpvId block = follow(path.pointer).id;
  return {ty::kUsize,
          body_.raw(spv::OpArrayLength, body_.declarations.type(ty::kUsize), {block, last})};
}

}  // namespace gpuc::backend
