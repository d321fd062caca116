// The VALUES of the command line: lists of numbers, and files. They remember their types, so that
// they can be held against what the shader reads in their place.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "driver/run/data_files.h"
#include "driver/run/literals.h"

namespace gpuc::run {

/// A long array has its type checked this far, as the rest repeats it.
inline constexpr uint64_t kCheckedBytes = 1 << 14;

/// A number that means something only as its own type. A zero, hexadecimal and `bits:` do not.
struct TypedNumber {
  uint64_t offset;
  Scalar scalar;
  std::string text;
};

/// An `address:BINDING`, whose place in the words holds the bytes after its `+`.
struct GivenAddress {
  uint64_t offset;
  std::string target;
};

struct Values {
  /// Zeros fill the last one.
  Words words;
  /// The bytes that were given.
  uint64_t size = 0;
  std::vector<TypedNumber> typed;
  std::vector<GivenAddress> addresses;
  /// The file that the words were read from, if they were, and its type if it has one.
  std::string file;
  std::optional<ArrayType> array;
  /// Whether that file is taken as it is, whatever the shader reads.
  bool as_bits = false;
};

/// The text is "u32:1,2,f32:0.5,zeros:4,random:8" or "@file". A `random:` with no type takes those
/// of `block`, and one with no seed takes `seed`. Throws a `UsageError` for text that it cannot
/// read, and a `Failure` for a file.
Values parse_values(std::string_view text, const DataType* block = nullptr, uint64_t seed = 0);

/// Throws for a number that each of these blocks would read as another type. Gives a remark on the
/// first number that none of them reads. `what` is the option that gave the values.
std::optional<std::string> check_types(const Values& values,
                                       std::span<const DataType* const> blocks,
                                       std::string_view what);

/// The bytes of the last word that lie past the values, and past the number in which they end.
uint32_t spare_bytes(const Values& values, const DataType& block);

}  // namespace gpuc::run
