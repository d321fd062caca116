#include "backend/device/sim/decode/types.h"

#include <algorithm>
#include <string>

#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/newer.h"

namespace gpuc::sim {
namespace {

constexpr uint32_t kMaxDepth = 1024;

Format format_of(run::Scalar scalar) {
  if (scalar.bytes >= 4) return scalar.bytes == 8 ? Format::Wide : Format::Word;
  if (scalar.number != run::Number::Float) return scalar.bytes == 1 ? Format::Int8 : Format::Int16;
  switch (scalar.encoding) {
    case run::FloatEncoding::BFloat16: return Format::BFloat16;
    case run::FloatEncoding::E4M3: return Format::E4M3;
    case run::FloatEncoding::E5M2: return Format::E5M2;
    case run::FloatEncoding::Ieee: break;
  }
  return Format::Half;
}

void make_scalar(Type& type, Format format) {
  type.format = format;
  type.words = words_in(format);
  type.bytes = type.alignment = bytes_in(format);
}

uint32_t aligned(uint32_t bytes, uint32_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

void lacks(std::string_view what) { throw Lack("the simulator lacks " + std::string(what)); }

/// Appends `count` parts, and gives the byte at which the first begins.
uint32_t Types::include(Type& whole, uint32_t part, uint64_t count) {
  // A struct may name the type of a device address before that is declared.
  if (!types_.contains(part)) add(module_.def(part), 0);
  const Type& type = types_.at(part);
  count = std::min<uint64_t>(count, UINT32_MAX);
  const uint32_t offset = aligned(whole.bytes, type.alignment);
  whole.words = std::min<uint64_t>(whole.words + type.words * count, kMaxWords + 1);
  whole.bytes = std::min(offset + type.bytes * count, uint64_t{kMaxWords} * 8);
  whole.alignment = std::max(whole.alignment, type.alignment);
  whole.depth = std::max(whole.depth, type.depth + 1);
  if (!type.lacking.empty()) whole.lacking = type.lacking;
  if (whole.depth > kMaxDepth) whole.lacking = "room for types nested more than 1024 deep";
  return offset;
}

void Types::add(const spirv::Instruction& declaration, uint64_t length) {
  Type type{.kind = declaration.opcode};
  const bool is_shared = declaration.opcode == spirv::kOpTypeCooperativeMatrix;
  switch (is_shared ? spv::OpTypeVector : declaration.opcode) {
    case spv::OpTypeVoid:
    case spv::OpTypeFunction: break;
    case spv::OpTypeBool:
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage: make_scalar(type, Format::Word); break;
    case spv::OpTypeInt:
    case spv::OpTypeFloat: {
      const run::Scalar scalar = run::scalar_of(module_, declaration.result);
      make_scalar(type, format_of(scalar));
      type.is_float = scalar.number == run::Number::Float;
      type.is_signed = scalar.number == run::Number::Int;
      break;
    }
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: {
      type.element = declaration.operand(0);
      type.length = is_shared ? std::min<uint64_t>(length, kMaxWords) : declaration.operand(1);
      if (type.length == 0)
        type.lacking = "cooperative matrices that are empty, or that a whole workgroup holds";
      include(type, type.element, type.length);
      const Type& element = types_.at(type.element);
      type.format = element.format;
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
        type.member_offsets.push_back(include(type, member, 1));
      }
      type.bytes = aligned(type.bytes, type.alignment);
      break;
    case spv::OpTypePointer:
      make_scalar(type, Format::Wide);
      type.element = declaration.operand(1);
      break;
    default: type.lacking = spirv::opcode_name(declaration.opcode);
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
  Layout layout{.type = type.members[index], .packing = whole.packing};
  if (whole.packing == Packing::Registers) return {layout, type.member_starts[index]};
  if (whole.packing == Packing::Natural) return {layout, type.member_offsets[index]};
  const run::MemberLayout declared = run::member_layout(module_, whole.type, index);
  layout.matrix = declared.matrix;
  return {layout, declared.offset};
}

Part Types::element(Layout whole) const {
  const Type& type = (*this)[whole.type];
  Layout layout = whole;
  layout.type = type.element;
  const Type& element = (*this)[type.element];
  if (whole.packing == Packing::Registers) return {layout, element.words};
  if (whole.packing == Packing::Natural) return {layout, element.bytes};
  if (type.kind == spv::OpTypeMatrix && whole.matrix.stride == 0) {
    lacks("variable pointers to matrices in buffers");
  }
  const uint32_t stride = run::element_stride(module_, whole.type, whole.matrix);
  return {layout, stride != 0 ? stride : element.bytes};
}

void Types::add_cells(Layout layout, uint32_t base, std::vector<Cell>& cells) const {
  const Type& type = (*this)[layout.type];
  if (type.words == 0) return;
  if (type.kind == spv::OpTypeStruct) {
    for (uint32_t i = 0; i < type.members.size(); ++i) {
      const Part part = member(layout, i);
      add_cells(part.layout, base + part.distance, cells);
    }
  } else if (type.length != 0) {
    const Part part = element(layout);
    for (uint32_t i = 0; i < type.length; ++i) {
      add_cells(part.layout, base + i * part.distance, cells);
    }
  } else {
    cells.push_back({base, type.format});
  }
}

std::vector<Cell> Types::cells(Layout layout) const {
  if ((*this)[layout.type].words > kMaxWords) lacks("room for a value of over 16 MiB");
  std::vector<Cell> cells;
  add_cells(layout, 0, cells);
  return cells;
}

uint64_t Types::extent(Layout layout) const {
  uint64_t end = 0;
  for (const Cell& cell : cells(layout)) {
    end = std::max(end, uint64_t{cell.offset} + bytes_in(cell.format));
  }
  return end;
}

}  // namespace gpuc::sim
