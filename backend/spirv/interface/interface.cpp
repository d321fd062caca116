#include "backend/spirv/interface/interface.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/interface/layout.h"
#include "backend/spirv/interface/usage.h"
#include "backend/spirv/read/newer.h"
#include "frontend/base/error.h"
#include "frontend/base/stage.h"

namespace gpuc::run {
namespace {

using Kind = DataType::Kind;
using spirv::Instruction;

constexpr uint32_t kMaxTypeDepth = 256;
constexpr uint32_t kMaxTypeParts = 1 << 20;
constexpr uint32_t kMaxLocations = 4096;

FloatEncoding encoding_of(const Instruction& type) {
  if (type.operands.size() == 1) return FloatEncoding::Ieee;
  switch (type.operand(1)) {
    case spirv::kEncodingBFloat16: return FloatEncoding::BFloat16;
    case spirv::kEncodingE4M3: return FloatEncoding::E4M3;
    case spirv::kEncodingE5M2: return FloatEncoding::E5M2;
    default: throw Failure(fmt::format("gpuc lacks floats of encoding {}", type.operand(1)));
  }
}

uint32_t scalars_in(const DataType& type) {
  return type.parts.empty() ? 1 : type.count * scalars_in(type.parts[0]);
}

/// Splits a value into locations from `next.location` on, which it advances.
void add_varyings(const DataType& type, Varying& next, std::vector<Varying>& list) {
  if (list.size() > kMaxLocations) throw Failure("the entry point has too many locations");
  const std::string name = next.name;
  if (type.kind == Kind::Scalar || type.kind == Kind::Vector) {
    const uint32_t in_location = type.scalar.bytes == 8 ? 2 : 4;
    next.scalar = type.scalar;
    for (uint32_t done = 0; done < type.count; done += in_location, ++next.location) {
      next.count = std::min(type.count - done, in_location);
      list.push_back(next);
    }
  } else if (type.kind == Kind::Struct) {
    for (const DataType& member : type.parts) {
      next.name = name + "." + member.name;
      add_varyings(member, next, list);
    }
  } else {
    for (uint32_t index = 0; index < std::min(type.count, kMaxLocations); ++index) {
      next.name = fmt::format("{}[{}]", name, index);
      add_varyings(type.parts[0], next, list);
    }
  }
}

class Reader {
 public:
  Reader(const spirv::Module& module, const spirv::EntryPoint& entry,
         const Specialization& specialization)
      : module_(module),
        entry_(entry),
        sizes_(module, specialization),
        workgroup_(module, specialization),
        usage_(module, entry) {}

  Interface read() {
    result_.name = entry_.name;
    result_.stage = stage_of(entry_.model);
    result_.function = entry_.function;
    result_.workgroup_size = workgroup_.workgroup_size(entry_);
    for (const Instruction& instruction : module_.instructions) {
      if (instruction.opcode == spv::OpFunction) break;
      if (instruction.opcode == spv::OpVariable) {
        read_variable(instruction);
      } else if (instruction.opcode == spv::OpTypeArray) {
        result_.array_lengths[instruction.result] = length_of(instruction);
      } else if (instruction.opcode == spirv::kOpTypeCooperativeMatrix) {
        result_.matrices[instruction.result] = sizes_.matrix(instruction.result);
      } else if (instruction.result != 0) {
        read_constant(instruction);
      }
    }
    add_addressed_buffers();
    for (SpecConstant& constant : result_.spec_constants)
      constant.sets_size = sizes_.has_read(constant.id) || workgroup_.has_read(constant.id);
    const auto place = [](const Varying& v) { return std::pair(v.location, v.component); };
    std::ranges::sort(result_.inputs, {}, place);
    std::ranges::sort(result_.outputs, {}, place);
    std::ranges::sort(result_.built_in_inputs, {}, &BuiltInVarying::built_in);
    std::ranges::sort(result_.built_in_outputs, {}, &BuiltInVarying::built_in);
    std::ranges::sort(result_.spec_constants, {}, &SpecConstant::id);
    std::ranges::sort(result_.resources, {},
                      [](const Resource& r) { return std::pair(r.set, r.binding); });
    return std::move(result_);
  }

 private:
  uint32_t length_of(const Instruction& array) { return sizes_.scalar(array.operand(1)).bits; }

  DataType read_type(uint32_t id, MatrixLayout layout, uint32_t depth = 0) {
    if (depth > kMaxTypeDepth || ++parts_ > kMaxTypeParts) {
      throw Failure("a type in the entry point's interface is too large");
    }
    const Instruction& definition = module_.def(id);
    DataType type;
    const auto repeat = [&](Kind kind, uint32_t count) {
      type.kind = kind;
      type.count = count;
      type.parts.push_back(read_type(definition.operand(0), layout, depth + 1));
      type.scalar = type.parts[0].scalar;
      type.stride = element_stride(module_, id, layout);
    };
    switch (definition.opcode) {
      case spv::OpTypeVector: repeat(Kind::Vector, definition.operand(1)); break;
      case spv::OpTypeMatrix: repeat(Kind::Matrix, definition.operand(1)); break;
      case spv::OpTypeArray: repeat(Kind::Array, length_of(definition)); break;
      case spv::OpTypeRuntimeArray: repeat(Kind::Array, 0); break;
      case spv::OpTypeStruct:
        type.kind = Kind::Struct;
        for (uint32_t member = 0; member < definition.operands.size(); ++member) {
          type.parts.push_back(read_member(definition, member, depth + 1));
        }
        break;
      case spv::OpTypePointer: type.pointee = definition.operand(1); [[fallthrough]];
      default: type.scalar = scalar_of(module_, id);
    }
    return type;
  }

  DataType read_member(const Instruction& owner, uint32_t member, uint32_t depth) {
    const MemberLayout layout = member_layout(module_, owner.result, member);
    DataType type = read_type(owner.operand(member), layout.matrix, depth);
    type.name = module_.member_name(owner.result, member);
    type.offset = layout.offset;
    return type;
  }

  void read_constant(const Instruction& constant) {
    const uint32_t id = constant.result;
    const auto spec_id = module_.decoration(id, spv::DecorationSpecId);
    if (!spec_id) return;
    SpecConstant read = {*spec_id, std::string(module_.name(id)), scalar_of(module_, constant.type),
                         module_.constant(id).value_or(0), usage_.reaches(id)};
    const auto known = std::ranges::find(result_.spec_constants, *spec_id, &SpecConstant::id);
    if (known == result_.spec_constants.end()) {
      result_.spec_constants.push_back(std::move(read));
      constant_ids_[*spec_id] = id;
      return;
    }
    // Entry points of one module may each give their own meaning to an id. Of those that this one
    // uses, a named constant stands for the id, as `--spec` can take its name.
    const auto rank = [&](const SpecConstant& each, uint32_t own_id) {
      return std::pair(matters(own_id), !each.name.empty());
    };
    uint32_t other = id;
    if (rank(read, id) > rank(*known, constant_ids_[*spec_id])) {
      std::swap(read, *known);
      std::swap(other, constant_ids_[*spec_id]);
      known->rival = read.rival;
    }
    known->used |= read.used;
    if (matters(other) && read.default_bits != known->default_bits) {
      known->rival = {read.name, read.default_bits, workgroup_.has_evaluated(other)};
    }
  }

  bool matters(uint32_t constant) const {
    return usage_.reaches(constant) || workgroup_.has_evaluated(constant);
  }

