// What a module asks of a device. Each need is one line of needs.def, which gives both its SPIR-V
// side (capability, extension) and its Vulkan side (feature, extension), so the two cannot drift.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/base/target.h"
#include "frontend/interface/interface.h"

namespace gpuc::backend {

enum class Need : uint8_t {
#define GPUC_NEED(name, capability, feature, extension) name,
#include "backend/emit/needs.def"
#undef GPUC_NEED
};

/// Every list is sorted and has no repeats.
class Needs {
 public:
  void add(Need need) { set_.set(static_cast<size_t>(need)); }
  bool has(Need need) const { return set_.test(static_cast<size_t>(need)); }
  /// The device's property of that name must be at least `value`, or for a negative one at most.
  void add_limit(const std::string& name, int64_t value);
  void add_subgroup_stage(Stage stage) { subgroup_stages_.insert(stage); }

  std::vector<uint32_t> capabilities() const;
  std::vector<std::string_view> spirv_extensions(TargetEnv target) const;
  std::vector<std::string_view> device_extensions(TargetEnv target) const;
  /// Members of Vulkan's feature structs, such as "shaderInt64".
  std::vector<std::string_view> features() const;
  /// Names of `VkSubgroupFeatureFlagBits`.
  std::vector<std::string_view> subgroup_operations() const;
  /// Names of `VkShaderStageFlagBits`, which `subgroupSupportedStages` must have.
  std::vector<std::string_view> subgroup_stages() const;
  const std::map<std::string, int64_t>& limits() const { return limits_; }

 private:
  std::bitset<256> set_;
  std::set<Stage> subgroup_stages_;
  std::map<std::string, int64_t> limits_;
};

}  // namespace gpuc::backend
