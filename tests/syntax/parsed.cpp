#include "tests/syntax/parsed.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <sstream>

#include "frontend/syntax/dump.h"
#include "tests/support/ledger.h"

namespace gpuc::test {
namespace {

std::string abbreviated(std::string line) {
  line = line.substr(0, line.find("  (line"));
  if (const size_t role = line.find(": "); role != std::string::npos) line.erase(0, role + 2);
  for (const std::string_view word :
       {"name ", "binary ", "unary ", "assign ", "integer ", "binding ", "borrow ", "range "}) {
    if (line.starts_with(word)) line.erase(0, word.size());
  }
  std::erase(line, '`');
  return line;
}

}  // namespace

Parsed::Parsed(std::string text, const std::map<std::string, std::string>& files,
               std::string path) {
  const auto read = [&](const std::string& name) {
    return files.contains(name) ? std::optional(files.at(name)) : std::nullopt;
  };
  Diagnostics reported;
  ParseContext context{sources, program, reported, read};
  root = parse_crate(std::move(path), std::move(text), {}, context);
  diagnostics = reported.finish();
  note_diagnostics(diagnostics);
}

std::string Parsed::errors() const {
  std::string text;
  for (const Diagnostic& error : diagnostics) {
    const uint32_t line = error.primary.span ? sources.position(error.primary.span).line : 0;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", line, info(error.code).name);
  }
  return text;
}

std::string Parsed::message() const {
  return diagnostics.size() == 1 ? diagnostics.front().message : "not one error: " + errors();
}

std::string Parsed::dump() const { return ast::dump(program, root, sources); }

std::span<const ast::ItemId> Parsed::items() const {
  return program[std::get<ast::Module>(program[root].kind).items];
}

std::string shape(const std::string& body) {
  const Parsed parsed("fn f() { " + body + "\n}");
  if (!parsed.diagnostics.empty()) return parsed.message();
  constexpr size_t kBodyDepth = 3;  // file, fn, block
  std::istringstream lines(parsed.dump());
  std::string text;
  size_t depth = kBodyDepth;
  for (std::string line; std::getline(lines, line);) {
    const size_t level = line.find_first_not_of(' ') / 2;
    if (level < kBodyDepth) continue;
    if (!text.empty()) text += level > depth ? "(" : std::string(depth - level, ')') + " ";
    text += abbreviated(line.substr(2 * level));
    depth = level;
  }
  return text + std::string(depth - kBodyDepth, ')');
}

}  // namespace gpuc::test
