// Numbers as they are typed on the command line. Each remembers its type, so that it can be held
// against what the shader reads in its place: the bits of `u32:2` make a float of 3e-45.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

/// The most words in one buffer: 1 GiB.
inline constexpr uint64_t kMaxBufferWords = 1 << 28;

/// A number that means something only as its own type. A zero, hexadecimal and `bits:` do not.
struct TypedNumber {
  uint64_t offset;
  Scalar scalar;
  std::string text;
};

struct Values {
  Words words;
  std::vector<TypedNumber> typed;
  /// The file that the words were read from, if they were.
  std::string file;
};

/// These throw a `UsageError` for text that they cannot read, and a `Failure` for a file.
/// The text is "u32:1,2,f32:0.5,zeros:4" or "@file".
Values parse_values(std::string_view text);
/// The number has the type `scalar`, unless it names another.
uint64_t parse_constant(Scalar scalar, std::string_view text);
uint32_t parse_count(std::string_view text);
/// The text is "4,2" or "640x480". What is left out is 1.
Extent parse_extent(std::string_view text, char separator, size_t least, size_t most);

/// Throws a `UsageError` for a number that each of these blocks would read as another type. Gives a
/// remark on the first number that none of them reads. Both begin with `what`.
std::optional<std::string> check_types(const Values& values,
                                       std::span<const DataType* const> blocks,
                                       std::string_view what);

}  // namespace gpuc::run
