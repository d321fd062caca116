#include "tests/support/case_file.h"

#include <doctest/doctest.h>

using namespace gpuc;
using namespace gpuc::test;

TEST_CASE("a case's comments are read") {
  const CaseFile file = parse_case("a.gpu",
                                   "//@ input: -1 0x10 1.0\n"
                                   "//@ flags: -O --emit mir\n"
                                   "x //~ error one //~ warning two\n"
                                   "//~^ error three\n");
  CHECK(file.input == std::vector<uint32_t>{0xFFFFFFFF, 16, 0x3F800000});
  CHECK(file.flags == std::vector<std::string>{"-O", "--emit", "mir"});
  REQUIRE(file.marks.size() == 3);
  CHECK(file.marks[1].severity == Severity::Warning);
  CHECK(file.marks[2].line == 3);
  CHECK(file.marks[2].code == "three");
}

TEST_CASE("a misspelled directive or mark cannot pass") {
  CHECK_THROWS_WITH(parse_case("a.gpu", "\n//@ expects: 1"), "a.gpu:2: no directive `expects:`");
  CHECK_THROWS(parse_case("a.gpu", "x //~ eror one"));
}