  void read_variable(const Instruction& variable) {
    const uint32_t id = variable.result;
    const bool listed = std::ranges::count(entry_.interface, id) != 0;
    if (!listed && !usage_.reaches(id) && module_.entry_points.size() > 1) return;
    const uint32_t pointee = module_.def(variable.type).operand(1);
    switch (variable.operand(0)) {
      case spv::StorageClassInput:
        return read_varyings(id, pointee, result_.inputs, result_.built_in_inputs);
      case spv::StorageClassOutput:
        return read_varyings(id, pointee, result_.outputs, result_.built_in_outputs);
      case spv::StorageClassPushConstant:
        if (result_.push_constants && !usage_.reaches(id)) return;
        result_.push_constants = read_type(pointee, {});
        result_.push_constants->name = module_.name(id);
        usage_.follow(id, &*result_.push_constants);
        return;
      case spv::StorageClassUniformConstant:
      case spv::StorageClassUniform:
      case spv::StorageClassStorageBuffer: return add(read_resource(variable, pointee));
      case spv::StorageClassShaderRecordBufferKHR:
      case spv::StorageClassTaskPayloadWorkgroupEXT:
      case spv::StorageClassRayPayloadKHR:
      case spv::StorageClassIncomingRayPayloadKHR:
      case spv::StorageClassHitAttributeKHR:
      case spv::StorageClassCallableDataKHR:
      case spv::StorageClassIncomingCallableDataKHR: return read_payload(variable, pointee);
      default: return;
    }
  }

  void read_payload(const Instruction& variable, uint32_t pointee) {
    Payload payload{static_cast<spv::StorageClass>(variable.operand(0)),
                    std::string(module_.name(variable.result)), read_type(pointee, {}),
                    usage_.reaches(variable.result)};
    usage_.follow(variable.result, &payload.type);
    result_.payloads.push_back(std::move(payload));
  }

  /// Whether an input or output has an element for each vertex or primitive, which share its
  /// locations.
  bool is_arrayed(uint32_t variable, uint32_t pointee) const {
    if (module_.def(pointee).opcode != spv::OpTypeArray) return false;
    if (module_.decoration(variable, spv::DecorationPerVertexKHR)) return true;
    const uint32_t element = module_.def(pointee).operand(0);
    if (module_.decoration(variable, spv::DecorationPatch) ||
        module_.member_decoration(element, 0, spv::DecorationPatch)) {
      return false;
    }
    const Stage stage = result_.stage;
    if (module_.def(variable).operand(0) == spv::StorageClassOutput) {
      return stage == Stage::TessellationControl || stage == Stage::Mesh;
    }
    return stage == Stage::Geometry || stage == Stage::TessellationControl ||
           stage == Stage::TessellationEvaluation;
  }

  void read_varyings(uint32_t variable, uint32_t pointee, std::vector<Varying>& located,
                     std::vector<BuiltInVarying>& built_ins) {
    DataType type = read_type(pointee, {});
    usage_.follow(variable, &type);
    if (is_arrayed(variable, pointee)) {
      DataType element = std::move(type.parts[0]);
      element.accessed |= type.accessed;
      type = std::move(element);
      pointee = module_.def(pointee).operand(0);
    }
    const bool block = module_.decoration(pointee, spv::DecorationBlock).has_value();
    Varying next;
    next.location = module_.decoration(variable, spv::DecorationLocation).value_or(0);
    for (uint32_t member = 0; member < (block ? type.parts.size() : 1); ++member) {
      const DataType& part = block ? type.parts[member] : type;
      const auto own = [&](spv::Decoration kind) {
        return block ? module_.member_decoration(pointee, member, kind) : std::nullopt;
      };
      const auto decoration = [&](spv::Decoration kind) {
        return own(kind) ? own(kind) : module_.decoration(variable, kind);
      };
      next.declaration = block ? Declaration{variable, pointee, member} : Declaration{variable};
      next.used = type.accessed || part.any_accessed();
      if (const auto built_in = decoration(spv::DecorationBuiltIn)) {
        built_ins.push_back({static_cast<spv::BuiltIn>(*built_in), scalars_in(part), part.scalar,
                             next.used, next.declaration});
        continue;
      }
      next.location = own(spv::DecorationLocation).value_or(next.location);
      next.component = decoration(spv::DecorationComponent).value_or(0);
      next.name = block ? part.name : module_.name(variable);
      next.flat = decoration(spv::DecorationFlat).has_value();
      next.no_perspective = decoration(spv::DecorationNoPerspective).has_value();
      next.patch = decoration(spv::DecorationPatch).has_value();
      next.per_primitive = decoration(spv::DecorationPerPrimitiveEXT).has_value();
      add_varyings(part, next, located);
    }
  }

