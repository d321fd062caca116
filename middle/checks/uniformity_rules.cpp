#include "middle/checks/uniformity_rules.h"

#include "middle/mir/addresses.h"

namespace gpuc::mir {
namespace {

constexpr SameAcross kBuiltInScopes[] = {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same) SameAcross::same,
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

}  // namespace

bool is_same_builtin(BuiltIn builtin, const EntryPoint& entry, Group group,
                     std::optional<uint32_t> component) {
  // A draw has many workgroups of a task or mesh shader, and a subgroup may have several patches.
  if (group == Group::Draw &&
      (builtin == BuiltIn::workgroup_id || builtin == BuiltIn::global_invocation_id ||
       builtin == BuiltIn::num_workgroups)) {
    return false;
  }
  if (entry.stage == Stage::TessellationControl &&
      (builtin == BuiltIn::primitive_id || builtin == BuiltIn::patch_vertices)) {
    return group == Group::Workgroup;
  }
  if (builtin == BuiltIn::global_invocation_id || builtin == BuiltIn::local_invocation_id) {
    return component && entry.threads[*component] == 1 && !entry.open_threads[*component];
  }
  if (builtin == BuiltIn::front_facing || builtin == BuiltIn::primitive_id ||
      builtin == BuiltIn::layer || builtin == BuiltIn::viewport_index) {
    return group == Group::Primitive;
  }
  // From SPIR-V 1.6 the subgroups of one draw may be of several sizes.
  if (builtin == BuiltIn::subgroup_size && group == Group::Draw) return false;
  return kBuiltInScopes[static_cast<size_t>(builtin)] >=
         (group >= Group::Workgroup ? SameAcross::Workgroup : SameAcross::Subgroup);
}

bool keeps_a_common_value(Intrinsic which) {
  switch (which) {
    using enum Intrinsic;
      // clang-format off
    case subgroup_all: case subgroup_any: case subgroup_all_equal:
    case subgroup_broadcast: case subgroup_broadcast_first:
    case subgroup_shuffle: case subgroup_shuffle_xor:
    case subgroup_quad_broadcast: case subgroup_quad_swap:
    case subgroup_u_min: case subgroup_inclusive_u_min: case subgroup_clustered_u_min:
    case subgroup_s_min: case subgroup_inclusive_s_min: case subgroup_clustered_s_min:
    case subgroup_f_min: case subgroup_inclusive_f_min: case subgroup_clustered_f_min:
    case subgroup_u_max: case subgroup_inclusive_u_max: case subgroup_clustered_u_max:
    case subgroup_s_max: case subgroup_inclusive_s_max: case subgroup_clustered_s_max:
    case subgroup_f_max: case subgroup_inclusive_f_max: case subgroup_clustered_f_max:
    case subgroup_and: case subgroup_inclusive_and: case subgroup_clustered_and:
    case subgroup_or: case subgroup_inclusive_or: case subgroup_clustered_or:
      return true;
    // clang-format on
    default: return false;
  }
}

bool wants_uniform_index(const Module& module, const Types& types, const Function& function,
                         PlaceId place) {
  if (!function.places[place].element.value() || is_behind_address(module, function, place)) {
    return false;
  }
  const TypeId array = function.places[function.places[place].base].type;
  if (types.kind(array) == TypeKind::RuntimeArray || types.is_opaque(array)) return true;
  return types.kind(array) == TypeKind::Array && is_in_push_constants(module, function, place);
}

bool is_in_push_constants(const Module& module, const Function& function, PlaceId place) {
  const Place& root = function.places[function.root_of(place)];
  return root.kind == Place::Kind::Global &&
         module.globals[GlobalId(root.index)].storage == Storage::PushConstant;
}

}  // namespace gpuc::mir
