// Types are interned: two types are the same exactly when their ids are.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/base/id.h"
#include "frontend/base/shared_index.h"
#include "frontend/base/span.h"

namespace gpuc {

using TypeId = Id<struct TypeTag>;

enum class TypeKind : uint8_t {
  Error,  ///< of something already reported; it fits everywhere, and never reaches THIR
  Never,
  Bool,
  U8,
  I8,
  U16,
  I16,
  U32,
  I32,
  Usize,
  Isize,
  U64,
  I64,
  F16,
  F32,
  F64,
  Tuple,         ///< `()` too
  Vector,        ///< `count` scalars; a quaternion is one too
  Matrix,        ///< `count` columns
  Array,         ///< `count` elements
  Slice,         ///< `[T]`
  RuntimeArray,  ///< of descriptors
  Reference,
  Struct,
  Enum,
  Image,
  Sampler,
  AccelerationStructure,
  SampledImage,  ///< its element is the image
  // The rest are the checker's. None is left in the THIR of an instance, but as the generic
  // argument of a struct or the length of an array.
  Parameter,   ///< the `T` or `N` that is numbered `count` among its item's generic parameters
  Projection,  ///< `<T as Trait>::Name`, whose arguments are the trait's
  Hidden,      ///< what a function's result `impl Trait` stands for
  Variable,    ///< the one numbered `count` in the body that is being checked
  Value,       ///< the argument for a `const` parameter: its tag is its bits
  Formula,     ///< such an argument that is not known until a pipeline is made: see formula.h
  Item,        ///< a function, a constant or a trait, with its generic arguments
  Code,        ///< the body of a closure, whose argument is the `Item` that it stands in
  Text,        ///< a string, which is its name, as the argument of the library's `Message`
};

/// What is found anywhere in a type, itself included.
using Contents = uint8_t;
inline constexpr Contents kParameters = 1;
inline constexpr Contents kProjections = 2;
inline constexpr Contents kHiddenTypes = 4;
inline constexpr Contents kVariables = 8;
inline constexpr Contents kErrors = 16;
/// A `Value` that is a float, as only the operand of a `Formula` can be.
inline constexpr Contents kFloatValues = 32;

/// A literal's type is a variable that only an integer or only a float can replace.
enum class VariableKind : uint8_t { Any, Integer, Float };

struct Type {
  TypeKind kind = TypeKind::Error;
  bool is_mutable = false;  ///< of a reference
  Contents contents = 0;
  TypeId element;
  /// The length, or 0 if that is generic or a `Formula`; or for a struct, enum or image, where the
  /// table keeps the rest.
  uint32_t count = 0;
  bool operator==(const Type&) const = default;
};

enum class ClosurePart : uint8_t {
  Code,        ///< a `Code`, or the `Item` of a function or a constructor
  Parameters,  ///< a tuple
  Result,
  Captures,  ///< a tuple
  Changes,   ///< a `bool` `Value`: whether a call changes something that it has captured
};

struct Field {
  std::string_view name;  ///< "0", "1", ... in a tuple struct
  TypeId type;
  Span span;
  /// From `#[spirv(offset = N, align = N)]`, which place the field in a buffer.
  std::optional<uint32_t> offset = {};
  uint32_t align = 1;
};

/// What `#[role(...)]` says of a struct of the library's.
enum class StructRole : uint8_t {
  None,
  Uninit,      ///< Its memory is not zeroed.
  Descriptor,  ///< It is a whole buffer, so an array of them is an array of descriptors.
  RayQuery,    ///< It is SPIR-V's object, which lives in a variable and is never copied.
  Address,     ///< It is a device address of its generic argument, and in a buffer a pointer.
  Matrix,      ///< It is a cooperative matrix, whose one field is the lane's share of the elements.
};

/// Where an enum with fields keeps those of one variant.
struct Payload {
  struct Slot {
    std::string_view name;
    uint32_t member;
  };
  bool is_named = false;
  std::vector<Slot> slots;
};

/// An enum with fields is a struct too. Its first member is the tag, an enum with the same variants
/// and no fields. The others hold the payloads, and variants share those of one type:
///
///     enum Shape { Ball(Vec3, f32), Box { centre: Vec3, size: Vec3 } }
///
///     tag    Vec3     f32      Vec3
///     Ball   .0       .1       zero
///     Box    centre   zero     size
///
/// A member that the variant does not use is always zero, so `==` may compare them all.
struct StructInfo {
  std::string_view name;
  Span span;
  std::vector<Field> fields;
  bool is_enum = false;
  /// By variant.
  std::vector<Payload> payloads;
  bool repr_c = false;
  uint32_t align = 0;  ///< from `repr(align(N))`
  StructRole role = StructRole::None;
  bool is_filled = false;
};

struct EnumInfo {
  struct Variant {
    std::string_view name;
    /// It has zeros above the width of `repr`.
    uint32_t value;
  };
  std::string_view name;
  Span span;
  /// The integer type, of at most 32 bits, that holds a value.
  TypeId repr;
  std::vector<Variant> variants;
  bool is_filled = false;
};

enum class ImageDim : uint8_t { D1, D2, D3, Cube, Rect, Buffer, Subpass };
/// In the order of SPIR-V's `Depth` operand.
enum class Known : uint8_t { No, Yes, Unknown };

/// The names that `Image!` takes, in the order of `ImageDim`.
inline constexpr std::string_view kImageDimensions[] = {"1D",   "2D",     "3D",     "cube",
                                                        "rect", "buffer", "subpass"};
/// These are in the order of SPIR-V's `Image Format`, after `Unknown`.
// clang-format off
inline constexpr std::string_view kImageFormats[] = {
    "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f", "r16f",
    "rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm", "rg8_snorm",
    "r16_snorm", "r8_snorm", "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i",
    "r8i", "rgba32ui", "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui",
    "r16ui", "r8ui", "r64ui", "r64i"};
// clang-format on

struct ImageInfo {
  ImageDim dim = ImageDim::D2;
  TypeId scalar;
  Known depth = Known::Unknown;
  Known sampled = Known::Unknown;
  bool arrayed = false;
  bool multisampled = false;
  uint8_t format = 0;      ///< SPIR-V's `Image Format`
  uint8_t components = 4;  ///< of a texel that is read or written
  bool operator==(const ImageInfo&) const = default;
};

/// Every table starts with these.
namespace ty {
constexpr TypeId of(TypeKind kind) { return TypeId(static_cast<size_t>(kind)); }
inline constexpr TypeId kError = of(TypeKind::Error);
inline constexpr TypeId kNever = of(TypeKind::Never);
inline constexpr TypeId kBool = of(TypeKind::Bool);
inline constexpr TypeId kU8 = of(TypeKind::U8);
inline constexpr TypeId kI8 = of(TypeKind::I8);
inline constexpr TypeId kU16 = of(TypeKind::U16);
inline constexpr TypeId kI16 = of(TypeKind::I16);
inline constexpr TypeId kU32 = of(TypeKind::U32);
inline constexpr TypeId kI32 = of(TypeKind::I32);
inline constexpr TypeId kUsize = of(TypeKind::Usize);
inline constexpr TypeId kIsize = of(TypeKind::Isize);
inline constexpr TypeId kU64 = of(TypeKind::U64);
inline constexpr TypeId kI64 = of(TypeKind::I64);
inline constexpr TypeId kF16 = of(TypeKind::F16);
inline constexpr TypeId kF32 = of(TypeKind::F32);
inline constexpr TypeId kF64 = of(TypeKind::F64);
inline constexpr TypeId kUnit = of(TypeKind::Tuple);
/// A vector of three `f32` that takes 16 bytes in a buffer. Only its id tells it from a `Vec3`.
inline constexpr TypeId kVec3A{kUnit.index + 1};
}  // namespace ty

class Types {
 public:
  Types();