  ImageType read_image(const Instruction& image) const {
    const auto dim = static_cast<spv::Dim>(image.operand(1));
    return {.dim = dim,
            .texel = scalar_of(module_, image.operand(0)).number,
            .arrayed = image.operand(3) != 0,
            .multisampled = image.operand(4) != 0,
            .depth = image.operand(2) == 1,
            .storage = image.operand(5) == 2 && dim != spv::DimSubpassData,
            .format = static_cast<spv::ImageFormat>(image.operand(6))};
  }

  Resource read_resource(const Instruction& variable, uint32_t pointee) {
    const uint32_t id = variable.result;
    Resource resource;
    resource.set = module_.decoration(id, spv::DecorationDescriptorSet).value_or(0);
    resource.binding = module_.decoration(id, spv::DecorationBinding).value_or(0);
    resource.input_attachment =
        module_.decoration(id, spv::DecorationInputAttachmentIndex).value_or(0);
    resource.name = module_.name(id);
    resource.used = usage_.reaches(id);

    const Instruction* type = &module_.def(pointee);
    const bool array = type->opcode == spv::OpTypeArray || type->opcode == spv::OpTypeRuntimeArray;
    if (array) {
      resource.count = type->opcode == spv::OpTypeArray ? length_of(*type) : 0;
      type = &module_.def(type->operand(0));
    }
    VariableUse use;
    if (type->opcode == spv::OpTypeStruct) {
      const bool storage = variable.operand(0) == spv::StorageClassStorageBuffer ||
                           module_.decoration(type->result, spv::DecorationBufferBlock);
      resource.kind = storage ? ResourceKind::StorageBuffer : ResourceKind::UniformBuffer;
      DataType whole = read_type(pointee, {});
      use = usage_.follow(id, &whole);
      resource.block = array ? whole.parts[0] : whole;
      resource.block.name = resource.name;
      resource.block_name = module_.name(type->result);
      if (resource.name.empty()) resource.name = resource.block_name;
    } else {
      use = usage_.follow(id, nullptr);
      resource.kind = ResourceKind::Sampler;
      if (type->opcode == spv::OpTypeAccelerationStructureKHR) {
        resource.kind = ResourceKind::AccelerationStructure;
      } else if (type->opcode == spv::OpTypeSampledImage) {
        resource.kind = ResourceKind::SampledImage;
        resource.image = read_image(module_.def(type->operand(0)));
      } else if (type->opcode == spv::OpTypeImage) {
        resource.kind = ResourceKind::Image;
        resource.image = read_image(*type);
      }
    }
    resource.writable = use.written;
    resource.compared = use.compared;
    resource.samples_integers = use.samples_integers || resource.image.texel != Number::Float;
    return resource;
  }

  /// Each device address that the entry point is given leads to a buffer of its own. So does each
  /// further type that those buffers point to.
  void add_addressed_buffers() {
    if (result_.push_constants)
      find_addresses(*result_.push_constants, "", Resource::Holder(), false);
    // The list grows, and moves, while it is read.
    size_t next = 0;
    while (next < result_.resources.size()) {
      const Resource resource = result_.resources[next++];
      if (!resource.used || !resource.is_buffer()) continue;
      std::optional<Resource::Holder> holder;
      if (resource.count == 1 && !resource.is_addressed())
        holder = {Slot{resource.set, resource.binding}};
      find_addresses(resource.block, "", holder, resource.is_addressed());
    }
  }

