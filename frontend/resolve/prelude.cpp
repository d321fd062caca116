#include "frontend/resolve/prelude.h"

#include <algorithm>

namespace gpuc::sema {
namespace {

using enum PreludeName::Kind;

// clang-format off
constexpr PreludeName kPrelude[] = {
    {"bool", Type, ty::kBool}, {"f32", Type, ty::kF32}, {"f64", Type, ty::kF64},
    {"u32", Type, ty::kU32}, {"u64", Type, ty::kU64}, {"usize", Type, ty::kUsize},
    {"i32", Type, ty::kI32}, {"i64", Type, ty::kI64}, {"isize", Type, ty::kIsize},
    {"Vec2", Type, ty::kF32, 2}, {"Vec3", Type, ty::kF32, 3}, {"Vec4", Type, ty::kF32, 4},
    {"IVec2", Type, ty::kI32, 2}, {"IVec3", Type, ty::kI32, 3}, {"IVec4", Type, ty::kI32, 4},
    {"UVec2", Type, ty::kU32, 2}, {"UVec3", Type, ty::kU32, 3}, {"UVec4", Type, ty::kU32, 4},
    {"BVec2", Type, ty::kBool, 2}, {"BVec3", Type, ty::kBool, 3}, {"BVec4", Type, ty::kBool, 4},
    {"DVec2", Type, ty::kF64, 2}, {"DVec3", Type, ty::kF64, 3}, {"DVec4", Type, ty::kF64, 4},
    {"Mat2", Type, ty::kF32, 2, 2}, {"Mat3", Type, ty::kF32, 3, 3}, {"Mat4", Type, ty::kF32, 4, 4},
    {"DMat2", Type, ty::kF64, 2, 2}, {"DMat3", Type, ty::kF64, 3, 3}, {"DMat4", Type, ty::kF64, 4, 4},
    {"Quat", Type, ty::kF32, 4, 1, true}, {"DQuat", Type, ty::kF64, 4, 1, true},
    {"Mat2x3", Type, ty::kF32, 3, 2}, {"Mat2x4", Type, ty::kF32, 4, 2},
    {"Mat3x2", Type, ty::kF32, 2, 3}, {"Mat3x4", Type, ty::kF32, 4, 3},
    {"Mat4x2", Type, ty::kF32, 2, 4}, {"Mat4x3", Type, ty::kF32, 3, 4},
    {"DMat2x3", Type, ty::kF64, 3, 2}, {"DMat2x4", Type, ty::kF64, 4, 2},
    {"DMat3x2", Type, ty::kF64, 2, 3}, {"DMat3x4", Type, ty::kF64, 4, 3},
    {"DMat4x2", Type, ty::kF64, 2, 4}, {"DMat4x3", Type, ty::kF64, 3, 4},
    {"Mat3A", Type, ty::kVec3A, 1, 3},
    {"Vec3A", Type, ty::kVec3A}, {"BVec3A", Type, ty::kBool, 3}, {"BVec4A", Type, ty::kBool, 4},
    {"u8", Type, ty::kU8}, {"i8", Type, ty::kI8}, {"u16", Type, ty::kU16}, {"i16", Type, ty::kI16},
    {"f16", Type, ty::kF16},
    {"U8Vec2", Type, ty::kU8, 2}, {"U8Vec3", Type, ty::kU8, 3}, {"U8Vec4", Type, ty::kU8, 4},
    {"I8Vec2", Type, ty::kI8, 2}, {"I8Vec3", Type, ty::kI8, 3}, {"I8Vec4", Type, ty::kI8, 4},
    {"U16Vec2", Type, ty::kU16, 2}, {"U16Vec3", Type, ty::kU16, 3}, {"U16Vec4", Type, ty::kU16, 4},
    {"I16Vec2", Type, ty::kI16, 2}, {"I16Vec3", Type, ty::kI16, 3}, {"I16Vec4", Type, ty::kI16, 4},
    {"U64Vec2", Type, ty::kU64, 2}, {"U64Vec3", Type, ty::kU64, 3}, {"U64Vec4", Type, ty::kU64, 4},
    {"I64Vec2", Type, ty::kI64, 2}, {"I64Vec3", Type, ty::kI64, 3}, {"I64Vec4", Type, ty::kI64, 4},
    {"F16Vec2", Type, ty::kF16, 2}, {"F16Vec3", Type, ty::kF16, 3}, {"F16Vec4", Type, ty::kF16, 4},
    {"USizeVec2", Type, ty::kUsize, 2}, {"USizeVec3", Type, ty::kUsize, 3},
    {"USizeVec4", Type, ty::kUsize, 4},
    {"ISizeVec2", Type, ty::kIsize, 2}, {"ISizeVec3", Type, ty::kIsize, 3},
    {"ISizeVec4", Type, ty::kIsize, 4},
    {.name = "Sampler", .kind = Type, .wrapper = TypeKind::Sampler},
    {.name = "AccelerationStructure", .kind = Type, .wrapper = TypeKind::AccelerationStructure},
    {.name = "SampledImage", .kind = Wrapper, .wrapper = TypeKind::SampledImage},
    {.name = "RuntimeArray", .kind = Wrapper, .wrapper = TypeKind::RuntimeArray},
    {"debug_printf", Macro}, {"debug_printfln", Macro},
    {"spirv", Macro}, {"gpu_only", Macro}, {"Image", Macro},
    {"ray_query", Macro},
};
// clang-format on

/// `names` has a space before and after each.
struct Words {
  std::string_view meaning;
  std::string_view names;
};

constexpr Words kMissingFeatures[] = {
    {"128-bit numbers", " u128 i128 f128 to_u128 to_i128 from_u128 from_i128 "},
    {"the parts of a float as integers", " integer_decode "},
    {"floats of other formats", " bf16 "},
    {"strings and characters", " str String char from_str_radix FromStrRadixErr "},
    {"types on the heap",
     " Vec Box Rc Arc alloc collect to_vec sort sort_by sort_by_key concat partition unzip "},
    {"references to a part of a slice as an array",
     " first_chunk last_chunk first_chunk_mut last_chunk_mut split_first_chunk split_last_chunk"
     " as_chunks as_chunks_mut as_flattened as_flattened_mut array_chunks array_windows "},
    {"the rarer searches and splits of slices",
     " rchunks rchunks_mut rchunks_exact rchunks_exact_mut chunk_by chunk_by_mut split split_mut "
     "splitn"
     " rsplit strip_prefix strip_suffix select_nth_unstable select_nth_unstable_by is_sorted_by"
     " is_sorted_by_key get_disjoint_mut "},
    {"casts of references and slices",
     " cast_ref cast_mut cast_slice cast_slice_mut bytes_of bytes_of_mut from_bytes from_bytes_mut"
     " try_cast_slice must_cast_slice pod_read_unaligned "},
    {"Bessel functions and `remquo`", " j0f j1f jnf y0f y1f ynf remquo remquof "},
    {"`ControlFlow`, `Borrow` and the non-zero integers",
     " ControlFlow borrow Borrow BorrowMut NonZero NonZeroU32 NonZeroI32 NonZeroUsize NonZeroU64 "},
    {"unstable intrinsics", " variant_count "},
    {"destructors", " Drop "},
    {"formatting and hashing", " Display Formatter Hasher fmt to_string ToString "},
    {"raw pointers", " ptr as_ptr as_mut_ptr "},
    {"macros", " asm "},
    {"collections",
     " collections HashMap HashSet BTreeMap BTreeSet VecDeque vec boxed rc string to_vec "
     "to_owned ToOwned FromIterator Extend "},
    {"the services of an operating system", " io fs env path process thread time net os ffi "},
    {"cells, locks and `core`'s atomics", " cell sync "},
};

constexpr Words kForeignNames[] = {
    {"f32", " float "},
    {"f64", " double "},
    {"f16", " float16_t "},
    {"u8", " uint8_t "},
    {"i8", " int8_t "},
    {"u16", " uint16_t "},
    {"i16", " int16_t "},
    {"i32", " int "},
    {"u32", " uint "},
    {"Vec2", " float2 "},
    {"Vec3", " float3 "},
    {"Vec4", " float4 "},
    {"Mat3", " float3x3 "},
    {"Mat4", " float4x4 "},
    {"kill()", " discard "},
    {"a.lerp(b, t)", " mix "},
    {"x.sqrt().recip()", " inversesqrt rsqrt "},
    {"x.dfdx()", " dFdx "},
    {"x.dfdy()", " dFdy "},
    {"x.to_bits()", " floatBitsToUint asuint "},
    {"f32::from_bits(x)", " uintBitsToFloat asfloat "},
    {"x.count_ones()", " bitCount countbits "},
    {"image.sample(sampler, uv)", " texture "},
    {"v.xyz()", " rgb "},
    {"#[spirv(position)] position: &mut Vec4", " gl_Position "},
    {"#[spirv(frag_coord)] coord: Vec4", " gl_FragCoord "},
    {"#[spirv(vertex_index)] index: u32", " gl_VertexIndex "},
    {"#[spirv(global_invocation_id)] id: UVec3", " gl_GlobalInvocationID "},
    {"#[spirv(local_invocation_id)] id: UVec3", " gl_LocalInvocationID "},
    {"f32::consts::PI", " PI M_PI "},
    {"f32::consts::TAU", " TAU "},
    {"subgroup_i_add", " subgroupAdd subgroup_add "},
    {"atomic_i_add", " atomicAdd "},
    {"workgroup_memory_barrier_with_group_sync", " barrier "},
};

std::string_view meaning_of(std::span<const Words> table, std::string_view name) {
  const std::string word = " " + std::string(name) + " ";
  for (const Words& row : table) {
    if (row.names.find(word) != std::string_view::npos) return row.meaning;
  }
  return {};
}

}  // namespace

TypeId PreludeName::type(Types& types) const {
  if (!scalar) return types.handle(wrapper);
  if (is_quaternion) return types.quaternion(scalar);
  const TypeId column = rows > 1 ? types.vector(scalar, rows) : scalar;
  return columns > 1 ? types.matrix(column, columns) : column;
}

std::span<const PreludeName> prelude_names() { return kPrelude; }

const PreludeName* find_in_prelude(std::string_view name) {
  const auto* found = std::ranges::find(kPrelude, name, &PreludeName::name);
  return found == std::end(kPrelude) ? nullptr : found;
}

std::string_view missing_feature(std::string_view name) {
  return meaning_of(kMissingFeatures, name);
}

std::string_view our_name_for(std::string_view foreign) {
  return meaning_of(kForeignNames, foreign);
}

}  // namespace gpuc::sema