  TypeId vector(TypeId scalar, uint32_t count);
  /// It is held as a vector of four, and has its operators from the library.
  TypeId quaternion(TypeId scalar);
  TypeId matrix(TypeId column, uint32_t columns);
  TypeId array(TypeId element, uint32_t count);
  TypeId slice(TypeId element);
  TypeId runtime_array(TypeId element);
  TypeId reference(TypeId target, bool is_mutable);
  TypeId tuple(std::span<const TypeId> members);
  TypeId image(const ImageInfo& info);
  /// A sampler or an acceleration structure: a descriptor whose type has no parts.
  TypeId handle(TypeKind kind);
  TypeId sampled_image(TypeId image);
  /// The length is a `Value`, or stands for one.
  TypeId array(TypeId element, TypeId length);
  /// A slice, or another type that has just an element.
  TypeId wrapper(TypeKind kind, TypeId element);
  /// A struct or an enum, whose `tag` tells its declaration. Its fields or variants are filled in
  /// later. With `has_payloads`, the struct is an enum with fields.
  TypeId declared(TypeKind kind, uint32_t tag, std::string_view name, Span span,
                  std::span<const TypeId> arguments, bool has_payloads = false);
  /// A `Projection`, a `Hidden` type, a `Formula`, an `Item` or a `Code`.
  TypeId named(TypeKind kind, uint32_t tag, std::string_view name,
               std::span<const TypeId> arguments);
  TypeId parameter(uint32_t index, std::string_view name);
  TypeId variable(uint32_t index, VariableKind kind);
  TypeId value(TypeId scalar, uint64_t bits);