  void find_addresses(const DataType& type, std::string name,
                      std::optional<Resource::Holder> holder, bool only_new_types) {
    if (!type.name.empty()) name = type.name;
    if (holder) holder->offset += type.offset;
    if (type.pointee == 0) {
      if (type.kind != Kind::Struct) holder.reset();
      for (const DataType& part : type.parts) find_addresses(part, name, holder, only_new_types);
      return;
    }
    if (!pointees_.insert(type.pointee).second && only_new_types) return;
    Resource resource{.set = kAddressedSet, .binding = addressed_count_++, .name = name};
    resource.used = resource.writable = true;
    resource.holder = holder;
    resource.block = read_type(type.pointee, {});
    if (!has_runtime_array(resource.block)) resource.block = repeated(std::move(resource.block));
    resource.block.name = name;
    resource.block.accessed = true;
    result_.resources.push_back(std::move(resource));
  }

  /// An address can be moved on, so what it points to is taken to be the first of an array.
  static DataType repeated(DataType element) {
    uint32_t alignment = 1;
    const uint64_t size = fixed_size(element);
    // A type with a vast array has its alignment settled long before the end.
    for_each_field(element, std::min<uint64_t>(size, 1 << 12),
                   [&](Field field) { alignment = std::max(alignment, field.type.scalar.bytes); });
    if (element.kind == Kind::Struct && element.parts.size() == 1 && element.parts[0].offset == 0) {
      element = DataType(element.parts[0]);
    }
    const auto stride = static_cast<uint32_t>((size + alignment - 1) / alignment * alignment);
    const DataType array{Kind::Array, element.scalar, 0, stride, {std::move(element)}};
    return {.kind = Kind::Struct, .parts = {array}};
  }

  /// Variables that share a binding are one resource.
  void add(Resource resource) {
    const auto other = std::ranges::find_if(result_.resources, [&](const Resource& r) {
      return r.set == resource.set && r.binding == resource.binding;
    });
    if (other == result_.resources.end()) return result_.resources.push_back(std::move(resource));
    const auto rank = [](const Resource& r) {
      return std::tuple(r.kind != ResourceKind::Sampler, r.used, r.writable);
    };
    if (rank(resource) > rank(*other)) std::swap(resource, *other);
    if (other->has_image() && resource.kind == ResourceKind::Sampler) {
      other->kind = ResourceKind::SampledImage;
    }
    if (resource.is_buffer()) {
      std::ranges::move(resource.aliases, std::back_inserter(other->aliases));
      other->aliases.push_back(std::move(resource.block));
    }
    other->used |= resource.used;
    other->writable |= resource.writable;
    other->compared |= resource.compared;
  }

