// What `cfg` sees in one crate: the target, the crate's features, and what `--cfg` sets.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "frontend/base/target.h"

namespace gpuc {

struct Configuration {
  /// `name` or `name = "value"`.
  using Option = std::pair<std::string, std::optional<std::string>>;

  TargetEnv target = kDefaultTarget;
  std::set<Option> options;
};

}  // namespace gpuc
