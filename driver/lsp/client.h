// What the editor says that it understands. It may show anything else as noise, or fail on it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "driver/lsp/outline.h"

namespace gpuc::lsp {

/// An editor that sends no capabilities at all gets everything.
struct Client {
  bool hover_markdown = true;
  bool completion_markdown = true;
  bool nested_symbols = true;
  bool related_information = true;
  bool faded_diagnostics = true;
  bool diagnostic_versions = true;
  /// Without these, a fix is a command that the server carries out by asking for an edit.
  bool code_action_literals = true;
  bool applies_edits = true;
  /// Each is the highest number of a kind that the editor knows.
  int last_symbol_kind = 26;
  int last_completion_kind = 25;

  int symbol_kind(Kind kind) const;
  int completion_kind(Kind kind) const;
};

/// Reads the parameters of `initialize`.
Client read_client(const nlohmann::json& params);

/// The text as Markdown, or else without its fences and stars.
nlohmann::json markup(const std::string& markdown, bool as_markdown);

}  // namespace gpuc::lsp
