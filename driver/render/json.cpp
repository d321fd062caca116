// A diagnostic for programs. docs/command-line.md describes the fields, which are kept for ever.
#include <nlohmann/json.hpp>

#include "driver/render/render.h"

namespace gpuc {
namespace {

using Json = nlohmann::ordered_json;

/// What has no place is put at the start of the first file, so that every field is always there.
void add_place(Json& object, Span span, const SourceMap& sources) {
  std::string path = sources.files().empty() ? "" : sources.files().front().path();
  LineColumn begin{1, 1};
  LineColumn end{1, 1};
  if (span) {
    const SourceFile& file = sources.file_of(span);
    path = file.path();
    begin = file.position(span.begin);
    end = file.position(std::max(span.begin, span.end));
  }
  object["file"] = path;
  object["line"] = begin.line;
  object["column"] = begin.column;
  object["end_line"] = end.line;
  object["end_column"] = end.column;
}

Json labels_of(const Diagnostic& diagnostic, const SourceMap& sources) {
  Json labels = Json::array();
  const auto add = [&](const Label& label, bool is_primary) {
    Json& object = labels.emplace_back();
    object["message"] = label.text;
    object["primary"] = is_primary;
    add_place(object, label.span, sources);
  };
  if (!diagnostic.primary.text.empty()) add(diagnostic.primary, true);
  for (const Label& label : diagnostic.labels) add(label, false);
  return labels;
}

}  // namespace

std::string render_json(const Diagnostic& diagnostic, const SourceMap& sources) {
  Json object;
  object["severity"] = name_of(diagnostic.severity);
  object["code"] = info(diagnostic.code).name;
  object["message"] = diagnostic.message;
  add_place(object, diagnostic.primary.span, sources);
  object["labels"] = labels_of(diagnostic, sources);
  object["notes"] = diagnostic.notes;
  object["help"] = diagnostic.helps;
  object["rendered"] = render_human(diagnostic, sources);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpuc
