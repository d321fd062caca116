// Diagnostics as text: for people, with an excerpt of the source, and for programs, as JSON.
// One with no place is taken to be about the first file of the `SourceMap`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"

namespace gpuc {

enum class MessageFormat : uint8_t { Human, Json };

struct RenderOptions {
  MessageFormat format = MessageFormat::Human;
  bool color = false;
};

/// People are shown this many errors, and as many warnings; the rest are counted.
inline constexpr size_t kMostShown = 50;

/// All of one compilation's diagnostics, ready for standard error. Empty if there are none.
std::string render_diagnostics(std::span<const Diagnostic> diagnostics, const SourceMap& sources,
                               const RenderOptions& options = {});

/// Both end with a newline, and the JSON has no other.
std::string render_human(const Diagnostic& diagnostic, const SourceMap& sources,
                         bool color = false);
std::string render_json(const Diagnostic& diagnostic, const SourceMap& sources);

/// Standard error is a terminal that can show colour, and `NO_COLOR` is not set.
bool stderr_wants_color();

std::string_view name_of(Severity severity);

}  // namespace gpuc
