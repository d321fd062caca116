#include "backend/emit/debug_info.h"

#include "frontend/base/input_path.h"

namespace gpuc::backend {
namespace {

/// What fits in an `OpSource`, after its other words and before the NUL.
constexpr size_t kTextBytes = size_t{kInstructionWords - 4} * 4 - 1;

}  // namespace

void add_sources(Emitter& emitter) {
  Section& sources = emitter.writer.sources;
  for (const SourceFile& file : emitter.cx.sources.files()) {
    if (file.is_library() || is_manifest(file.path())) continue;
    const SpvId name = emitter.file_names[&file] = emitter.writer.fresh();
    sources.add_with_string(spv::OpString, {name}, file.path());
    std::string_view rest = file.text();
    const auto next_part = [&] {
      const std::string_view part = whole_characters(rest, kTextBytes);
      rest.remove_prefix(part.size());
      return part;
    };
    sources.add_with_string(spv::OpSource, {spv::SourceLanguageUnknown, 0, name}, next_part());
    while (!rest.empty()) sources.add_with_string(spv::OpSourceContinued, {}, next_part());
  }
}

void LineMarker::mark(Section& code, Span span) {
  if (line_.contains({span.begin, span.begin})) return;
  const SourceFile& file = emitter_.cx.sources.file_of(span);
  if (file.is_library()) return;
  const uint32_t number = file.line_of(span.begin);
  line_ = file.line(number);
  code.add(spv::OpLine, {emitter_.file_names.at(&file), number, file.position(span.begin).column});
}

}  // namespace gpuc::backend
