#include "driver/render/render.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

using namespace gpuc;

namespace {

Span span_of(const SourceFile& file, std::string_view text) {
  const uint32_t begin = file.base() + file.text().find(text);
  return {begin, begin + static_cast<uint32_t>(text.size())};
}

Diagnostic error_at(Span span) { return {Code::unsupported, Severity::Error, "no", {span}}; }

/// What is drawn for the first `x` of a text.
std::string excerpt(const std::string& text) {
  SourceMap sources;
  const SourceFile& file = sources.add("a.gpu", text);
  const std::string rendered = render_human(error_at(span_of(file, "x")), sources);
  return rendered.substr(rendered.find("1 | "));
}

}  // namespace

TEST_CASE("labels stand under their places, in this file and others") {
  SourceMap sources;
  const SourceFile& a = sources.add("a.gpu", "loop {\n  if c {\n    f();\n\n\n\n\n\n\n  }\n}\n");
  const SourceFile& b = sources.add("b.gpu", "fn f() {}");
  Diagnostic error = error_at(span_of(a, "f()"));
  error.here("called here")
      .label(span_of(b, "f()"), "defined here")
      .label(span_of(a, "loop").to(span_of(a, "  }\n}")), "the loop")
      .note("one\ntwo")
      .help("do this");
  CHECK(render_human(error, sources) == R"(error[unsupported]: no
  --> a.gpu:3:5
   |
 1 | loop {
   | ------
 2 |   if c {
 3 |     f();
   |     ^^^ called here
...
11 | }
   | - the loop
  ::: b.gpu:1:4
   |
 1 | fn f() {}
   |    --- defined here
   = note: one
           two
   = help: do this
)");
}

TEST_CASE("the mark lines up after tabs, accents and wide characters") {
  CHECK(excerpt("\tx\r\n") == "1 |     x\n  |     ^\n");
  CHECK(excerpt("é角e\u0301 x") == "1 | é角e\u0301 x\n  |      ^\n");
}

TEST_CASE("a file cannot command the terminal") {
  CHECK(excerpt("\x1b[2J\xFF\u202E x") == "1 | \uFFFD[2J\uFFFD\uFFFD x\n  |        ^\n");
}

TEST_CASE("a very long line is clipped around the label") {
  const std::string dashes(5000, '-');
  CHECK(excerpt(dashes + "x" + dashes) == "1 | ..." + dashes.substr(0, 40) + "x" +
                                              dashes.substr(0, 79) + "...\n  | " +
                                              std::string(43, ' ') + "^\n");
}

TEST_CASE("colour comes only when asked for") {
  SourceMap sources;
  sources.add("a.gpu", "");
  CHECK(render_human(error_at({}), sources) == "error[unsupported]: no\n --> a.gpu\n");
  CHECK(render_human(error_at({}), sources, true).starts_with("\x1b[1;31merror"));
}

TEST_CASE("JSON is one line, whatever the file holds") {
  SourceMap sources;
  const SourceFile& file = sources.add("a\"\n\xFF.gpu", "\né xy");
  Diagnostic error = error_at(span_of(file, "xy"));
  const std::string line = render_json(error.here("this").help("h"), sources);
  CHECK(line.find('\n') == line.size() - 1);
  const auto json = nlohmann::json::parse(line);
  CHECK(json["severity"] == "error");
  CHECK(json["code"] == "unsupported");
  CHECK(json["line"] == 2);
  CHECK(json["column"] == 3);
  CHECK(json["end_column"] == 5);
  CHECK(json["labels"][0]["message"] == "this");
  CHECK(json["help"][0] == "h");
}

TEST_CASE("people get the first errors, and programs all") {
  SourceMap sources;
  sources.add("a.gpu", "");
  const std::vector<Diagnostic> errors(kMostShown + 7, error_at({}));
  CHECK(render_diagnostics(errors, sources).find("7 more errors") != std::string::npos);
  CHECK(std::ranges::count(render_diagnostics(errors, sources, {MessageFormat::Json}), '\n') ==
        kMostShown + 7);
}
