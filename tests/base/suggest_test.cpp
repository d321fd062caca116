#include "frontend/base/suggest.h"

#include <doctest/doctest.h>

using namespace gpuc;

TEST_CASE("the closest name is suggested, if it is close") {
  const auto best = [](std::string_view written) {
    Suggester suggester(written);
    for (const std::string_view name : {"y", "length", "lengths", "Vec3"}) suggester.consider(name);
    return std::string(suggester.best());
  };
  CHECK(edit_distance("kitten", "sitting") == 3);
  CHECK(best("lenght") == "length");
  CHECK(best("VEC3") == "Vec3");
  CHECK(best("x") == "");
  CHECK(best("width") == "");
}
