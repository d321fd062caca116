// Nothing runs a geometry, tessellation, mesh or ray tracing shader, so what its pipeline relies on
// is compared as declared: its modes, and what it passes to other shaders.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "backend/spirv/interface/data.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {
namespace {

using NamedMode = std::pair<spv::ExecutionMode, std::string_view>;

constexpr NamedMode kComparedModes[] = {
#define GPUC_MODE(name, spirv, ...) {spv::ExecutionMode##spirv, #name},
#include "frontend/interface/modes.def"
#undef GPUC_MODE
    {spv::ExecutionModeOutputVertices, "output_vertices"},
    {spv::ExecutionModeOutputPrimitivesEXT, "output_primitives_ext"},
    {spv::ExecutionModeInvocations, "invocations"},
};

constexpr std::pair<spv::StorageClass, std::string_view> kComparedPayloads[] = {
    {spv::StorageClassTaskPayloadWorkgroupEXT, "task payload"},
    {spv::StorageClassRayPayloadKHR, "ray payload"},
    {spv::StorageClassIncomingRayPayloadKHR, "incoming ray payload"},
    {spv::StorageClassHitAttributeKHR, "hit attribute"},
    {spv::StorageClassCallableDataKHR, "callable data"},
    {spv::StorageClassIncomingCallableDataKHR, "incoming callable data"},
};

using Names = std::set<std::string>;

Names modes_of(const Side& side) {
  const spirv::EntryPoint& entry = entry_point_of(side.module(), side.entry);
  Names names;
  for (const auto& [mode, name] : kComparedModes) {
    const spirv::ExecutionMode* found = entry.find_mode(mode);
    if (found == nullptr || (mode == spv::ExecutionModeInvocations && found->operands[0] == 1)) {
      continue;
    }
    names.insert(found->operands.empty() ? fmt::format("`{}`", name)
                                         : fmt::format("`{} = {}`", name, found->operands[0]));
  }
  return names;
}

/// A payload has no offsets, so shaders agree on it by the types of its parts alone.
std::string payload_shape(const run::DataType& type) {
  if (type.kind == run::DataType::Kind::Array) {
    return fmt::format("[{}; {}]", payload_shape(type.parts[0]), type.count);
  }
  if (type.kind != run::DataType::Kind::Struct) return run::name_of(type);
  std::vector<std::string> members;
  members.reserve(type.parts.size());
  for (const run::DataType& part : type.parts) members.push_back(payload_shape(part));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

Names payloads_of(const Side& side, spv::StorageClass storage, bool only_used) {
  Names shapes;
  for (const run::Payload& payload : side.entry.payloads) {
    if (payload.storage == storage && (payload.used || !only_used)) {
      shapes.insert(fmt::format("`{}`", payload_shape(payload.type)));
    }
  }
  return shapes;
}

/// Reports what each side needs and the other does not offer.
void contrast_names(std::string_view place, const Both<Names>& needed, const Both<Names>& offered,
                    std::vector<Finding>& findings) {
  Both<std::vector<std::string>> own;
  for (size_t side = 0; side < 2; ++side) {
    for (const std::string& name : needed[side]) {
      if (!offered[1 - side].contains(name)) own[side].push_back(name);
    }
  }
  if (own[0].empty() && own[1].empty()) return;
  const size_t side = own[0].empty() ? 1 : 0;
  findings.push_back({true, std::string(place),
                      own[1 - side].empty()
                          ? fmt::format("{} has {}, and {} does not", kSideNames[side],
                                        fmt::join(own[side], ", "), kSideNames[1 - side])
                          : fmt::format("{} in A, and {} in B", fmt::join(own[0], ", "),
                                        fmt::join(own[1], ", "))});
}

}  // namespace

void compare_stages(const Pair& pair, std::vector<Finding>& findings) {
  const auto& [a, b] = pair.sides;
  const Both<Names> modes = {modes_of(a), modes_of(b)};
  contrast_names("modes", modes, modes, findings);
  for (const auto& [storage, place] : kComparedPayloads) {
    contrast_names(place, {payloads_of(a, storage, true), payloads_of(b, storage, true)},
                   {payloads_of(a, storage, false), payloads_of(b, storage, false)}, findings);
  }
}

}  // namespace gpuc::compare
