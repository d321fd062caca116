// A text, parsed, with ways to look at the result that keep a test to a line.
#pragma once

#include <map>
#include <string>

#include "frontend/syntax/parse.h"

namespace gpuc::test {

struct Parsed {
  /// `files` are those that its modules can find.
  explicit Parsed(std::string text, const std::map<std::string, std::string>& files = {},
                  std::string path = "main.gpu");

  /// "LINE code" for each error, joined by commas.
  std::string errors() const;
  /// The message of the only error.
  std::string message() const;
  std::string dump() const;
  std::span<const ast::ItemId> items() const;
  const ast::Item& item(size_t index) const { return program[items()[index]]; }

  SourceMap sources;
  ast::Program program;
  ast::ItemId root;
  std::vector<Diagnostic> diagnostics;
};

/// The tree of a function's body on one line, less the words that only help a reader:
/// `a + b * c` gives "+(a *(b c))".
std::string shape(const std::string& body);

}  // namespace gpuc::test
