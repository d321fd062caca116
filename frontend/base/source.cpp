#include "frontend/base/source.h"

#include <algorithm>

#include "frontend/base/turn.h"

namespace gpuc {

const std::vector<uint32_t>& SourceFile::line_starts() const {
  if (line_starts_.empty()) {
    need_turn();
    line_starts_.push_back(base_);
    const std::string_view all = text();
    for (size_t at = all.find('\n'); at != std::string_view::npos; at = all.find('\n', at + 1)) {
      line_starts_.push_back(base_ + at + 1);
    }
  }
  return line_starts_;
}

uint32_t SourceFile::line_count() const { return line_starts().size(); }

uint32_t SourceFile::line_of(uint32_t offset) const {
  return std::ranges::upper_bound(line_starts(), offset) - line_starts().begin();
}

uint32_t SourceFile::characters_before(uint32_t offset) const {
  constexpr uint32_t kChunkBytes = 256;
  const auto count = [&](size_t number, size_t bytes) -> uint32_t {
    return std::ranges::count_if(text().substr(number * kChunkBytes, bytes),
                                 [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  if (chunk_starts_.empty()) {
    need_turn();
    chunk_starts_.push_back(0);
    for (size_t chunk = 0; chunk < text().size() / kChunkBytes; ++chunk)
      chunk_starts_.push_back(chunk_starts_.back() + count(chunk, kChunkBytes));
  }
  const uint32_t chunk = (offset - base_) / kChunkBytes;
  return chunk_starts_[chunk] + count(chunk, (offset - base_) % kChunkBytes);
}

LineColumn SourceFile::position(uint32_t offset) const {
  const uint32_t number = line_of(offset);
  return {number, characters_before(offset) - characters_before(line_starts()[number - 1]) + 1};
}

Span SourceFile::line(uint32_t number) const {
  const uint32_t begin = line_starts()[number - 1];
  uint32_t end = number < line_count() ? line_starts()[number] - 1 : base_ + text().size();
  if (end > begin && text()[end - base_ - 1] == '\r') --end;
  return {begin, end};
}

const SourceFile& SourceMap::add(std::string path, std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  SourceFile file;
  file.path_ = std::move(path);
  file.owned_ = std::move(text);
  return place(std::move(file));
}

const SourceFile& SourceMap::add_library(std::string path, std::string_view text) {
  SourceFile file;
  file.path_ = std::move(path);
  file.embedded_ = text;
  return place(std::move(file));
}

const SourceFile& SourceMap::add_option(std::string name, std::string text) {
  add(std::move(name), std::move(text));
  files_.back().is_option_ = true;
  return files_.back();
}

const SourceFile& SourceMap::place(SourceFile file) {
  file.base_ = next_base_;
  next_base_ += file.text().size() + 1;  // the end of a file is a place in it
  return files_.emplace_back(std::move(file));
}

const SourceFile& SourceMap::file_of(Span span) const {
  return *std::prev(std::ranges::upper_bound(files_, span.begin, {}, &SourceFile::base));
}

std::string_view SourceMap::text(Span span) const {
  const SourceFile& file = file_of(span);
  return file.text().substr(span.begin - file.base(), span.end - span.begin);
}

}  // namespace gpuc
