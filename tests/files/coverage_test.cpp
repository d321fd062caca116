#include <doctest/doctest.h>

#include <set>

#include "frontend/base/diagnostic.h"
#include "frontend/base/files.h"
#include "tests/support/case_file.h"
#include "tests/support/paths.h"

using namespace gpuc;
using namespace gpuc::test;

// A case marks it, or where no file could cause it, a unit test names it.
TEST_CASE("every diagnostic code has a test") {
  std::set<std::string, std::less<>> marked;
  for (const auto& path : files_under("tests/cases", ".gpu")) {
    for (const Mark& mark : parse_case(path, read_file(path)).marks) marked.insert(mark.code);
  }
  std::string units;
  for (const auto& path : files_under("tests", ".cpp")) units += read_file(path);

  std::string untested;
  for (const CodeInfo& code : all_codes()) {
    const std::string name(code.name);
    const bool is_named = units.find("Code::" + name) != std::string::npos ||
                          units.find('[' + name + ']') != std::string::npos;
    if (!marked.contains(name) && !is_named) untested += name + '\n';
  }
  CHECK_MESSAGE(untested.empty(), "no test covers:\n" << untested);
}
