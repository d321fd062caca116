// What an entry point takes and gives, read from SPIR-V: the places, and the types that say what
// their bytes mean.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/interface/constants.h"
#include "backend/spirv/interface/slot.h"
#include "backend/spirv/read/module.h"

namespace gpuc::run {

/// The compiler's stages, and one for any that it lacks.
enum class Stage : uint8_t {
#define GPUC_STAGE(name, ...) name,
#include "frontend/base/stages.def"
#undef GPUC_STAGE
  Other,
};
enum class Number : uint8_t { Bool, Uint, Int, Float };

/// A float's bits are IEEE 754's unless its type says otherwise.
enum class FloatEncoding : uint8_t { Ieee, BFloat16, E4M3, E5M2 };

struct Scalar {
  Number number = Number::Uint;
  uint32_t bytes = 4;
  FloatEncoding encoding = FloatEncoding::Ieee;
  bool operator==(const Scalar&) const = default;
};

/// A type with its layout. Offsets and strides are in bytes, and mean nothing outside a block.
struct DataType {
  enum class Kind : uint8_t { Scalar, Vector, Matrix, Array, Struct };
  Kind kind = Kind::Scalar;
  /// Of a scalar, vector or matrix.
  Scalar scalar;
  /// Components, columns or elements. 0 for an array whose length is set at run time.
  uint32_t count = 1;
  /// From one component, column or element to the next, so a row-major matrix has a small stride
  /// and its column a large one.
  uint32_t stride = 0;
  /// A struct's members, or the one type of the components, columns or elements.
  std::vector<DataType> parts;
  /// As a member of a struct. The name is empty if the module was stripped.
  std::string name;
  uint32_t offset = 0;
  /// Whether the entry point's code picks out this part, rather than only copying what holds it.
  bool accessed = false;
  /// If it is a device address, or the code makes one of it, the id of the type that it points to.
  uint32_t pointee = 0;

  /// Whether it or any part of it is.
  bool any_accessed() const;
};

struct ImageType {
  spv::Dim dim = spv::Dim2D;
  Number texel = Number::Float;
  bool arrayed = false;
  bool multisampled = false;
  bool depth = false;
  bool storage = false;
  spv::ImageFormat format = spv::ImageFormatUnknown;
  bool operator==(const ImageType&) const = default;
};

enum class ResourceKind : uint8_t {
  UniformBuffer,
  StorageBuffer,
  Image,
  Sampler,
  SampledImage,
  AccelerationStructure
};

/// One binding. An image and a sampler that share one are a `SampledImage`.
struct Resource {
  uint32_t set = 0;
  uint32_t binding = 0;
  std::string name;
  /// The name of a buffer's type, which in GLSL stands after `buffer` or `uniform`.
  std::string block_name;
  ResourceKind kind = ResourceKind::StorageBuffer;
  /// Descriptors in the binding. 0 for an array whose length is set at run time.
  uint32_t count = 1;
  /// Whether the entry point's code names it.
  bool used = false;
  /// Whether that code may store to it.
  bool writable = false;
  /// Whether it takes part in a depth comparison, or in sampling integers.
  bool compared = false;
  bool samples_integers = false;
  DataType block;
  /// The types that other variables give the same buffer.
  std::vector<DataType> aliases;
  ImageType image;
  uint32_t input_attachment = 0;
  /// Where the address of a buffer of `kAddressedSet` belongs, if that is one fixed place.
  struct Holder {
    /// None for the push constants.
    std::optional<Slot> buffer;
    uint64_t offset = 0;
  };
  std::optional<Holder> holder;

  bool is_addressed() const { return set == kAddressedSet; }

