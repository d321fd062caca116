#include "backend/emit/declarations.h"

#include <algorithm>

#include "backend/spirv/read/newer.h"
#include "frontend/base/error.h"

namespace gpuc::backend {
namespace {

/// The validator allows 255 nested structs, and as many indices in an access chain. A block and an
/// array of descriptors may add one each.
constexpr uint32_t kTypeDepth = 250;
constexpr uint32_t kStructMembers = 16383;
constexpr uint32_t kManyParts = 1 << 20;

bool is_basic_format(uint32_t format) {
  return format <= spv::ImageFormatRgba8Snorm ||
         (spv::ImageFormatRgba32i <= format && format <= spv::ImageFormatR32i) ||
         (spv::ImageFormatRgba32ui <= format && format <= spv::ImageFormatR32ui);
}

}  // namespace

Declarations::TypeEntry& Declarations::known(TypeId type) {
  if (type.index >= types_.size()) types_.resize(cx_.types.size());
  return types_[type.index];
}

Extent Declarations::measure(TypeId type, uint32_t above) {
  check_limit(above + known(type).extent.depth, kTypeDepth, "a type here nests", "levels deep");
  if (known(type).extent.parts != 0) return known(type).extent;

  const Types& types = cx_.types;
  Extent whole{0, 1, is_chunked({type}), types.has_role(type, StructRole::Address)};
  const uint32_t levels = whole.has_chunks ? 2 : 1;
  const auto add = [&](TypeId member, uint64_t count) {
    const Extent part = measure(member, above + levels);
    whole.depth = std::max(whole.depth, part.depth + levels);
    whole.parts = std::min<uint64_t>(whole.parts + count * part.parts, kManyParts);
    whole.has_chunks |= part.has_chunks;
    whole.has_addresses |= part.has_addresses;
  };
  if (is_struct(types.kind(type))) {
    for (uint32_t i = 0; i < types.member_count(type); ++i) add(types.member(type, i), 1);
  } else if (types[type].element && types.kind(type) != TypeKind::Vector) {
    add(types[type].element, types.open_length(type) ? kManyParts : types[type].count);
  }
  return known(type).extent = whole;
}

bool Declarations::is_wrapped(Shape shape) const {
  return shape.is_block && (!is_struct(cx_.types.kind(shape.type)) ||
                            cx_.types.has_role(shape.type, StructRole::Address));
}

bool Declarations::is_pointer(Shape shape) const {
  return shape.layout && !shape.is_block && cx_.types.has_role(shape.type, StructRole::Address);
}

bool Declarations::is_chunked(Shape shape) const {
  const Type type = cx_.types[shape.type];
  return type.kind == TypeKind::Array && type.count > kLongestArray && !shape.layout &&
         !cx_.types.is_opaque(shape.type);
}

Shape Declarations::member(Shape shape, uint32_t index) const {
  if (is_wrapped(shape)) return {shape.type, shape.layout};
  const TypeId type = cx_.types.member(shape.type, index);
  if (!shape.layout) return {type};
  const Layout layout = layouts[shape.layout];
  return {type,
          layout.members.empty() ? layout.element : layouts.member(shape.layout, index).layout};
}

uint32_t Declarations::position(Shape shape, uint32_t index) const {
  const bool is_placed =
      shape.layout && is_struct(cx_.types.kind(shape.type)) && !is_wrapped(shape);
  return is_placed ? layouts.member(shape.layout, index).position : index;
}

uint32_t Declarations::stored_members(Shape shape) const {
  if (is_wrapped(shape)) return 1;
  const bool is_placed = shape.layout && is_struct(cx_.types.kind(shape.type));
  return is_placed ? layouts[shape.layout].stored_members : cx_.types.member_count(shape.type);
}

SpvId Declarations::type(TypeId type) {
  if (const SpvId id = known(type).id) return id;
  extent(type);
  const SpvId id = declare(type);
  return known(type).id = id;
}

SpvId Declarations::type(Shape shape) {
  const TypeKind kind = cx_.types.kind(shape.type);
  if (!shape.layout || !(shape.is_block || is_struct(kind) || is_array(kind))) {
    return type(shape.type);
  }
  if (is_pointer(shape)) {
    return address(pointee(cx_.types.arguments(shape.type)[0], layouts[shape.layout].rules));
  }
  const uint64_t key = uint64_t{shape.layout.index} << 1 | (shape.is_block ? 1 : 0);
  if (const auto found = laid_out_.find(key); found != laid_out_.end()) return found->second;
  const SpvId id = shape.is_block || is_struct(kind) ? declare_struct(shape) : declare_array(shape);
  // Through an address in it, the type may have been declared meanwhile.
  return laid_out_.try_emplace(key, id).first->second;
}

Shape Declarations::pointee(TypeId type, Rules rules) {
  return {type, layouts.of(type, rules == Rules::Rust ? rules : Rules::Std430), true};
}

SpvId Declarations::address(Shape pointee) {
  constexpr spv::StorageClass kStorage = spv::StorageClassPhysicalStorageBuffer;
  if (const auto found = addresses_.find(pointee.layout); found != addresses_.end())
    return found->second;
  needs_.add(Need::DeviceAddress);
  const SpvId id = addresses_[pointee.layout] = writer_.fresh();
  // The block may hold an address of its own type. And unless the pointer is declared ahead, the
  // validator takes it for one of the narrow numbers that it leads to.
  writer_.declarations.add(spv::OpTypeForwardPointer, {id, kStorage});
  const SpvId block = type(pointee);
  writer_.declarations.add(spv::OpTypePointer, {id, kStorage, block});
  return id;
}

SpvId Declarations::matrix(TypeId share) {
  needs_.add(Need::CooperativeMatrix);
  // The library's arguments are the element, the use, the rows and the columns.
  const std::span<const TypeId> in = formula_of(cx_.types, share).operands;
  return writer_.intern(
      spirv::kOpTypeCooperativeMatrix, 0,
      {type(in[0]), u32(spv::ScopeSubgroup), numbers(in[2]), numbers(in[3]), numbers(in[1])});
}

SpvId Declarations::result_type(TypeId result) {
  return is_void(result) ? writer_.intern(spv::OpTypeVoid, 0) : type(result);
}

SpvId Declarations::pointer(spv::StorageClass storage, SpvId pointee) {
  return writer_.intern(spv::OpTypePointer, 0, {storage, pointee});
}

SpvId Declarations::plain_array(SpvId element, uint32_t length) {
  if (length == 0) return writer_.intern(spv::OpTypeRuntimeArray, 0, {element});
  return writer_.intern(spv::OpTypeArray, 0, {element, u32(length)});
}

SpvId Declarations::declare(TypeId id) {
  id = without_idle_sampler(cx_.types, id);
  if (cx_.types.has_role(id, StructRole::RayQuery)) {
    needs_.add(Need::RayQuery);
    return writer_.intern(spv::OpTypeRayQueryKHR, 0);
  }
  const Type info = cx_.types[id];
  switch (info.kind) {
    case TypeKind::Bool:
    case TypeKind::U8:
    case TypeKind::I8:
    case TypeKind::U16:
    case TypeKind::I16:
    case TypeKind::U32:
    case TypeKind::I32:
    case TypeKind::Usize:
    case TypeKind::Isize:
    case TypeKind::U64:
    case TypeKind::I64:
    case TypeKind::F16:
    case TypeKind::F32:
    case TypeKind::F64:
    case TypeKind::Enum: return declare_scalar(cx_.types.scalar_of(id));
    case TypeKind::Never: return type(ty::kUnit);
    case TypeKind::Tuple:
    case TypeKind::Struct:
      return cx_.types.has_role(id, StructRole::Matrix) ? type(cx_.types.member(id, 0))
                                                        : declare_struct({id});
    case TypeKind::Vector:
      return writer_.intern(spv::OpTypeVector, 0, {type(info.element), info.count});
    case TypeKind::Matrix:
      return writer_.intern(spv::OpTypeMatrix, 0, {type(info.element), info.count});
    case TypeKind::Array:
      if (const TypeId length = cx_.types.open_length(id)) {
        if (is_share(cx_.types, id)) return matrix(length);
        return writer_.intern(spv::OpTypeArray, 0, {type(info.element), numbers(length)});
      }
      if (is_chunked({id})) {
        return plain_array(plain_array(type(info.element), kChunk), (info.count - 1) / kChunk + 1);
      }
      // SPIR-V has no empty array. Nothing can tell that this one has an element.
      return plain_array(type(info.element), std::max(info.count, 1U));
    case TypeKind::Image: return declare_image(cx_.types.image_info(id));
    case TypeKind::Sampler: return writer_.intern(spv::OpTypeSampler, 0);
    case TypeKind::AccelerationStructure:
      needs_.add(Need::AccelerationStructure);
      return writer_.intern(spv::OpTypeAccelerationStructureKHR, 0);
    case TypeKind::SampledImage:
      return writer_.intern(spv::OpTypeSampledImage, 0, {type(info.element)});
    case TypeKind::Parameter:
    case TypeKind::Projection:
    case TypeKind::Hidden:
    case TypeKind::Variable:
    case TypeKind::Value:
    case TypeKind::Formula:
    case TypeKind::Text:
    case TypeKind::Code:
    case TypeKind::Item:
    case TypeKind::Error:
    case TypeKind::Slice:
    case TypeKind::RuntimeArray:
    case TypeKind::Reference: break;
  }
  throw InternalError("a value of type `" + cx_.types.name(id) + "` reached the backend");
}

SpvId Declarations::declare_scalar(TypeId type) {
  if (type == ty::kBool) return writer_.intern(spv::OpTypeBool, 0);
  const uint32_t bits = Types::bits(type);
  has_narrow_types |= bits < 32;
  if (bits == 64) needs_.add(Types::is_float(type) ? Need::Float64 : Need::Int64);
  if (Types::is_float(type)) return writer_.intern(spv::OpTypeFloat, 0, {bits});
  return writer_.intern(spv::OpTypeInt, 0, {bits, Types::is_signed(type) ? 1U : 0U});
}

SpvId Declarations::declare_image(const ImageInfo& image) {
  const bool sampled = is_sampled(image);
  const bool storage = !sampled && image.dim != ImageDim::Subpass;
  // Only a storage image's format means anything, and naming one can cost a capability.
  const uint32_t format = storage ? image.format : 0;
  if (!is_basic_format(format)) needs_.add(Need::ExtendedFormats);
  if (image.dim == ImageDim::D1) needs_.add(sampled ? Need::Sampled1D : Need::Image1D);
  if (image.dim == ImageDim::Buffer) needs_.add(sampled ? Need::SampledBuffer : Need::ImageBuffer);
  if (image.dim == ImageDim::Subpass) needs_.add(Need::InputAttachment);
  if (image.dim == ImageDim::Cube && image.arrayed) {
    needs_.add(sampled ? Need::SampledCubeArray : Need::ImageCubeArray);
  }
  if (storage && image.multisampled) {
    needs_.add(Need::StorageImageMultisample);
    if (image.arrayed) needs_.add(Need::ImageMSArray);
  }
  return writer_.intern(
      spv::OpTypeImage, 0,
      {type(image.scalar), static_cast<uint32_t>(image.dim), image.depth == Known::Yes ? 1U : 0U,
       image.arrayed ? 1U : 0U, image.multisampled ? 1U : 0U, sampled ? 1U : 2U, format});
}

SpvId Declarations::declare_array(Shape shape) {
  const Type info = cx_.types[shape.type];
  const SpvId element = type(member(shape, 0));
  const SpvId id = writer_.fresh();
  if (info.kind == TypeKind::Slice) {
    writer_.declarations.add(spv::OpTypeRuntimeArray, {id, element});
  } else {
    writer_.declarations.add(spv::OpTypeArray, {id, element, u32(info.count)});
  }
  writer_.decorate(id, spv::DecorationArrayStride,
                   {static_cast<uint32_t>(layouts[shape.layout].stride)});
  return id;
}

SpvId Declarations::declare_struct(Shape shape) {
  const bool wrapped = is_wrapped(shape);
  const uint32_t count = wrapped ? 1 : cx_.types.member_count(shape.type);
  check_limit(count, kStructMembers, "a struct or tuple here has", "fields");
  std::vector<SpvId> members(stored_members(shape));
  for (uint32_t i = 0; i < count; ++i) {
    if (is_stored(shape, i)) members[position(shape, i)] = type(member(shape, i));
  }
  // Mesa makes no pipeline for a function that takes an empty struct. No buffer holds one.
  if (members.empty()) members.push_back(type(ty::kU32));
  const SpvId id = writer_.fresh();
  writer_.declarations.add(spv::OpTypeStruct, {id}, members);

  if (shape.is_block) writer_.decorate(id, spv::DecorationBlock);
  for (uint32_t i = 0; shape.layout && i < count; ++i) {
    if (!is_stored(shape, i)) continue;
    decorate_member(id, position(shape, i),
                    wrapped ? MemberLayout{shape.layout, 0} : layouts.member(shape.layout, i));
  }
  // Even without `-g`: Mesa 22 takes an `OpCopyLogical` only between structs of one name.
  name_struct(id, shape);
  return id;
}

void Declarations::decorate_member(SpvId id, uint32_t index, MemberLayout member) {
  writer_.decorate_member(id, index, spv::DecorationOffset, {static_cast<uint32_t>(member.offset)});
  // A matrix's stride stands on the struct member that holds it, even through arrays.
  Layout inner = layouts[member.layout];
  while (is_array(cx_.types.kind(inner.type))) inner = layouts[inner.element];
  if (cx_.types.kind(inner.type) != TypeKind::Matrix) return;
  writer_.decorate_member(id, index, spv::DecorationColMajor);
  writer_.decorate_member(id, index, spv::DecorationMatrixStride,
                          {static_cast<uint32_t>(inner.stride)});
}

void Declarations::name_struct(SpvId id, Shape shape) {
  if (cx_.types.kind(shape.type) != TypeKind::Struct || is_wrapped(shape)) return;
  const StructInfo& info = cx_.types.struct_info(shape.type);
  writer_.name(id, info.name);
  for (uint32_t i = 0; i < info.fields.size(); ++i) {
    if (is_stored(shape, i)) writer_.name_member(id, position(shape, i), info.fields[i].name);
  }
}

SpvId Declarations::u32(uint32_t value) {
  return writer_.intern(spv::OpConstant, type(ty::kU32), {value});
}

SpvId Declarations::null(TypeId of) { return writer_.intern(spv::OpConstantNull, type(of)); }

SpvId Declarations::constant(ConstId constant) {
  if (constant.index >= constants_.size()) constants_.resize(cx_.constants.size() * 2);
  if (const SpvId id = constants_[constant.index]) return id;
  const SpvId id = declare_constant(constant);
  return constants_[constant.index] = id;
}

SpvId Declarations::declare_constant(ConstId id) {
  const Constant value = cx_.constants[id];
  const SpvId of = type(value.type);
  const TypeKind kind = cx_.types.kind(value.type);
  if (value.type == ty::kBool) {
    return writer_.intern(value.bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, of);
  }
  if (Types::is_scalar(value.type) || kind == TypeKind::Enum) {
    return writer_.intern(spv::OpConstant, of,
                          literal_words(cx_.types.scalar_of(value.type), value.bits));
  }
  if (cx_.types.has_role(value.type, StructRole::Matrix)) {
    return constant(cx_.constants.member(id, 0));
  }
  if (is_share(cx_.types, value.type)) {
    return writer_.intern(spv::OpConstantComposite, of, {constant(cx_.constants.member(id, 0))});
  }
  const uint32_t count = cx_.types.member_count(value.type);
  if (count == 0) return null(value.type);
  // Zeros are listed too: spirv-opt crashes when it folds an insertion into a null array.
  std::vector<SpvId> members(count, constant(cx_.constants.member(id, 0)));
  for (uint32_t i = 1; i < value.members.size; ++i) {
    members[i] = constant(cx_.constants.member(id, i));
  }
  return assemble(value.type, members, [&](SpvId composite, Words parts) {
    return writer_.intern(spv::OpConstantComposite, composite, parts);
  });
}

}  // namespace gpuc::backend
