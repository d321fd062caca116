#include "backend/emit/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/hash.h"
#include "frontend/base/utf8.h"

namespace gpuc::backend {
namespace {

constexpr uint32_t kIdBound = 0x3FFFFF;
constexpr uint32_t kSectionWords = 1 << 25;
constexpr size_t kLongestName = 1024;

uint32_t version_word(TargetEnv target) {
  constexpr uint32_t kMinorVersions[] = {3, 5, 6, 6};
  return 1 << 16 | kMinorVersions[static_cast<size_t>(target)] << 8;
}

}  // namespace

void check_limit(size_t count, size_t limit, std::string_view subject, std::string_view things) {
  if (count > limit) throw PastLimit{fmt::format("{} more than {} {}", subject, limit, things)};
}

std::string_view whole_characters(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  size_t end = bytes;
  while (end + 3 > bytes && continues_character(text[end])) --end;
  return text.substr(0, end);
}

inline void Section::begin(spv::Op op, size_t operand_words) {
  if (operand_words >= kInstructionWords || words_.size() > kSectionWords) [[unlikely]] {
    check_limit(operand_words + 1, kInstructionWords, "a SPIR-V instruction here needs", "words");
    check_limit(words_.size(), kSectionWords, "the module needs", "words");
  }
  push(words_, (operand_words + 1) << spv::WordCountShift | op);
}

void Section::add(spv::Op op, WordList head, Words tail) {
  begin(op, head.size() + tail.size());
  for (const uint32_t word : head) push(words_, word);
  for (const uint32_t word : tail) push(words_, word);
}

void Section::add_with_result(spv::Op op, SpvId type, SpvId result, WordList head, Words tail) {
  begin(op, 2 + head.size() + tail.size());
  push(words_, type);
  push(words_, result);
  for (const uint32_t word : head) push(words_, word);
  for (const uint32_t word : tail) push(words_, word);
}

void Section::add_with_string(spv::Op op, WordList head, std::string_view text, Words tail) {
  const size_t text_words = text.size() / 4 + 1;
  begin(op, head.size() + text_words + tail.size());
  words_.insert(words_.end(), head);
  const size_t start = words_.size();
  words_.resize(start + text_words);
  for (size_t i = 0; i < text.size(); ++i) {
    // A NUL, which a comment may hold, would end the string early.
    const uint32_t byte = text[i] == '\0' ? ' ' : static_cast<uint8_t>(text[i]);
    words_[start + i / 4] |= byte << (i % 4 * 8);
  }
  words_.insert(words_.end(), tail.begin(), tail.end());
}

void Section::append(const Section& other) {
  words_.insert(words_.end(), other.words_.begin(), other.words_.end());
}

SpvId Writer::fresh(uint32_t count) {
  next_ += count;
  if (next_ > kIdBound) check_limit(next_, kIdBound, "the module needs", "ids");
  return next_ - count;
}

SpvId Writer::intern(spv::Op op, SpvId type, Words operands) {
  uint64_t mixed = hash_mix(uint64_t{op} << 32, type);
  for (const uint32_t word : operands) mixed = hash_mix(mixed, word);
  const auto hash = static_cast<uint32_t>(mixed);
  const size_t before_operands = type != 0 ? 3 : 2;
  const size_t first_word = (before_operands + operands.size()) << spv::WordCountShift | op;

  const auto is_it = [&](Offset offset) {
    const Words known = declarations.words().subspan(offset.index);
    return known[0] == first_word && (type == 0 || known[1] == type) &&
           std::ranges::equal(known.subspan(before_operands, operands.size()), operands);
  };
  const Offset offset = interned_.intern(hash, is_it, [&] {
    const Offset end(declarations.size());
    if (type != 0) {
      declarations.add(op, {type, fresh()}, operands);
    } else {
      declarations.add(op, {fresh()}, operands);
    }
    return end;
  });
  return declarations[offset.index + before_operands - 1];
}

SpvId Writer::glsl() {
  if (glsl_ == 0) glsl_ = fresh();
  return glsl_;
}

SpvId Writer::debug_printf() {
  if (debug_printf_ == 0) debug_printf_ = fresh();
  return debug_printf_;
}

void Writer::decorate(SpvId target, spv::Decoration decoration, WordList operands) {
  decorations_.add(spv::OpDecorate, {target, decoration}, operands);
}

void Writer::decorate_member(SpvId type, uint32_t member, spv::Decoration decoration,
                             WordList operands) {
  decorations_.add(spv::OpMemberDecorate, {type, member, decoration}, operands);
}

void Writer::name(SpvId target, std::string_view text) {
  if (text.empty()) return;
  names_.add_with_string(spv::OpName, {target}, whole_characters(text, kLongestName));
}

void Writer::name_member(SpvId type, uint32_t member, std::string_view text) {
  names_.add_with_string(spv::OpMemberName, {type, member}, whole_characters(text, kLongestName));
}

std::vector<uint32_t> Writer::finish(TargetEnv target, const Needs& needs) const {
  Section preamble;
  for (const uint32_t capability : needs.capabilities()) {
    preamble.add(spv::OpCapability, {capability});
  }
  for (const std::string_view extension : needs.spirv_extensions(target)) {
    preamble.add_with_string(spv::OpExtension, {}, extension);
  }
  if (glsl_ != 0) preamble.add_with_string(spv::OpExtInstImport, {glsl_}, "GLSL.std.450");
  if (debug_printf_ != 0)
    preamble.add_with_string(spv::OpExtInstImport, {debug_printf_}, "NonSemantic.DebugPrintf");
  preamble.add(spv::OpMemoryModel,
               {needs.has(Need::DeviceAddress) ? spv::AddressingModelPhysicalStorageBuffer64
                                               : spv::AddressingModelLogical,
                needs.has(Need::MemoryModel) ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450});

  const Section* const sections[] = {&preamble,     &entry_points, &execution_modes,
                                     &formats,      &sources,      &names_,
                                     &decorations_, &declarations, &functions};
  std::vector<uint32_t> words = {spv::MagicNumber, version_word(target), 0, next_, 0};
  size_t total = words.size();
  for (const Section* section : sections) total += section->size();
  words.reserve(total);
  for (const Section* section : sections) {
    words.insert(words.end(), section->words().begin(), section->words().end());
  }
  return words;
}

}  // namespace gpuc::backend