  bool is_buffer() const { return kind <= ResourceKind::StorageBuffer; }
  bool has_image() const {
    return kind == ResourceKind::Image || kind == ResourceKind::SampledImage;
  }
  bool has_sampler() const {
    return kind == ResourceKind::Sampler || kind == ResourceKind::SampledImage;
  }
};

/// Where a stage input or output is declared: a variable or, if that is a block, one member.
struct Declaration {
  static constexpr uint32_t kWhole = UINT32_MAX;
  uint32_t variable = 0;
  uint32_t block_type = 0;
  uint32_t member = kWhole;
  auto operator<=>(const Declaration&) const = default;
};

/// A scalar or vector in one location. A matrix, array or block is split into these.
struct Varying {
  uint32_t location = 0;
  uint32_t component = 0;
  uint32_t count = 1;
  Scalar scalar;
  std::string name;
  bool flat = false;
  bool no_perspective = false;
  bool patch = false;
  bool per_primitive = false;
  bool used = false;
  Declaration declaration;
};

struct BuiltInVarying {
  spv::BuiltIn built_in = spv::BuiltInPosition;
  /// Scalars in it.
  uint32_t count = 1;
  Scalar scalar;
  bool used = false;
  Declaration declaration;
};

/// A variable that passes between the shaders of a ray tracing or mesh pipeline, or a shader
/// record.
struct Payload {
  spv::StorageClass storage = spv::StorageClassMax;
  std::string name;
  DataType type;
  bool used = false;
};

struct SpecConstant {
  uint32_t id = 0;
  std::string name;
  Scalar scalar;
  uint64_t default_bits = 0;
  bool used = false;
  /// Whether an array's length or the workgroup's size depends on it.
  bool sets_size = false;
  /// Another constant that the entry point uses with the same id, and with another default. Each
  /// keeps its own until the id is specialised, so `default_bits` must not be given for it.
  struct Rival {
    std::string name;
    uint64_t default_bits = 0;
    bool is_workgroup_size = false;
  };
  std::optional<Rival> rival;
};

/// Each list is sorted by place. Lengths and sizes are those that the specialisation gives.
struct Interface {
  std::string name;
  Stage stage = Stage::Other;
  /// The id of its function.
  uint32_t function = 0;
  Extent workgroup_size = {1, 1, 1};
  std::vector<Resource> resources;
  std::optional<DataType> push_constants;
  std::vector<SpecConstant> spec_constants;
  std::vector<Varying> inputs;
  std::vector<Varying> outputs;
  std::vector<BuiltInVarying> built_in_inputs;
  std::vector<BuiltInVarying> built_in_outputs;
  /// These alone are in the order of their declarations.
  std::vector<Payload> payloads;
  /// By the id of each array type of the module.
  std::map<uint32_t, uint32_t> array_lengths;
  /// By the id of each type of cooperative matrix.
  std::map<uint32_t, MatrixType> matrices;

  const Resource* resource(uint32_t set, uint32_t binding) const;
};

/// The scalar that the type is, or that a vector or matrix is made of. A pointer counts as a `u64`.
Scalar scalar_of(const spirv::Module& module, uint32_t type);

/// Of every entry point of a valid module, in its order.
std::vector<Interface> read_interfaces(const spirv::Module& module,
                                       const Specialization& specialization = {});
std::vector<Interface> read_interfaces(std::span<const uint32_t> words,
                                       const Specialization& specialization = {});

/// The entry point of this name, or the only one if `name` is empty. Otherwise throws a `Failure`
/// that lists them.
const Interface& choose_entry(const std::vector<Interface>& entries, std::string_view name);

Stage stage_of(spv::ExecutionModel model);
/// Why neither the simulator nor the Vulkan runner can run the entry point. It is empty if they
/// can.
std::string why_not_runnable(const Interface& entry);

std::string_view name_of(Stage stage);
/// As `.gpu` spells them: "f32", "frag_depth".
std::string name_of(Scalar scalar);
std::string name_of(spv::BuiltIn built_in);
/// "0:1", "0:1[2]" past the first element, or "pointer:0" in `kAddressedSet`, as on the command
/// line.
std::string name_of(Slot slot);

}  // namespace gpuc::run
