// The words of a module. SPIR-V fixes the order of its sections, and the emitter finds out what
// goes in each as it goes, so each is a buffer of its own until the end.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emit/needs.h"
#include "frontend/base/hash_index.h"
#include "frontend/base/id.h"

namespace gpuc::backend {

/// 0 is no id.
using SpvId = uint32_t;
using Words = std::span<const uint32_t>;
using WordList = std::initializer_list<uint32_t>;

/// The program is past a limit of SPIR-V or its validator. `emit` reports it, and stops.
struct PastLimit {
  std::string message;
};
/// Throws if `count` is more than `limit`: "a struct has more than 16383 fields".
void check_limit(size_t count, size_t limit, std::string_view subject, std::string_view things);

inline constexpr uint32_t kInstructionWords = 0xFFFF;

class Section {
 public:
  void add(spv::Op op, WordList head = {}, Words tail = {});
  void add_with_result(spv::Op op, SpvId type, SpvId result, WordList head, Words tail);
  void add_with_string(spv::Op op, WordList head, std::string_view text, Words tail = {});
  void append(const Section& other);
  void reserve(size_t words) { words_.reserve(words); }

  size_t size() const { return words_.size(); }
  uint32_t& operator[](size_t index) { return words_[index]; }
  Words words() const { return words_; }

 private:
  void begin(spv::Op op, size_t operand_words);

  std::vector<uint32_t> words_;
};

class Writer {
 public:
  /// The first of `count` new ids.
  SpvId fresh(uint32_t count = 1);

  /// A type, or with `type` a constant, that is declared once however often it is asked for.
  SpvId intern(spv::Op op, SpvId type, Words operands);
  SpvId intern(spv::Op op, SpvId type, WordList operands = {}) {
    return intern(op, type, Words(operands.begin(), operands.size()));
  }
  /// The GLSL.std.450 instructions.
  SpvId glsl();
  /// The set whose one instruction the validation layer prints.
  SpvId debug_printf();

  void decorate(SpvId target, spv::Decoration decoration, WordList operands = {});
  void decorate_member(SpvId type, uint32_t member, spv::Decoration decoration,
                       WordList operands = {});
  void name(SpvId target, std::string_view text);
  void name_member(SpvId type, uint32_t member, std::string_view text);

  std::vector<uint32_t> finish(TargetEnv target, const Needs& needs) const;

  Section entry_points;
  Section execution_modes;
  Section formats;
  Section sources;
  Section declarations;
  Section functions;

 private:
  /// Where an instruction starts in `declarations`.
  using Offset = Id<struct OffsetTag>;

  Section names_;
  Section decorations_;
  HashIndex<Offset> interned_;
  SpvId glsl_ = 0;
  SpvId debug_printf_ = 0;
  SpvId next_ = 1;
};

/// The longest start of `text` that has at most `bytes` bytes and ends with a whole character.
std::string_view whole_characters(std::string_view text, size_t bytes);

}  // namespace gpuc::backend
