// Natural input must give natural output, and a guess a warning.
#include <doctest/doctest.h>

#include "backend/spirv/read/structure.h"
#include "backend/spirv/structurize/structurize.h"
#include "tests/structurize/modules.h"
#include "tests/structurize/sketch.h"

namespace gpuc::test {
namespace {

std::string mended(const spirv::Module& input) {
  const spirv::Module output = read(spirv::structurize(input).words);
  CHECK(complaint(output.words()) == "");
  return sketch_of(output);
}

std::string mended(std::string_view sketch) { return mended(from_sketch(sketch)); }

size_t guesses(std::string_view sketch) {
  return spirv::structurize(from_sketch(sketch)).guesses.size();
}

}  // namespace

TEST_CASE("what a compiler writes comes back the same when its merges are removed") {
  for (const std::string_view sketch : {
           // if, if-else, and an early return
           "e merge m -> a m; a -> m; m",
           "e merge m -> a b; a -> m; b -> m; m",
           "e merge m -> a m; a; m merge n -> b n; b kill; n",
           // for, with a break after some work and a continue
           "e -> h; h loop x s -> c; c -> b x; b merge m -> a m; a -> x; m merge n -> k n; k -> s; "
           "n -> s; s -> h; x",
           // do-while, a loop of one block, and nested loops
           "e -> h; h loop x s -> b; b -> s; s -> h x; x",
           "e -> h; h loop x h -> h x; x",
           "e -> h; h loop x s -> i x; i loop y t -> b y; b -> t; t -> i; y -> s; s -> h; x",
           // a switch whose first case falls through, and a break from an if in a case
           "e merge m -> m a b; a -> b; b -> m; m",
           "e merge m -> m a b; a merge n -> c n; c -> m; n -> m; b -> m; m",
       }) {
    const spirv::Module original = from_sketch(sketch);
    REQUIRE(complaint(original.words()) == "");
    CHECK(mended(read(spirv::strip_merges(original))) == sketch);
  }
}

TEST_CASE("blocks are added only where SPIR-V needs them") {
  SUBCASE("two selections that end together") {
    CHECK(mended("e -> a m; a -> b m; b -> m; m") ==
          "e merge m -> a m; a merge _1 -> b _1; b -> _1; _1 -> m; m");
  }
  SUBCASE("an endless loop") {
    CHECK(mended("e -> h; h -> b; b -> h") == "e -> h; h loop _1 b -> b; b -> h; _1 unreachable");
  }
  SUBCASE("a short-circuit condition with an else") {
    CHECK(
        mended("e -> a y; a -> x y; x -> z; y -> z; z") ==
        "e merge _2 -> a _2; a merge _1 -> x _1; x -> _1; _1 -> _2; _2 merge z -> y z; y -> z; z");
  }
  SUBCASE("a break out of two loops") {
    CHECK(
        mended("e -> o; o -> i x; i -> b s; b -> x t; t -> i; s -> o; x") ==
        "e -> o; o loop x s -> i x; i loop _1 t -> b _1; b -> _1 t; t -> i; _1 -> s x; s -> o; x");
  }
  SUBCASE("a cycle with two entries") {
    CHECK(mended("e -> a b; a -> b; b -> a x; x").find("loop") != std::string::npos);
  }
  SUBCASE("unreachable blocks, and a branch to the first") {
    CHECK(mended("e -> e x; dead -> dead x; x") == "_1 -> e; e loop x e -> e x; x");
  }
}

TEST_CASE("a subgroup operation is never guessed into a loop") {
  CHECK(mended("e -> h; h -> a s; a ballot -> b; s -> h; b ballot") ==
        "e -> h; h loop a s -> a s; s -> h; a ballot -> b; b ballot");
  CHECK(mended("e -> h; h -> c x; c -> a s; a ballot -> x; s -> h; x") ==
        "e -> h; h loop _1 s -> c _1; c -> _1 s; s -> h; _1 merge x -> a x; a ballot -> x; x");
}

TEST_CASE("a valid loop merge keeps its early-exit path, whatever else is wrong") {
  CHECK(mended("e -> h; h loop b s -> c; c -> a d; a ballot -> b; d -> s; s -> h; b ballot") ==
        "e -> h; h loop b s -> c; c merge d -> a d; a ballot -> b; d -> s; s -> h; b ballot");
  SUBCASE("a kill in its continue construct") {
    CHECK(mended("e -> h; h loop x s -> s x; s merge t -> k t; k kill; t -> h; x") ==
          "e -> h; h loop x _1 -> s x; s merge t -> k t; k kill; t -> _1; _1 -> h; x");
  }
  SUBCASE("it never repeats") {
    CHECK(mended("e -> h; h loop x s -> c; c -> a b; a -> x; b -> x; s -> h; x") ==
          "e -> h; h loop x s -> c; c merge b -> a b; a -> x; b -> x; s -> h; x");
  }
}

TEST_CASE("a wrong selection merge is replaced, not obeyed") {
  CHECK(mended("e merge c -> a b; a -> c; c -> m; b -> m; m") ==
        "e merge m -> a b; a -> c; c -> m; b -> m; m");
}

TEST_CASE("a guess is reported just where a missing loop merge could matter") {
  CHECK(guesses("e -> h; h -> a s; a ballot -> b; s -> h; b ballot") == 2);
  CHECK(guesses("e -> h; h -> b x; b ballot -> h; x") == 0);
  CHECK(guesses("e ballot -> h m; h -> h x; x -> m; m ballot") == 0);
  CHECK(guesses("e -> h; h loop b s -> c; c -> a d; a ballot -> b; d -> s; s -> h; b ballot") == 0);
  CHECK(guesses("e -> h; h ballot -> h b; b -> h x; x") == 1);
  CHECK(guesses("e -> a b; a ballot -> b; b -> a x; x") == 1);
}

TEST_CASE("the structure tree knows the early-exit paths") {
  const spirv::Module module = from_sketch(
      "e -> h; h loop x s -> b; b merge m -> a m; a ballot -> x; m merge n -> c n; c ballot -> s; "
      "n merge o -> r o; r; o -> s; s -> h; x ballot");
  const spirv::Function& function = module.functions[spirv::FunctionId(0)];
  const spirv::Structure structure = spirv::read_structure(module, function);
  std::string early;
  for (const spirv::BlockId id : function.blocks.ids()) {
    if (structure.places[id].leaves_early) early += module.name(function.blocks[id].label);
  }
  CHECK(early == "ar");
  REQUIRE(structure.sites.size() == 3);
  CHECK(structure.places[structure.sites[1].block].loop);
  CHECK(!structure.places[structure.sites[2].block].loop);
}

}  // namespace gpuc::test
