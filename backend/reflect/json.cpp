// `--emit reflect`.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "backend/emit/declarations.h"
#include "backend/reflect/device_limits.h"
#include "backend/reflect/reflect.h"
#include "frontend/base/error.h"
#include "frontend/interface/stage_rules.h"

namespace gpuc::backend {
namespace {

using Json = nlohmann::ordered_json;

/// Each use of a struct lists its members again, so a short program can have very many.
constexpr uint32_t kMostMembers = 200'000;

constexpr std::string_view kBuiltInNames[] = {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same_across) #name,
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

constexpr std::string_view kModeNames[] = {
#define GPUC_MODE(name, ...) #name,
#include "frontend/interface/modes.def"
#undef GPUC_MODE
};

/// Adds the primitives and counts of a geometry, tessellation or mesh shader.
void add_modes(const EntryPoint& entry, Json& json) {
  json["modes"] = Json::array();
  for (const Mode mode : entry.modes)
    json["modes"].push_back(kModeNames[static_cast<size_t>(mode)]);
  if (entry.invocations != 0) json["invocations"] = entry.invocations;
  if (entry.output_vertices != 0) json["output_vertices"] = entry.output_vertices;
  if (entry.output_primitives != 0) json["output_primitives"] = entry.output_primitives;
}

class Reflector {
 public:
  Reflector(const mir::Module& module, const Context& cx)
      : module_(module), cx_(cx), types_(cx.types), layouts_(cx.types) {}

  Json entry_point(const EntryPoint& entry, bool maximal_reconvergence) {
    Json json = {{"name", entry.name}, {"stage", name_of(entry.stage)}};
    if (has_workgroup(entry.stage)) json["workgroup_size"] = entry.threads;
    if (is_among(entry.stage, "gtem")) add_modes(entry, json);
    if (entry.has_open_threads()) {
      for (const TypeId size : entry.open_threads) {
        json["workgroup_size_from"].push_back(size ? Json(types_.name(size)) : Json());
      }
    }
    json["maximal_reconvergence"] = maximal_reconvergence;
    json["bindings"] = bindings(entry);
    for (const char* list :
         {"push_constants", "spec_constants", "inputs", "outputs", "workgroup_memory"}) {
      json[list] = Json::array();
    }
    if (entry.stage >= Stage::Task) json["payloads"] = Json::array();
    for (const GlobalId id : entry.globals) {
      const Global& global = module_.globals[id];
      switch (global.storage) {
        case Storage::Input:
          if (!global.name.empty()) json["inputs"].push_back(input_or_output(global));
          break;
        case Storage::Output: json["outputs"].push_back(input_or_output(global)); break;
        case Storage::PushConstant:
          json["push_constants"].push_back(with_layout(named(global), global));
          break;
        case Storage::SpecConstant: json["spec_constants"].push_back(spec_constant(global)); break;
        case Storage::Workgroup: json["workgroup_memory"].push_back(named(global)); break;
        case Storage::ShaderRecord:
          json["shader_record"] = with_layout(named(global), global);
          break;
        case Storage::TaskPayload:
        case Storage::RayPayload:
        case Storage::IncomingRayPayload:
        case Storage::HitAttribute:
        case Storage::CallableData:
        case Storage::IncomingCallableData: json["payloads"].push_back(payload(global)); break;
        case Storage::StorageBuffer:
        case Storage::Uniform:
        case Storage::Address:
        case Storage::Opaque: break;
      }
    }
    return json;
  }

 private:
  Json named(const Global& global) const {
    return {{"name", global.name}, {"type", types_.name(descriptor_type(types_, global))}};
  }

  Json input_or_output(const Global& global) const {
    Json json = named(global);
    if (global.builtin) {
      json["builtin"] = kBuiltInNames[static_cast<size_t>(*global.builtin)];
    } else {
      json["location"] = global.location;
    }
    if (global.component != 0) json["component"] = global.component;
    if (global.blend_index != 0) json["index"] = global.blend_index;
    if (const std::optional<Feedback>& feedback = global.feedback) {
      json["xfb"] = {
          {"buffer", feedback->buffer}, {"offset", feedback->offset}, {"stride", feedback->stride}};
    }
    if (global.is_arrayed || global.patch || global.per_primitive) {
      json["per"] = global.patch ? "patch" : global.per_primitive ? "primitive" : "vertex";
    }
    return json;
  }

