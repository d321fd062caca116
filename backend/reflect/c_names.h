// The user's names as identifiers that mean nothing else in C or C++.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gpuc::backend {

/// The names of one scope. A name stays as it is unless it must change.
class CNames {
 public:
  /// A legal name, near `wanted`, that this scope has not given before.
  std::string claim(std::string_view wanted);
  bool is_taken(std::string_view wanted) const;

 private:
  /// With the last number that was added to each to tell it from another.
  std::unordered_map<std::string, uint32_t> taken_;
};

}  // namespace gpuc::backend
