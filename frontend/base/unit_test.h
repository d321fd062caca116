// A `#[test]` function, as `gpuc test` needs to know it.
#pragma once

#include <optional>
#include <string>

namespace gpuc {

struct UnitTest {
  /// Its path in the root crate, which is also the name of its entry point.
  std::string name;
  /// It has `#[spirv(compute(..))]`, and so runs at each subgroup size.
  bool has_lanes = false;
  /// With `#[should_panic]`, the text that the message must hold, which may be empty.
  std::optional<std::string> expected_panic;
  /// With `#[ignore]`, the reason, which may be empty.
  std::optional<std::string> ignored;
};

}  // namespace gpuc