  Json payload(const Global& global) const {
    Json json = named(global);
    json["storage"] = find_stage_storage(global.storage)->name;
    json["size"] = size_without_layout(types_, global.type);
    return json;
  }

  Json spec_constant(const Global& global) const {
    Json json = named(global);
    json["id"] = global.spec_id;
    json["size"] = Types::bits(global.type) / 8;
    const ConstId value = global.spec_default;
    if (global.type == ty::kBool) {
      json["default"] = value == Constants::kTrue;
    } else if (!value) {
      json["default"] = 0;
    } else if (Types::is_float(global.type)) {
      json["default"] = cx_.constants.real(value);
    } else if (Types::is_signed(global.type)) {
      json["default"] = cx_.constants.integer(value);
    } else {
      json["default"] = cx_.constants[value].bits;
    }
    return json;
  }

  /// In the order of set and binding. An image and a sampler that share one are one descriptor.
  Json bindings(const EntryPoint& entry) {
    std::map<std::pair<uint32_t, uint32_t>, std::vector<const Global*>> slots;
    for (const GlobalId id : entry.globals) {
      const Global& global = module_.globals[id];
      if (global.storage == Storage::StorageBuffer || global.storage == Storage::Uniform ||
          global.storage == Storage::Opaque) {
        slots[{global.descriptor_set, global.binding}].push_back(&global);
      }
    }
    Json list = Json::array();
    for (auto& [slot, sharing] : slots) {
      std::ranges::stable_partition(sharing,
                                    [&](const Global* each) { return !is_sampler(*each); });
      Json json = binding(*sharing[0]);
      for (const Global* other : std::span(sharing).subspan(1)) {
        if (is_sampler(*other) == is_sampler(*sharing[0])) {
          add_alias(json, binding(*other));
          continue;
        }
        json["descriptor_type"] = "combined_image_sampler";
        json["sampler"] = other->name;
      }
      list.push_back(std::move(json));
    }
    return list;
  }

  bool is_sampler(const Global& global) const {
    return types_.kind(descriptor_type(types_, global)) == TypeKind::Sampler;
  }

  /// The binding must serve all of its views.
  static void add_alias(Json& json, Json alias) {
    if (alias.value("writable", false)) json["writable"] = true;
    if (!json["count"].is_null() && (alias["count"].is_null() || alias["count"] > json["count"])) {
      json["count"] = alias["count"];
    }
    json["aliases"].push_back(std::move(alias));
  }

  Json binding(const Global& global) {
    Json json = named(global);
    json["set"] = global.descriptor_set;
    json["binding"] = global.binding;
    json["descriptor_type"] = vulkan_descriptor_type(global);
    json["count"] = is_descriptor_array(types_, global) ? length_of(global.type) : Json(1);
    if (json["descriptor_type"] == "input_attachment") {
      json["input_attachment_index"] = global.input_attachment_index;
    }
    if (const ImageInfo* image = image_in(global)) json["image"] = describe(*image);
    if (global.storage == Storage::Opaque) return json;
    json["writable"] = global.writable;
    return with_layout(std::move(json), global);
  }

  /// Null unless the global is an image, alone or with a sampler, or an array of such.
  const ImageInfo* image_in(const Global& global) const {
    TypeId type = descriptor_type(types_, global);
    if (types_.kind(type) == TypeKind::SampledImage) type = types_[type].element;
    return types_.kind(type) == TypeKind::Image ? &types_.image_info(type) : nullptr;
  }

  Json describe(const ImageInfo& image) const {
    return {{"dimension", kImageDimensions[static_cast<size_t>(image.dim)]},
            {"format", image.format == 0 ? Json() : Json(kImageFormats[image.format - 1])},
            {"component_type", types_.name(image.scalar)},
            {"sampled", is_sampled(image)},
            {"arrayed", image.arrayed},
            {"multisampled", image.multisampled},
            {"depth", image.depth == Known::Yes}};
  }

