#include "backend/emit/aggregates.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/emit/addresses.h"
#include "backend/emit/operators.h"

namespace gpuc::backend {
namespace {

/// A value of at most this many parts is taken apart on the spot.
constexpr uint32_t kFewParts = 24;

bool is_small(Body& body, TypeId type) { return body.declarations.extent(type).parts <= kFewParts; }

/// The literal indices of a member.
struct MemberPath {
  MemberPath(const Body& body, TypeId aggregate, uint32_t index) : indices{index} {
    if (!body.declarations.is_chunked({aggregate})) return;
    indices[0] = index / kChunk;
    indices[1] = index % kChunk;
    count = 2;
  }
  Words words() const { return {indices, count}; }

  uint32_t indices[2];
  size_t count = 1;
};

Value assemble(Body& body, TypeId type, Words members) {
  return {type, body.declarations.assemble(type, members, [&](SpvId composite, Words parts) {
            return body.raw(spv::OpCompositeConstruct, composite, {}, parts);
          })};
}

/// An array in a variable, since only there can it be indexed at run time.
class ArrayVariable {
 public:
  ArrayVariable(Body& body, Shape shape, SpvId value = 0)
      : id(body.variable(body.declarations.type(shape))),
        body_(body),
        shape_(shape),
        element_(body.declarations.type(body.declarations.member(shape, 0))) {
    if (value != 0) body.code.add(spv::OpStore, {id, value});
  }

  SpvId pointer(Value index) const {
    std::vector<SpvId> chain;
    add_index(body_, shape_, index, chain);
    const SpvId type = body_.declarations.pointer(spv::StorageClassFunction, element_);
    return body_.raw(spv::OpAccessChain, type, {id}, chain);
  }
  SpvId load(Value index) const { return body_.raw(spv::OpLoad, element_, {pointer(index)}); }

  const SpvId id;

