// SPIR-V's types and constants for ours, each declared when it is first used.
//
// Offsets and strides are part of a SPIR-V type, and only a buffer may have them. So one of our
// structs or arrays has a plain SPIR-V type, which every value has, and one more for each layout.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "backend/emit/spec_constants.h"
#include "backend/emit/writer.h"
#include "frontend/values/context.h"
#include "middle/offsets/layout.h"

namespace gpuc::backend {

/// A type as it is held somewhere.
struct Shape {
  TypeId type;
  /// Nothing outside a buffer.
  LayoutId layout;
  /// The whole of a buffer. A block is a struct, so any other type is wrapped in one.
  bool is_block = false;
};

/// One instruction lists all the elements of a constant or a new array, and it can hold only so
/// many. So a longer plain array is an array of chunks, the last of them padded.
inline constexpr uint32_t kLongestArray = kInstructionWords - 3;
inline constexpr uint32_t kChunkBits = 10;
inline constexpr uint32_t kChunk = 1 << kChunkBits;

/// How large a type's tree is.
struct Extent {
  uint32_t depth = 0;
  uint32_t parts = 0;  ///< the nodes, with each element counted; it stops growing at some point
  bool has_chunks = false;
  bool has_addresses = false;
};

class Declarations {
 public:
  Declarations(Context& cx, Writer& writer, Needs& needs)
      : layouts(cx.types),
        numbers(*this, writer, cx.types, cx.constants),
        cx_(cx),
        writer_(writer),
        needs_(needs) {}

  SpvId type(TypeId type);
  SpvId type(Shape shape);
  /// `void` for `()` and `!`.
  SpvId result_type(TypeId type);
  SpvId pointer(spv::StorageClass storage, SpvId pointee);
  /// Without a stride. A length of 0 is one that the host chooses.
  SpvId plain_array(SpvId element, uint32_t length);
  /// The cooperative matrix whose lanes each hold `share` elements. That is the type of both the
  /// library's struct and the array in it.
  SpvId matrix(TypeId share);
  /// The block that a device address of this type leads to, in a buffer that has these rules.
  Shape pointee(TypeId type, Rules rules);
  /// The pointer to such a block.
  SpvId address(Shape pointee);

  SpvId constant(ConstId constant);
  SpvId u32(uint32_t value);
  SpvId null(TypeId type);

  /// Of a block that wraps its type, member 0 is that type.
  Shape member(Shape shape, uint32_t index) const;
  /// A member's index in the SPIR-V type. That lists them by their offsets, as rust-gpu does and
  /// as translators to other shading languages expect.
  uint32_t position(Shape shape, uint32_t index) const;
  /// A struct in a buffer leaves out its members of no size.
  uint32_t stored_members(Shape shape) const;
  bool is_stored(Shape shape, uint32_t index) const {
    return position(shape, index) < stored_members(shape);
  }
  bool is_wrapped(Shape shape) const;
  bool is_chunked(Shape shape) const;
  /// Whether it is a device address in a buffer. Anywhere else that is a struct of two words.
  bool is_pointer(Shape shape) const;
  /// Throws if the type nests too deeply. Once it has passed, recursion on the type is safe.
  Extent extent(TypeId type) { return measure(type, 0); }

  /// Puts an array or any other aggregate together from all its members, with `make(type, parts)`,
  /// which is called for each chunk too.
  template <class Make>
  SpvId assemble(TypeId aggregate, Words members, Make make);

  Layouts layouts;
  bool has_narrow_types = false;
  SpecConstants numbers;

 private:
  struct TypeEntry {
    SpvId id = 0;
    Extent extent;
  };
  TypeEntry& known(TypeId type);
  Extent measure(TypeId type, uint32_t above);
  SpvId declare(TypeId type);
  SpvId declare_scalar(TypeId type);
  SpvId declare_image(const ImageInfo& image);
  SpvId declare_array(Shape shape);
  SpvId declare_struct(Shape shape);
  void decorate_member(SpvId id, uint32_t index, MemberLayout member);
  void name_struct(SpvId id, Shape shape);
  SpvId declare_constant(ConstId id);

  Context& cx_;
  Writer& writer_;
  Needs& needs_;
  std::vector<TypeEntry> types_;
  std::unordered_map<uint64_t, SpvId> laid_out_;
  std::vector<SpvId> constants_;
  std::unordered_map<LayoutId, SpvId> addresses_;
};

/// The words that stand for a number in an instruction. A narrow integer's sign fills its word.
inline std::vector<uint32_t> literal_words(TypeId scalar, uint64_t bits) {
  const auto extended = static_cast<uint64_t>(Types::extend(scalar, bits));
  std::vector<uint32_t> words{static_cast<uint32_t>(extended)};
  if (Types::bits(scalar) == 64) words.push_back(extended >> 32);
  return words;
}

inline bool is_void(TypeId type) { return type == ty::kUnit || type == ty::kNever; }
/// Read through a sampler, and so neither a storage image nor an input attachment.
inline bool is_sampled(const ImageInfo& image) {
  return image.sampled != Known::No && image.dim != ImageDim::Subpass;
}

/// A texel buffer has no sampler, so a `SampledImage` of one is just the image.
inline TypeId without_idle_sampler(const Types& types, TypeId type) {
  const bool is_idle = types.kind(type) == TypeKind::SampledImage &&
                       types.image_info(types[type].element).dim == ImageDim::Buffer;
  return is_idle ? types[type].element : type;
}

template <class Make>
SpvId Declarations::assemble(TypeId aggregate, Words members, Make make) {
  if (members.empty()) return null(aggregate);
  if (!is_chunked({aggregate})) return make(type(aggregate), members);
  const SpvId chunk_type = plain_array(type(cx_.types[aggregate].element), kChunk);
  std::vector<SpvId> chunks;
  std::vector<SpvId> previous;
  for (size_t first = 0; first < members.size(); first += kChunk) {
    const Words part = members.subspan(first, std::min<size_t>(kChunk, members.size() - first));
    std::vector<SpvId> chunk(part.begin(), part.end());
    chunk.resize(kChunk, part.back());
    chunks.push_back(chunk == previous ? chunks.back() : make(chunk_type, chunk));
    previous = std::move(chunk);
  }
  return make(type(aggregate), chunks);
}

}  // namespace gpuc::backend
