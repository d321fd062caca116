// Two entry points that should do the same. One is the original and the other its port, and they
// are not judged alike: a port may define what its original leaves open, but not the reverse.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/spirv/interface/interface.h"
#include "driver/run/inputs.h"
#include "driver/run/report.h"

namespace gpuc::compare {

/// Something of A, and the same of B.
template <class T>
using Both = std::array<T, 2>;

inline constexpr Both<char> kSideNames = {'A', 'B'};

/// One of the two files.
struct File {
  run::Loaded loaded;
  /// A `.gpu` file, compiled again without the code that only its checks and first values add.
  std::optional<run::Loaded> unchecked;
  bool has_second_source = false;

  bool is_gpu() const { return loaded.shader.language == run::Language::Gpu; }
  /// The module that holds only what the user wrote.
  const run::Loaded& as_written() const { return unchecked ? *unchecked : loaded; }
};

/// Prints a `.gpu` file's errors and warnings, and gives nothing if it was rejected.
std::optional<File> load_file(const std::string& path, const run::LoadOptions& options, bool json);
/// The module of a `.gpu` file under other options. Any other file has only the one.
run::Loaded compile_again(const File& file, const run::LoadOptions& options);
run::Loaded with_words(const run::Loaded& loaded, std::vector<uint32_t> words);

const spirv::EntryPoint& entry_point_of(const spirv::Module& module, const run::Interface& entry);

struct Side {
  const File* file;
  /// With the specialisation that both sides start from.
  run::Interface entry;

  const run::Loaded& loaded() const { return file->loaded; }
  const spirv::Module& module() const { return file->loaded.module; }
};

/// A mismatch of the interfaces. One that is no `difference` only deserves a look.
struct Finding {
  bool difference;
  /// "binding 0:1", "input location 2".
  std::string place;
  std::string message;
};

struct Pair {
  Both<Side> sides;
  /// The first file is the port, unless only the second is `.gpu`.
  size_t port = 0;
  /// A's interface, and whatever only B has.
  run::Interface merged;
  /// A value for each specialisation constant of either side, but for an id with two defaults.
  run::Specialization constants;
  /// Those that the search may change.
  std::vector<uint32_t> free_constants;
  /// Those that were set to suit a size of the other side.
  std::vector<uint32_t> fitted_constants;
  /// Those that size the original's workgroup, which is 1 until a host sets them. Both sides start
  /// from the other default that the original names.
  std::vector<uint32_t> host_set_constants;

  /// The blocks through which a side reaches the buffer at a slot.
  std::vector<const run::DataType*> views_at(size_t side, run::Slot slot) const;
  /// The value in `constants`, or else the first default.
  uint64_t constant(uint32_t id) const;
  size_t original() const { return 1 - port; }
  /// "location 2", or "location 0, index 1".
  std::string output_location(uint32_t location) const;
};

/// Chooses the port, and the specialisation under which the two are compared.
Pair make_pair(Both<Side> sides, const run::GivenInputs& given);

}  // namespace gpuc::compare