 private:
  Body& body_;
  Shape shape_;
  SpvId element_;
};

/// A loop that runs what `each(index)` emits, which must be no branch, for each of an array's.
template <class Each>
void emit_counted_loop(Body& body, TypeId array, Each each) {
  Section& code = body.code;
  const SpvId counter = body.variable(body.declarations.type(ty::kU32));
  const SpvId header = body.emitter.writer.fresh(3);
  const SpvId step = header + 1;
  const SpvId merge = header + 2;
  code.add(spv::OpStore, {counter, body.declarations.u32(0)});
  code.add(spv::OpBranch, {header});
  code.add(spv::OpLabel, {header});
  const Value index = body.op(spv::OpLoad, ty::kU32, {Value{ty::kU32, counter}});
  each(index);
  code.add(spv::OpLoopMerge, {merge, step, spv::LoopControlMaskNone});
  code.add(spv::OpBranch, {step});
  code.add(spv::OpLabel, {step});
  const Value next = body.op(spv::OpIAdd, ty::kU32, {index, body.integer(ty::kU32, 1)});
  code.add(spv::OpStore, {counter, next.id});
  const Value count{ty::kU32, body.declarations.numbers(body.cx.types.arguments(array)[1])};
  const Value more = body.op(spv::OpULessThan, ty::kBool, {next, count});
  code.add(spv::OpBranchConditional, {more.id, header, merge});
  code.add(spv::OpLabel, {merge});
}

SpvId copy_members(Body& body, SpvId value, Shape from, Shape to) {
  Declarations& declarations = body.declarations;
  const uint32_t count = body.cx.types.member_count(from.type);
  std::vector<SpvId> members(
      is_struct(body.cx.types.kind(to.type)) ? declarations.stored_members(to) : count);
  for (uint32_t i = 0; i < count; ++i) {
    const Shape part = declarations.member(from, i);
    const uint32_t at = declarations.position(to, i);
    if (at >= members.size()) continue;
    if (body.cx.types.is_empty(part.type)) {
      members[at] = declarations.null(part.type);
      continue;
    }
    const SpvId member = body.raw(spv::OpCompositeExtract, declarations.type(part),
                                  {value, declarations.position(from, i)});
    members[at] = change_shape(body, member, part, declarations.member(to, i));
  }
  return body.raw(spv::OpCompositeConstruct, declarations.type(to), {}, members);
}

// A variable of a function may have a layout before SPIR-V 1.5, and this is for 1.3 alone.
SpvId copy_elements(Body& body, SpvId value, Shape from, Shape to) {
  Declarations& declarations = body.declarations;
  const ArrayVariable source(body, from, value);
  const ArrayVariable copy(body, to);
  emit_counted_loop(body, from.type, [&](Value index) {
    const SpvId element = change_shape(body, source.load(index), declarations.member(from, 0),
                                       declarations.member(to, 0));
    body.code.add(spv::OpStore, {copy.pointer(index), element});
  });
  return body.raw(spv::OpLoad, declarations.type(to), {copy.id});
}

Value members_equal(Body& body, Value left, Value right) {
  Value all = body.constant(Constants::kTrue);
  for (uint32_t i = 0; i < body.cx.types.member_count(left.type); ++i) {
    const Value one = extract(body, left, i);
    const Value same = whole_equal(body, one, extract(body, right, i));
    all = i == 0 ? same : body.op(spv::OpLogicalAnd, ty::kBool, {all, same});
  }
  return all;
}

Value elements_equal(Body& body, Value left, Value right) {
  const Type array = body.cx.types[left.type];
  const ArrayVariable lefts(body, {left.type}, left.id);
  const ArrayVariable rights(body, {right.type}, right.id);
  const Value result{ty::kBool, body.variable(body.declarations.type(ty::kBool))};
  body.code.add(spv::OpStore, {result.id, body.declarations.constant(Constants::kTrue)});
  emit_counted_loop(body, left.type, [&](Value index) {
    const Value one{array.element, lefts.load(index)};
    const Value same = whole_equal(body, one, {array.element, rights.load(index)});
    const Value so_far = body.op(spv::OpLoad, ty::kBool, {result});
    body.code.add(spv::OpStore,
                  {result.id, body.op(spv::OpLogicalAnd, ty::kBool, {so_far, same}).id});
  });
  return body.op(spv::OpLoad, ty::kBool, {result});
}

/// No instruction can list the elements of an open array.
Value fill(Body& body, TypeId type, Value member) {
  const auto write = [&](Body& helper) {
    const ArrayVariable array(helper, {type});
    emit_counted_loop(helper, type, [&](Value index) {
      helper.code.add(spv::OpStore, {array.pointer(index), helper.parameter(0)});
    });
    helper.code.add(spv::OpReturnValue,
                    {helper.raw(spv::OpLoad, helper.declarations.type(type), {array.id})});
  };
  const SpvId array_type = body.declarations.type(type);
  const SpvId member_type = body.declarations.type(member.type);
  return {type,
          call_helper(body, Helper::Fill, array_type, {member_type}, {body.id(member)}, write)};
}

/// The library's struct and the array in it are one type to SPIR-V.
bool is_cooperative(const Body& body, TypeId type) {
  return body.cx.types.has_role(type, StructRole::Matrix);
}

void write_select(Body& body) {
  Section& code = body.code;
  const SpvId taken = body.emitter.writer.fresh(2);
  const SpvId merge = taken + 1;
  code.add(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  code.add(spv::OpBranchConditional, {body.parameter(0), taken, merge});
  code.add(spv::OpLabel, {taken});
  code.add(spv::OpReturnValue, {body.parameter(1)});
  code.add(spv::OpLabel, {merge});
  code.add(spv::OpReturnValue, {body.parameter(2)});
}

}  // namespace

Value construct(Body& body, TypeId type, Values members) {
  if (is_cooperative(body, type)) return {type, body.id(members[0])};
  if (std::ranges::all_of(members, [](const Value& member) { return bool{member.constant}; })) {
    std::vector<ConstId> constants;
    for (const Value& member : members) constants.push_back(member.constant);
    return body.constant(body.cx.constants.aggregate(type, constants));
  }
  return assemble(body, type, body.ids(members));
}

Value repeat(Body& body, TypeId type, Value member) {
  if (is_share(body.cx.types, type)) return body.op(spv::OpCompositeConstruct, type, {member});
  if (body.cx.types.open_length(type)) return fill(body, type, member);
  const uint32_t count = body.cx.types[type].count;
  if (count == 0) return construct(body, type, {});
  if (member.constant) return body.constant(body.cx.constants.repeat(type, member.constant));
  return assemble(body, type, std::vector<SpvId>(count, member.id));
}

Value extract(Body& body, Value aggregate, uint32_t index) {
  if (aggregate.constant) return body.constant(body.cx.constants.member(aggregate.constant, index));
  const TypeId type = body.cx.types.member(aggregate.type, index);
  if (is_cooperative(body, aggregate.type)) return {type, aggregate.id};
  return {type, body.raw(spv::OpCompositeExtract, body.declarations.type(type), {aggregate.id},
                         MemberPath(body, aggregate.type, index).words())};
}

Value insert(Body& body, Value aggregate, uint32_t index, Value member) {
  if (is_cooperative(body, aggregate.type)) return {aggregate.type, body.id(member)};
  const SpvId type = body.declarations.type(aggregate.type);
  return {aggregate.type,
          body.raw(spv::OpCompositeInsert, type, {body.id(member), body.id(aggregate)},
                   MemberPath(body, aggregate.type, index).words())};
}

Value swizzle(Body& body, TypeId type, Value vector, uint32_t components) {
  uint32_t indices[4];
  for (uint32_t i = 0; i < 4; ++i) indices[i] = components >> (8 * i) & 0xFF;
  if (body.width(type) == 1) return extract(body, vector, indices[0]);
  const SpvId source = body.id(vector);
  return {type, body.raw(spv::OpVectorShuffle, body.declarations.type(type), {source, source},
                         Words(indices, body.width(type)))};
}

void add_index(Body& body, Shape array, Value index, std::vector<SpvId>& chain) {
  if (!body.declarations.is_chunked(array)) {
    chain.push_back(body.id(index));
  } else if (index.constant) {
    const MemberPath path(body, array.type, body.cx.constants[index.constant].bits);
    for (const uint32_t part : path.words()) chain.push_back(body.declarations.u32(part));
  } else {
    const Value bits = body.integer(ty::kU32, kChunkBits);
    const Value mask = body.integer(ty::kU32, kChunk - 1);
    chain.push_back(body.op(spv::OpShiftRightLogical, ty::kU32, {index, bits}).id);
    chain.push_back(body.op(spv::OpBitwiseAnd, ty::kU32, {index, mask}).id);
  }
}

SpvId change_shape(Body& body, SpvId value, Shape from, Shape to) {
  Declarations& declarations = body.declarations;
  const SpvId from_type = declarations.type(from);
  const SpvId to_type = declarations.type(to);
  if (from_type == to_type) return value;
  if (declarations.is_pointer(from)) return from_pointer(body, value, from.type);
  if (declarations.is_pointer(to)) return to_pointer(body, {from.type, value}, to_type);
  if (declarations.extent(from.type).has_chunks) {
    throw PastLimit{fmt::format(
        "an array of more than {} elements can be copied to or from a buffer only in a loop",
        kLongestArray)};
  }
  const bool has_addresses = declarations.extent(from.type).has_addresses;
  const bool is_reordered =
      has_addresses || declarations.layouts[from.layout ? from.layout : to.layout].is_reordered;
  // Mesa 22 rejects an `OpCopyLogical` of a block that has no name.
  if (body.emitter.has_spirv_1_4() && !from.is_block && !to.is_block && !is_reordered) {
    return body.raw(spv::OpCopyLogical, to_type, {value});
  }
  if (is_small(body, from.type)) return copy_members(body, value, from, to);
  return call_helper(body, Helper::Copy, to_type, {from_type}, {value}, [&](Body& helper) {
    const bool loops =
        is_array(body.cx.types.kind(from.type)) && !body.emitter.has_spirv_1_4() && !has_addresses;
    const auto copy = loops ? copy_elements : copy_members;
    helper.code.add(spv::OpReturnValue, {copy(helper, helper.parameter(0), from, to)});
  });
}

Value whole_equal(Body& body, Value left, Value right) {
  const TypeId type = left.type;
  if (!is_aggregate(body.cx.types, type)) return binary(body, BinaryOp::Eq, ty::kBool, left, right);
  if (const TypeId matrix = matrix_in(body.cx.types, type)) {
    body.emitter
        .report(Code::invalid_operator,
                fmt::format("`==` does not apply to `{}`", body.cx.types.name(matrix)))
        .help("compare each lane's elements, and join the answers with `subgroup_all`");
    return body.constant(Constants::kTrue);
  }
  if (is_small(body, type)) return members_equal(body, left, right);
  const SpvId operand_type = body.declarations.type(type);
  const SpvId result_type = body.declarations.type(ty::kBool);
  const auto write = [&](Body& helper) {
    const auto equal = is_array(body.cx.types.kind(type)) ? elements_equal : members_equal;
    const Value same = equal(helper, {type, helper.parameter(0)}, {type, helper.parameter(1)});
    helper.code.add(spv::OpReturnValue, {helper.id(same)});
  };
  return {ty::kBool, call_helper(body, Helper::Equal, result_type, {operand_type, operand_type},
                                 {body.id(left), body.id(right)}, write)};
}

Value select(Body& body, Value condition, Value if_true, Value if_false) {
  const TypeId type = if_true.type;
  // Before SPIR-V 1.4 it takes only scalars, and vectors with a mask. It never takes a cooperative
  // matrix, so what is open goes the same way.
  if (!body.emitter.has_spirv_1_4() || open_part(body.cx.types, type)) {
    if (is_aggregate(body.cx.types, type)) {
      const SpvId operand_type = body.declarations.type(type);
      const SpvId condition_type = body.declarations.type(ty::kBool);
      return {type,
              call_helper(body, Helper::Select, operand_type,
                          {condition_type, operand_type, operand_type},
                          {body.id(condition), body.id(if_true), body.id(if_false)}, write_select)};
    }
    condition = widen(body, condition, type);
  }
  return body.op(spv::OpSelect, type, {condition, if_true, if_false});
}

}  // namespace gpuc::backend
