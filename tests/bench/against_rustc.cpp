// rust-gpu is a back end of rustc, so it cannot beat `rustc --emit=metadata`, which only checks.
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "frontend/base/error.h"
#include "frontend/base/process.h"
#include "tests/bench/generic_crates.h"
#include "tests/bench/sections.h"

namespace gpuc::bench {
namespace {

std::string lsp_message(const char* method, nlohmann::json params, int id = 0) {
  nlohmann::json message = {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
  if (id != 0) message["id"] = id;
  const std::string text = message.dump();
  return fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text);
}

/// The seconds of an editor's session with so many edits. Each adds an unused variable with a new
/// name, and is followed by a question, so that the server cannot put its diagnostics off.
double session_seconds(const std::string& path, const std::string& text, int edits) {
  const std::string uri = "file://" + path;
  const nlohmann::json document = {{"uri", uri}};
  std::string input =
      lsp_message("initialize", {{"capabilities", nlohmann::json::object()}}, 1) +
      lsp_message("textDocument/didOpen",
                  {{"textDocument", {{"uri", uri}, {"languageId", "rust"}, {"text", text}}}});
  for (int edit = 0; edit <= edits; ++edit) {
    std::string edited = text;
    edited.insert(text.find("let pair"), fmt::format("let edit{} = x; ", edit));
    input += lsp_message("textDocument/didChange",
                         {{"textDocument", document}, {"contentChanges", {{{"text", edited}}}}});
    input += lsp_message(
        "textDocument/definition",
        {{"textDocument", document}, {"position", {{"line", 0}, {"character", 0}}}}, 2 + edit);
  }
  const double start = seconds_now();
  const std::string output = run::run_process({test::binary_dir() / "gpuc", "lsp"}, input).output;
  const double seconds = seconds_now() - start;
  for (int edit = 0; edit <= edits; ++edit) {
    if (output.find(fmt::format("`edit{}`", edit)) == std::string::npos)
      throw Failure(fmt::format("the language server said nothing of edit {}", edit));
  }
  return seconds;
}

}  // namespace

void bench_crate() {
  constexpr int kEdits = 20;
  const test::ScratchDir folder;
  const std::string text = generic_crate(10'000);
  const std::string path = folder.write("lib.rs", text);
  const CommandLine rustc = {
      "rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata", "--out-dir", folder.path(),
      path};
  const std::string output = folder.path() / "out.spv";
  const std::vector<Cost> costs = race(
      std::array{rustc, gpuc_command(path, output), gpuc_command(path, output, {"--no-validate"})},
      7);
  const double edit =
      (session_seconds(path, text, kEdits) - session_seconds(path, text, 0)) / kEdits;
  const double theirs = costs[0].seconds;
  print_head({"10,000 lines of generics and closures", "Time", "Faster than rustc"});
  print_row({"`rustc --emit=metadata`", milliseconds(theirs), ""});
  print_row(
      {"gpuc, validated", milliseconds(costs[1].seconds), at_least(theirs / costs[1].seconds, 3)});
  print_row(
      {"gpuc, unvalidated", milliseconds(costs[2].seconds), times(theirs / costs[2].seconds)});
  print_row({"An edit, to its diagnostics", milliseconds(edit), at_least(theirs / edit, 10)});
}

}  // namespace gpuc::bench
