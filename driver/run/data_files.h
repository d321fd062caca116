// The files that `@FILE` names: NumPy arrays, which say what they hold, and raw bytes, which do
// not.
#pragma once

#include <optional>
#include <string>

#include "driver/run/npy.h"

namespace gpuc::run {

/// The most words in one buffer: 1 GiB.
inline constexpr uint64_t kMaxBufferWords = 1 << 28;

struct DataFile {
  std::string bytes;
  /// A raw file has none.
  std::optional<ArrayType> type;
};

/// Throws a `Failure` for a damaged array, and unless `as_bits` for what plainly is not raw
/// numbers.
DataFile read_data_file(const std::string& path, bool as_bits);

/// Gives each number of a plain array this type. A float is rounded, and any other number that the
/// type cannot hold is a `Failure`.
void convert(DataFile& file, Scalar scalar, const std::string& path);

}  // namespace gpuc::run
