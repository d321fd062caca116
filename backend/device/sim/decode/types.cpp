#include "backend/device/sim/decode/types.h"

#include <algorithm>
#include <string>

#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

constexpr uint32_t kWordBytes = 4;
constexpr uint32_t kMaxDepth = 1024;

}  // namespace

void lacks(std::string_view what) { throw Failure("the simulator lacks " + std::string(what)); }

void Types::include(Type& whole, uint32_t part, uint64_t count) const {
  const auto found = types_.find(part);
  if (found == types_.end()) {
    whole.lacking = "pointers to device addresses";
    return;
  }
  const Type& type = found->second;
  const uint64_t words = whole.words + type.words * std::min<uint64_t>(count, UINT32_MAX);
  whole.words = std::min<uint64_t>(words, kMaxWords + 1);
  whole.depth = std::max(whole.depth, type.depth + 1);
  if (!type.lacking.empty()) whole.lacking = type.lacking;
  if (whole.depth > kMaxDepth) whole.lacking = "room for types nested more than 1024 deep";
}

void Types::add(const spirv::Instruction& declaration, uint64_t length) {
  Type type{.kind = declaration.opcode};
  switch (declaration.opcode) {
    case spv::OpTypeVoid:
    case spv::OpTypeFunction: break;
    case spv::OpTypeBool:
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage: type.words = 1; break;
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
      type.words = declaration.operand(0) / 32;
      type.is_wide = type.words == 2;
      type.is_float = declaration.opcode == spv::OpTypeFloat;
      type.is_signed = !type.is_float && declaration.operand(1) != 0;
      if (type.words == 0) type.lacking = "8-bit and 16-bit numbers";
      break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: {
      type.element = declaration.operand(0);
      type.length = declaration.operand(1);
      include(type, type.element, type.length);
      const Type& element = types_.at(type.element);
      type.is_wide = element.is_wide;
      type.is_float = element.is_float;
      type.is_signed = element.is_signed;
      break;
    }
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
      type.element = declaration.operand(0);
      type.length = std::min<uint64_t>(length, INT32_MAX);
      include(type, type.element, length);
      if (type.kind == spv::OpTypeArray && (length == 0 || length > INT32_MAX)) {
        type.lacking = "arrays whose length is not from 1 to 2147483647";
      }
      break;
    case spv::OpTypeStruct:
      type.members = declaration.operands;
      for (const uint32_t member : type.members) {
        type.member_starts.push_back(type.words);
        include(type, member, 1);
      }
      break;
    case spv::OpTypePointer:
      type.words = 2;
      type.element = declaration.operand(1);
      if (declaration.operand(0) == spv::StorageClassPhysicalStorageBuffer) {
        type.lacking = "pointers to device addresses";
      }
      break;
    default: return;
  }
  types_[declaration.result] = std::move(type);
}

const Type& Types::operator[](uint32_t id) const {
  const auto found = types_.find(id);
  if (found == types_.end()) lacks(spirv::opcode_name(module_.def(id).opcode));
  if (!found->second.lacking.empty()) lacks(found->second.lacking);
  return found->second;
}

bool Types::fits(uint32_t id) const {
  const auto found = types_.find(id);
  return found != types_.end() && found->second.lacking.empty() && found->second.words <= kMaxWords;
}

Part Types::member(Layout whole, uint32_t index) const {
  const Type& type = (*this)[whole.type];
  Layout layout{.type = type.members[index], .is_explicit = whole.is_explicit};
  if (!whole.is_explicit) return {layout, type.member_starts[index]};
  const run::MemberLayout declared = run::member_layout(module_, whole.type, index);
  layout.matrix = declared.matrix;
  return {layout, declared.offset / kWordBytes};
}

Part Types::element(Layout whole) const {
  const Type& type = (*this)[whole.type];
  Layout layout = whole;
  layout.type = type.element;
  const uint32_t packed = (*this)[type.element].words;
  if (!whole.is_explicit) return {layout, packed};
  if (type.kind == spv::OpTypeMatrix && whole.matrix.stride == 0) {
    lacks("variable pointers to matrices in buffers");
  }
  const uint32_t stride = run::element_stride(module_, whole.type, whole.matrix);
  return {layout, stride != 0 ? stride / kWordBytes : packed};
}

void Types::add_offsets(Layout layout, uint32_t base, std::vector<uint32_t>& offsets) const {
  const Type& type = (*this)[layout.type];
  if (type.words == 0) return;
  if (type.kind == spv::OpTypeStruct) {
    for (uint32_t i = 0; i < type.members.size(); ++i) {
      const Part part = member(layout, i);
      add_offsets(part.layout, base + part.words, offsets);
    }
  } else if (type.length != 0) {
    const Part part = element(layout);
    for (uint32_t i = 0; i < type.length; ++i) {
      add_offsets(part.layout, base + i * part.words, offsets);
    }
  } else {
    for (uint32_t i = 0; i < type.words; ++i) offsets.push_back(base + i);
  }
}

std::vector<uint32_t> Types::word_offsets(Layout layout) const {
  if ((*this)[layout.type].words > kMaxWords) lacks("room for a value of over 16 MiB");
  std::vector<uint32_t> offsets;
  add_offsets(layout, 0, offsets);
  return offsets;
}

uint64_t Types::extent(Layout layout) const {
  const std::vector<uint32_t> offsets = word_offsets(layout);
  return offsets.empty() ? 0 : uint64_t{std::ranges::max(offsets)} + 1;
}

}  // namespace gpuc::sim
