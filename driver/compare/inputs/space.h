// All that a search may choose about a run, as one row of numbers that are called genes:
//
//     seed   groups.x   push+0   push+4   0:1.length   0:1+0.style   0:1+0.spike   0:1+0.share
//       7       2        129      0.5        1021       "any bits"       0x80        1 in 4
//
// A parameter has a gene of its own. An array of any length has a few, from which its elements are
// drawn, so it can grow and keep the elements that it had.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "driver/compare/code/facts.h"
#include "driver/compare/pair.h"
#include "frontend/base/id.h"

namespace gpuc::compare {

struct Gene;
using GeneId = Id<Gene>;

struct Gene {
  enum class Kind : uint8_t {
    /// A scalar that the shader reads, of any value.
    Parameter,
    /// How much a fragment's input changes from one edge of the picture to the other.
    Slope,
    /// A specialisation constant, and one that sets a size.
    Constant,
    Size,
    /// An integer from `least` to `most`, which is mostly no more than `usual`.
    Count,
    /// A float between 0 and 1.
    Fraction,
    /// An index into `labels`.
    Choice,
    /// The parts of a `Fill`. `scalar` is the type of its numbers.
    Style,
    Spike,
    Share,
    /// Elements in a run-time array.
    Length,
    Seed,
  };

  Kind kind;
  /// What `--replay` calls it, which depends only on its place.
  std::string key;
  /// What the report calls it.
  std::string name;
  run::Scalar scalar = {};
  /// The value from which a search starts, and toward which a difference is shrunk.
  uint64_t plain = 0;
  uint64_t least = 0;
  uint64_t usual = 0;
  uint64_t most = 0;
  std::span<const std::string_view> labels = {};
  /// The first gene of the same vector, matrix or fill.
  GeneId field;
  bool is_in_matrix = false;

  /// The type of the gene's own bits.
  run::Scalar type() const;
  bool is_integer_parameter() const;
};

/// A value for each gene.
using Input = Store<GeneId, uint64_t>;

/// How the numbers of an array are drawn: in one style, but for a share that are the spike.
struct Fill {
  GeneId style;
  GeneId spike;
  GeneId share;
  run::Scalar scalar;
  /// It sets this fill's numbers apart from those of others.
  uint64_t salt = 0;
};

/// A push constant block or a buffer, in the views that both sides have of it.
struct BlockShape {
  struct Parameter {
    uint64_t offset;
    GeneId gene;
  };
  /// A count of 0 goes on to the end of the buffer.
  struct Repeat {
    uint64_t count;
    uint64_t stride;
  };
  /// One field of the elements of an array. The outermost repeat is first.
  struct Series {
    uint64_t offset;
    std::vector<Repeat> repeats;
    run::Scalar scalar;
    bool is_matrix;
    Fill fill = {};
  };
  struct Slice {
    uint64_t offset;
    uint64_t stride;
  };

  /// Nothing for the push constants.
  std::optional<run::Slot> slot;
  uint32_t descriptors = 1;
  uint64_t fixed_bytes = 0;
  /// The run-time array of each view that has one. `length` counts elements of the first.
  std::vector<Slice> slices;
  GeneId length;
  std::vector<Parameter> parameters;
  /// Where two overlap, the earlier one gives the bytes.
  std::vector<Series> series;

  uint64_t bytes(const Input& input) const;
};

struct ImageShape {
  run::Slot slot;
  uint32_t descriptors;
  run::ImageType type;
  bool is_depth;
  std::array<GeneId, 3> extent;
  GeneId has_levels;
  Fill fill;
};

struct StageInput {
  run::Varying varying;
  /// Of a vertex's input.
  Fill fill;
  /// For each component of a fragment's input, its value and, unless it is flat, its two slopes.
  std::vector<std::array<GeneId, 3>> planes;
};

/// A gene is none where the user gave the value, or where neither side reads it.
class Space {
 public:
  Space(const Pair& pair, const Facts& facts, const run::GivenInputs& given);

  Input plain() const;
  /// The genes that are not plain, as "groups.x=2,push+0=129".
  std::string text_of(const Input& input) const;
  /// Throws a `UsageError` for a text that `text_of` could not have given.
  Input parse(std::string_view text) const;
  /// The same genes for people, as "`p.cols` is 129".
  std::vector<std::string> describe(const Input& input) const;

  Store<GeneId, Gene> genes;
  GeneId seed;
  GeneId subgroup_size;
  std::array<GeneId, 3> groups;
  GeneId vertices;
  std::array<GeneId, 2> pixels;
  /// Of every image that has none of its own.
  std::array<GeneId, 3> extent;
  /// By the number of the `BuiltIn`.
  std::map<uint32_t, GeneId> built_ins;
  GeneId depth;
  /// Whether the texels of sparse images have memory.
  GeneId resident;
  std::map<uint32_t, GeneId> constants;
  /// Each has a filter and a wrap.
  std::map<run::Slot, std::array<GeneId, 2>> samplers;
  std::vector<BlockShape> blocks;
  std::vector<ImageShape> images;
  std::vector<StageInput> stage_inputs;
  std::vector<Fill> fills;

  /// These add genes while the space is built.
  GeneId add(Gene gene);
  Fill add_fill(const std::string& key, const std::string& name, run::Scalar scalar);
  GeneId add_parameter(std::string key, std::string name, run::Scalar scalar, GeneId field);
};

/// The plain value of a constant whose id has two defaults, which it leaves as they are.
inline constexpr uint64_t kUnspecialised = UINT64_MAX;

/// One in this many numbers is the spike, for each value of a `Share` gene but 0.
inline constexpr std::array<uint64_t, 5> kSpikeOneIn = {0, 64, 8, 2, 1};

/// Adds a block to the space, with a gene for each parameter and a fill for each series.
void add_block(Space& space, std::optional<run::Slot> slot, uint32_t descriptors,
               const std::vector<const run::DataType*>& views);

}  // namespace gpuc::compare
