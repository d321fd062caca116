#include "frontend/base/source.h"

#include <doctest/doctest.h>

using namespace gpuc;

TEST_CASE("a column counts characters, and a line ends before CRLF") {
  SourceMap sources;
  sources.add("first.gpu", "one\n");
  const SourceFile& file = sources.add("second.gpu",
                                       "\xEF\xBB\xBF"
                                       "a\r\né = x\r\n");
  const Span x{file.base() + 8, file.base() + 9};
  CHECK(sources.text(x) == "x");
  CHECK(sources.file_of(x).path() == "second.gpu");
  CHECK(sources.position(x).line == 2);
  CHECK(sources.position(x).column == 5);
  CHECK(sources.text(file.line(1)) == "a");
}

TEST_CASE("a column far into a long line counts characters too") {
  std::string text = "é\n";
  for (int i = 0; i < 1000; ++i) text += "€";
  SourceMap sources;
  const SourceFile& file = sources.add("long.gpu", text);
  for (const uint32_t before : {1000U, 0U, 85U, 511U})
    CHECK(file.position(file.base() + 3 + 3 * before).column == before + 1);
}
