#include "driver/lsp/client.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace gpuc::lsp {
namespace {

using Json = nlohmann::json;

/// Every editor knows the kinds up to this one.
constexpr int kLastBasicKind = 18;

/// The protocol's number for a `Kind`, and the nearest of the basic ones.
struct KindNumber {
  int exact;
  int basic = exact;
};
constexpr KindNumber kSymbolKinds[] = {{2},     {23, 5}, {8}, {10}, {22, 14}, {26, 5}, {11},
                                       {19, 3}, {12},    {6}, {14}, {13},     {20, 13}};
constexpr KindNumber kCompletionKinds[] = {{9}, {22, 7}, {5}, {13},     {20, 12}, {25, 7}, {8},
                                           {7}, {3},     {2}, {21, 12}, {6},      {14}};

int known_number(KindNumber number, int last) {
  return number.exact <= last ? number.exact : number.basic;
}

}  // namespace

int Client::symbol_kind(Kind kind) const {
  return known_number(kSymbolKinds[static_cast<size_t>(kind)], last_symbol_kind);
}

int Client::completion_kind(Kind kind) const {
  return known_number(kCompletionKinds[static_cast<size_t>(kind)], last_completion_kind);
}

Client read_client(const Json& params) {
  if (!params.contains("capabilities")) return {};
  const auto at = [&](const std::string& path) {
    const Json::json_pointer pointer("/capabilities/" + path);
    return params.contains(pointer) ? params.at(pointer) : Json();
  };
  const auto of_text = [&](const std::string& path) { return at("textDocument/" + path); };
  const auto lists = [&](const std::string& path, const Json& value) {
    const Json list = of_text(path);
    return std::find(list.begin(), list.end(), value) != list.end();
  };
  // The formats are in the order of the editor's liking.
  const auto likes_markdown = [&](const std::string& path) {
    return of_text(path + "/0") == "markdown";
  };
  const auto last_kind = [&](const std::string& path) {
    int last = kLastBasicKind;
    while (lists(path + "/valueSet", last + 1)) ++last;
    return last;
  };
  return {.hover_markdown = likes_markdown("hover/contentFormat"),
          .completion_markdown = likes_markdown("completion/completionItem/documentationFormat"),
          .nested_symbols = of_text("documentSymbol/hierarchicalDocumentSymbolSupport") == true,
          .related_information = of_text("publishDiagnostics/relatedInformation") == true,
          .faded_diagnostics = lists("publishDiagnostics/tagSupport/valueSet", 1),
          .diagnostic_versions = of_text("publishDiagnostics/versionSupport") == true,
          .code_action_literals = of_text("codeAction/codeActionLiteralSupport").is_object(),
          .applies_edits = at("workspace/applyEdit") == true,
          .last_symbol_kind = last_kind("documentSymbol/symbolKind"),
          .last_completion_kind = last_kind("completion/completionItemKind")};
}

Json markup(const std::string& markdown, bool as_markdown) {
  if (as_markdown) return {{"kind", "markdown"}, {"value", markdown}};
  std::string plain;
  std::istringstream lines(markdown);
  bool is_code = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      is_code = !is_code;
      continue;
    }
    const size_t end = line.find("**", 2);
    if (!is_code && line.starts_with("**") && end != std::string::npos)
      line.erase(end, 2).erase(0, 2);
    plain += (plain.empty() ? "" : "\n") + line;
  }
  return {{"kind", "plaintext"}, {"value", plain}};
}

}  // namespace gpuc::lsp