  const spirv::Module& module_;
  const spirv::EntryPoint& entry_;
  /// Only the sizes of types are asked of the first, and only the workgroup's of the second, so
  /// they know which specialisation constants set those.
  Constants sizes_;
  Constants workgroup_;
  /// By `SpecId`, the constant that stands for it in the result.
  std::map<uint32_t, uint32_t> constant_ids_;
  Usage usage_;
  Interface result_;
  uint32_t parts_ = 0;
  std::set<uint32_t> pointees_;
  uint32_t addressed_count_ = 0;
};

}  // namespace

bool DataType::any_accessed() const {
  return accessed || std::ranges::any_of(parts, &DataType::any_accessed);
}

const Resource* Interface::resource(uint32_t set, uint32_t binding) const {
  const auto found = std::ranges::find_if(
      resources, [&](const Resource& r) { return r.set == set && r.binding == binding; });
  return found == resources.end() ? nullptr : &*found;
}

Scalar scalar_of(const spirv::Module& module, uint32_t type) {
  const Instruction& definition = module.def(type);
  switch (definition.opcode) {
    case spv::OpTypeBool: return {Number::Bool, 4};
    case spv::OpTypeFloat:
      return {Number::Float, definition.operand(0) / 8, encoding_of(definition)};
    case spv::OpTypeInt:
      return {definition.operand(1) != 0 ? Number::Int : Number::Uint, definition.operand(0) / 8};
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: return scalar_of(module, definition.operand(0));
    default: return {Number::Uint, 8};
  }
}

std::vector<Interface> read_interfaces(const spirv::Module& module,
                                       const Specialization& specialization) {
  std::vector<Interface> entries;
  entries.reserve(module.entry_points.size());
  for (const spirv::EntryPoint& entry : module.entry_points) {
    entries.push_back(Reader(module, entry, specialization).read());
  }
  return entries;
}

std::vector<Interface> read_interfaces(std::span<const uint32_t> words,
                                       const Specialization& specialization) {
  return read_interfaces(spirv::Module::read("the module", {words.begin(), words.end()}),
                         specialization);
}

const Interface& choose_entry(const std::vector<Interface>& entries, std::string_view name) {
  if (name.empty() && entries.size() == 1) return entries[0];
  std::string names;
  for (const Interface& entry : entries) {
    if (entry.name == name) return entry;
    names +=
        fmt::format("{}`{}` ({})", names.empty() ? "" : ", ", entry.name, name_of(entry.stage));
  }
  if (entries.empty()) throw Failure("there is no entry point");
  if (name.empty()) throw Failure("choose an entry point with --entry: " + names);
  throw Failure(fmt::format("no entry point is called `{}`; there is {}", name, names));
}

Stage stage_of(spv::ExecutionModel model) {
  switch (model) {
#define GPUC_STAGE(name, text, word, letter, spirv, bit) \
  case spv::ExecutionModel##spirv: return Stage::name;
#include "frontend/base/stages.def"
#undef GPUC_STAGE
    default: return Stage::Other;
  }
}

std::string why_not_runnable(const Interface& entry) {
  if (entry.stage > Stage::Fragment) {
    return fmt::format(
        "`{}` is {}, and gpuc runs only compute, vertex and fragment shaders", entry.name,
        entry.stage == Stage::Other ? "of a vendor's own stage"
                                    : a_shader(static_cast<gpuc::Stage>(entry.stage)));
  }
  const auto traces = [](const Resource& each) {
    return each.used && each.kind == ResourceKind::AccelerationStructure;
  };
  if (std::ranges::none_of(entry.resources, traces)) return "";
  return fmt::format("`{}` makes ray queries, and gpuc builds no acceleration structures",
                     entry.name);
}

std::string_view name_of(Stage stage) {
  return stage == Stage::Other ? "other" : gpuc::name_of(static_cast<gpuc::Stage>(stage));
}

std::string name_of(Scalar scalar) {
  if (scalar.number == Number::Bool) return "bool";
  switch (scalar.encoding) {
    case FloatEncoding::BFloat16: return "bf16";
    case FloatEncoding::E4M3: return "f8e4m3";
    case FloatEncoding::E5M2: return "f8e5m2";
    case FloatEncoding::Ieee: break;
  }
  return fmt::format("{}{}", " uif"[static_cast<size_t>(scalar.number)], scalar.bytes * 8);
}

std::string name_of(spv::BuiltIn built_in) {
  switch (built_in) {
    case spv::BuiltInPosition: return "position";
    case spv::BuiltInPointSize: return "point_size";
    case spv::BuiltInClipDistance: return "clip_distance";
    case spv::BuiltInCullDistance: return "cull_distance";
    case spv::BuiltInLayer: return "layer";
    case spv::BuiltInViewportIndex: return "viewport_index";
    case spv::BuiltInSampleMask: return "sample_mask";
    case spv::BuiltInFragDepth: return "frag_depth";
    case spv::BuiltInFragCoord: return "frag_coord";
    case spv::BuiltInPointCoord: return "point_coord";
    case spv::BuiltInFrontFacing: return "front_facing";
    case spv::BuiltInBaryCoordKHR: return "bary_coord";
    case spv::BuiltInBaryCoordNoPerspKHR: return "bary_coord_no_persp";
    case spv::BuiltInShadingRateKHR: return "shading_rate_khr";
    case spv::BuiltInPrimitiveShadingRateKHR: return "primitive_shading_rate_khr";
    case spv::BuiltInFragStencilRefEXT: return "frag_stencil_ref_ext";
    case spv::BuiltInSampleId: return "sample_id";
    case spv::BuiltInSamplePosition: return "sample_position";
    case spv::BuiltInPrimitiveId: return "primitive_id";
    case spv::BuiltInHelperInvocation: return "helper_invocation";
    case spv::BuiltInVertexIndex: return "vertex_index";
    case spv::BuiltInInstanceIndex: return "instance_index";
    case spv::BuiltInBaseVertex: return "base_vertex";
    case spv::BuiltInBaseInstance: return "base_instance";
    case spv::BuiltInDrawIndex: return "draw_index";
    case spv::BuiltInViewIndex: return "view_index";
    case spv::BuiltInInvocationId: return "invocation_id";
    case spv::BuiltInPatchVertices: return "patch_vertices";
    case spv::BuiltInTessLevelOuter: return "tess_level_outer";
    case spv::BuiltInTessLevelInner: return "tess_level_inner";
    case spv::BuiltInTessCoord: return "tess_coord";
    case spv::BuiltInPrimitivePointIndicesEXT: return "primitive_point_indices_ext";
    case spv::BuiltInPrimitiveLineIndicesEXT: return "primitive_line_indices_ext";
    case spv::BuiltInPrimitiveTriangleIndicesEXT: return "primitive_triangle_indices_ext";
    case spv::BuiltInCullPrimitiveEXT: return "cull_primitive_ext";
    case spv::BuiltInLaunchIdKHR: return "launch_id";
    case spv::BuiltInLaunchSizeKHR: return "launch_size";
    case spv::BuiltInWorldRayOriginKHR: return "world_ray_origin";
    case spv::BuiltInWorldRayDirectionKHR: return "world_ray_direction";
    case spv::BuiltInObjectRayOriginKHR: return "object_ray_origin";
    case spv::BuiltInObjectRayDirectionKHR: return "object_ray_direction";
    case spv::BuiltInRayTminKHR: return "ray_tmin";
    case spv::BuiltInRayTmaxKHR: return "ray_tmax";
    case spv::BuiltInIncomingRayFlagsKHR: return "incoming_ray_flags";
    case spv::BuiltInInstanceId: return "instance_id";
    case spv::BuiltInInstanceCustomIndexKHR: return "instance_custom_index";
    case spv::BuiltInRayGeometryIndexKHR: return "ray_geometry_index";
    case spv::BuiltInObjectToWorldKHR: return "object_to_world";
    case spv::BuiltInWorldToObjectKHR: return "world_to_object";
    case spv::BuiltInHitKindKHR: return "hit_kind";
    case spv::BuiltInNumWorkgroups: return "num_workgroups";
    case spv::BuiltInWorkgroupId: return "workgroup_id";
    case spv::BuiltInLocalInvocationId: return "local_invocation_id";
    case spv::BuiltInGlobalInvocationId: return "global_invocation_id";
    case spv::BuiltInLocalInvocationIndex: return "local_invocation_index";
    case spv::BuiltInSubgroupSize: return "subgroup_size";
    case spv::BuiltInNumSubgroups: return "num_subgroups";
    case spv::BuiltInSubgroupId: return "subgroup_id";
    case spv::BuiltInSubgroupLocalInvocationId: return "subgroup_local_invocation_id";
    default: return fmt::format("built_in_{}", static_cast<uint32_t>(built_in));
  }
}

std::string name_of(Slot slot) {
  if (slot.set == kAddressedSet) return fmt::format("pointer:{}", slot.binding);
  const std::string binding = fmt::format("{}:{}", slot.set, slot.binding);
  return slot.element == 0 ? binding : fmt::format("{}[{}]", binding, slot.element);
}

}  // namespace gpuc::run