  /// Every type is a head, which is its kind and tag, with a list of arguments: `[T; N]` has two,
  /// and `Vec3` has none. Except for an `Item`, one with an `Error` among them is that `Error`.
  std::span<const TypeId> arguments(TypeId id) const { return parts_[id].arguments; }
  uint64_t tag(TypeId id) const { return parts_[id].tag; }
  bool have_same_head(TypeId a, TypeId b) const;
  TypeId with_arguments(TypeId id, std::span<const TypeId> arguments);
  bool holds(TypeId id, Contents contents) const { return (types_[id].contents & contents) != 0; }
  /// How deep its arguments are nested.
  uint32_t depth(TypeId id) const { return parts_[id].depth; }
  /// Whether it stands for some other type, so that not even its head is known.
  bool is_abstract(TypeId id) const {
    return TypeKind::Parameter <= kind(id) && kind(id) <= TypeKind::Variable;
  }

  Type operator[](TypeId id) const { return types_[id]; }
  TypeKind kind(TypeId id) const { return types_[id].kind; }
  uint32_t size() const { return types_.size(); }
  std::span<const TypeId> tuple_members(TypeId id) const { return arguments(id); }
  const StructInfo& struct_info(TypeId id) const { return as_in_turn(structs_, id); }
  const EnumInfo& enum_info(TypeId id) const { return as_in_turn(enums_, id); }
  StructInfo& fill_struct(TypeId id) { return fill(structs_, id); }
  EnumInfo& fill_enum(TypeId id) { return fill(enums_, id); }
  const ImageInfo& image_info(TypeId id) const { return images_[types_[id].count]; }
  /// Whether it is an enum with fields.
  bool has_payloads(TypeId id) const {
    return kind(id) == TypeKind::Struct && structs_[types_[id].count].is_enum;
  }
  bool is_enum(TypeId id) const { return kind(id) == TypeKind::Enum || has_payloads(id); }
  /// The number of the variant that has this tag, or the count of variants if none has.
  uint32_t variant_of(TypeId tag, uint64_t bits) const;
  /// `Some(1)` or `Shape::Box { size: 2 }`, from the text of each member that the variant uses.
  std::string variant_text(TypeId id, uint32_t variant,
                           const std::function<std::string(uint32_t)>& member_text) const;

  /// The parts of a tuple, struct, vector, matrix or array, by position. Other types have none.
  uint32_t member_count(TypeId id) const;
  TypeId member(TypeId id, uint32_t index) const;

  /// The scalar of a vector or matrix, the integer of an enum, or the type itself.
  TypeId scalar_of(TypeId id) const {
    if (id <= ty::kUnit) return id;
    const Type type = types_[id];
    if (type.kind == TypeKind::Vector) return type.element;
    if (type.kind == TypeKind::Matrix) return types_[type.element].element;
    return type.kind == TypeKind::Enum ? enum_info(id).repr : id;
  }
  /// These hold for scalars only: ask them of `scalar_of`.
  static bool is_integer(TypeId id) { return ty::kU8 <= id && id <= ty::kI64; }
  static bool is_float(TypeId id) { return ty::kF16 <= id && id <= ty::kF64; }
  /// Each signed integer follows the unsigned one of its width.
  static bool is_signed(TypeId id) { return is_integer(id) && (id.index - ty::kU8.index) % 2 == 1; }
  static bool is_scalar(TypeId id) { return ty::kBool <= id && id <= ty::kF64; }
  static uint32_t bits(TypeId id) { return id <= ty::kF64 ? kScalarBits[id.index] : 32; }
  /// Whether it is a number of 8 or 16 bits.
  static bool is_narrow(TypeId id) { return bits(id) < 32; }
  /// The number of the same kind that has 32 bits, for a narrow one; otherwise the type itself.
  static TypeId widened(TypeId id) {
    if (!is_narrow(id)) return id;
    return is_float(id) ? ty::kF32 : integer(32, is_signed(id));
  }
  static TypeId integer(uint32_t width, bool has_sign) {
    const TypeId id = width == 8    ? ty::kU8
                      : width == 16 ? ty::kU16
                      : width == 32 ? ty::kU32
                                    : ty::kU64;
    return TypeId(id.index + (has_sign ? 1 : 0));
  }
  /// The value without the bits above the type's width.
  static uint64_t truncate(TypeId id, uint64_t value) {
    return value & UINT64_MAX >> (64 - bits(id));
  }
  /// The value of a truncated integer, with its sign extended if it has one.
  static int64_t extend(TypeId id, uint64_t value) {
    const uint32_t above = is_signed(id) ? 64 - bits(id) : 0;
    return static_cast<int64_t>(value << above) >> above;
  }
  /// Whether a narrow number is among the type's parts, or is the type.
  bool holds_narrow(TypeId id) const;