  std::string_view vulkan_descriptor_type(const Global& global) const {
    if (global.storage == Storage::StorageBuffer) return "storage_buffer";
    if (global.storage == Storage::Uniform) return "uniform_buffer";
    const TypeId type = without_idle_sampler(types_, descriptor_type(types_, global));
    if (types_.kind(type) == TypeKind::Sampler) return "sampler";
    if (types_.kind(type) == TypeKind::AccelerationStructure) return "acceleration_structure";
    if (types_.kind(type) == TypeKind::SampledImage) return "combined_image_sampler";
    const ImageInfo& image = types_.image_info(type);
    if (image.dim == ImageDim::Subpass) return "input_attachment";
    if (image.dim == ImageDim::Buffer) {
      return is_sampled(image) ? "uniform_texel_buffer" : "storage_texel_buffer";
    }
    return is_sampled(image) ? "sampled_image" : "storage_image";
  }

  /// Null if the host chooses it.
  Json length_of(TypeId array) const {
    return types_.kind(array) == TypeKind::Array ? Json(types_[array].count) : Json();
  }

  Json with_layout(Json json, const Global& buffer) {
    const LayoutId layout = layouts_.of_buffer(buffer);
    const bool repr_c = is_repr_c(types_, innermost(types_, layouts_[layout].type));
    json["layout"] = name_of(repr_c ? Rules::ReprC : layouts_[layout].rules);
    return with_layout(std::move(json), layout);
  }

  Json with_layout(Json json, LayoutId id) {
    if (++members_ > kMostMembers) throw Failure("the buffers have too many members to list");
    const Layout layout = layouts_[id];
    const TypeKind kind = types_.kind(layout.type);
    json["type"] = types_.name(layout.type);
    json["size"] = layout.size;
    if (types_.has_role(layout.type, StructRole::Address))
      return with_pointee(std::move(json), layout);
    if (kind == TypeKind::Matrix) json["matrix_stride"] = layout.stride;
    if (is_array(kind)) {
      json["length"] = length_of(layout.type);
      json["array_stride"] = layout.stride;
      json["element"] = with_layout(Json::object(), layout.element);
    }
    for (uint32_t i = 0; i < layout.members.size; ++i) {
      const MemberLayout member = layouts_.member(id, i);
      if (member.position >= layout.stored_members) continue;
      Json placed = {{"name", types_.member_name(layout.type, i)}, {"offset", member.offset}};
      json["members"].push_back(with_layout(std::move(placed), member.layout));
    }
    return json;
  }

  /// A type that leads back to itself is described where it is first met.
  Json with_pointee(Json json, const Layout& address) {
    const TypeId pointee = types_.arguments(address.type)[0];
    if (std::ranges::count(followed_, pointee) != 0) {
      json["pointee"] = {{"type", types_.name(pointee)}};
      return json;
    }
    followed_.push_back(pointee);
    const Rules rules = address.rules == Rules::Rust ? Rules::Rust : Rules::Std430;
    json["pointee"] = with_layout(Json::object(), layouts_.of(pointee, rules));
    followed_.pop_back();
    return json;
  }

  const mir::Module& module_;
  const Context& cx_;
  const Types& types_;
  Layouts layouts_;
  uint32_t members_ = 0;
  std::vector<TypeId> followed_;
};

}  // namespace

std::string reflect_json(const mir::Module& module, const Context& cx, const EmitOptions& options,
                         const Emitted& emitted) {
  Reflector reflector(module, cx);
  Json entry_points = Json::array();
  for (size_t i = 0; i < module.entry_points.size(); ++i) {
    entry_points.push_back(reflector.entry_point(module.entry_points[i], options.is_maximal(i)));
  }
  const Json json = {
      {"target_env", name_of(options.target)},
      {"features", emitted.needs.features()},
      {"extensions", emitted.needs.device_extensions(options.target)},
      {"subgroup_operations", emitted.needs.subgroup_operations()},
      {"subgroup_stages", emitted.needs.subgroup_stages()},
      {"limits", with_interface_limits(emitted.needs, module, cx.types).limits()},
      {"spirv_extensions", emitted.needs.spirv_extensions(options.target)},
      {"entry_points", std::move(entry_points)},
  };
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpuc::backend