  /// Whether it is the library's `Closure`, the type of a closure or of a function as a value. Its
  /// arguments are in the order of `ClosurePart`.
  bool is_closure(TypeId id) const {
    return kind(id) == TypeKind::Struct && !arguments(id).empty() &&
           kind(arguments(id)[0]) >= TypeKind::Item;
  }
  TypeId part(TypeId closure, ClosurePart which) const {
    return arguments(closure)[static_cast<size_t>(which)];
  }

  bool is_quaternion(TypeId id) const {
    return kind(id) == TypeKind::Vector && (tag(id) & kQuaternionTag) != 0;
  }
  /// Whether it is a matrix that is not square.
  bool is_oblong(TypeId id) const {
    return kind(id) == TypeKind::Matrix && types_[types_[id].element].count != types_[id].count;
  }
  bool has_role(TypeId id, StructRole role) const {
    return kind(id) == TypeKind::Struct && struct_info(id).role == role;
  }
  /// Whether any `Formula` has been made. Most shaders have none, and are spared each search.
  bool has_formulas() const { return has_formulas_; }
  /// The length of an array, if that is a `Formula`. Such an array is *open*.
  TypeId open_length(TypeId id) const {
    const bool is_open =
        has_formulas_ && kind(id) == TypeKind::Array && kind(arguments(id)[1]) == TypeKind::Formula;
    return is_open ? arguments(id)[1] : TypeId();
  }
  /// Whether it is a struct or a tuple with no scalar in it, as `PhantomData` and `()` are.
  bool is_empty(TypeId id) const;
  /// An image or a sampler, or an array of them: it lives in a descriptor and is never copied.
  bool is_opaque(TypeId id) const;
  /// Whether it is a struct with this role, or has one among its parts.
  bool holds_role(TypeId id, StructRole role) const;
  /// Whether it is a reference, or has one among its parts.
  bool holds_reference(TypeId id) const;
  /// A reference or an opaque type: what it names is known at compile time.
  bool is_static(TypeId id) const {
    return id > ty::kUnit && (kind(id) == TypeKind::Reference || is_opaque(id));
  }

  std::string_view text_of(TypeId text) const { return parts_[text].name; }
  /// The text of a `Message`. Any other type has none.
  std::optional<std::string_view> message_of(TypeId id) const;
  /// As the user would write it.
  std::string name(TypeId id) const;
  /// "x", "x_axis", "0" or a field's name.
  std::string member_name(TypeId id, uint32_t index) const;

  /// These two are as for `SharedIndex`.
  void share(size_t room);
  void settle() { index_.settle(); }

 private:
  static constexpr uint64_t kQuaternionTag = 0x80;
  /// These are in the order of `TypeKind`.
  static constexpr uint8_t kScalarBits[] = {32, 32, 32, 8,  8,  16, 16, 32,
                                            32, 32, 32, 64, 64, 16, 32, 64};
  struct Parts {
    uint64_t tag = 0;
    uint32_t depth = 0;
    std::string_view name;
    std::vector<TypeId> arguments;
  };
  struct Declaration {
    Span span;
    bool has_payloads;
  };
  /// Sets the type's `contents`, and its `element` and `count` where the arguments decide them.
  /// With a declaration, a new type gets fields or variants of its own.
  TypeId intern(Type type, uint64_t tag, std::span<const TypeId> arguments,
                std::string_view name = {}, const Declaration* declaration = nullptr);
  /// An earlier function may yet fill it in. A type that holds a variable never is.
  template <class Info>
  const Info& as_in_turn(const std::vector<Info>& all, TypeId id) const {
    const Info& info = all[types_[id].count];
    if (!info.is_filled && !holds(id, kVariables)) need_turn();
    return info;
  }
  template <class Info>
  Info& fill(std::vector<Info>& all, TypeId id) {
    need_turn();
    all[types_[id].count].is_filled = true;
    return all[types_[id].count];
  }
  void append_name(std::string& out, TypeId id) const;
  void append_arguments(std::string& out, std::span<const TypeId> arguments) const;

  Store<TypeId, Type> types_;
  Store<TypeId, Parts> parts_;
  SharedIndex<TypeId> index_;
  /// Bodies make many variables, so these are found by number, three to each.
  std::vector<TypeId> variables_;
  std::vector<StructInfo> structs_;
  std::vector<EnumInfo> enums_;
  std::vector<ImageInfo> images_;
  bool has_formulas_ = false;
};

}  // namespace gpuc
