#include "backend/spirv/structurize/rules.h"

#include <doctest/doctest.h>

#include "backend/spirv/structurize/structurize.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "tests/structurize/modules.h"
#include "tests/structurize/sketch.h"
#include "tests/support/ledger.h"

namespace gpuc::test {

TEST_CASE("each broken rule is named, with its blocks and its edge, and can be mended") {
  struct Broken {
    std::string_view rule;
    std::string_view sketch;
    std::string_view message;
  };
  const std::vector<Broken> cases = {
      {"missing_merge", "e -> a b; a -> m; b -> m; m",
       "%e branches two ways, %e -> %a and %e -> %b, but has no OpSelectionMerge"},
      {"missing_merge", "e -> m a b; a -> m; b -> m; m",
       "the switch in %e has no OpSelectionMerge"},
      {"missing_merge", "e -> h; h loop x s -> a b; a -> s; b -> s; s -> h x; x",
       "%h branches two ways"},
      {"shared_merge", "e merge m -> a m; a merge m -> b m; b -> m; m",
       "%m is the merge block of two constructs: the selection at %e and the selection at %a"},
      {"merge_is_continue_target", "e -> h; h loop x s -> b x; b merge s -> a s; a -> s; s -> h; x",
       "%s is the merge block of the selection at %b, and also the continue target of the loop at "
       "%h"},
      {"branch_into_construct", "e merge m -> i b; i merge n -> b n; b -> n; n -> m; m",
       "the edge %e -> %b branches into the selection at %i without passing its header"},
      {"branch_into_construct", "e merge m -> h b; h loop x s -> b x; b -> s; s -> h; x -> m; m",
       "the edge %e -> %b branches into the loop at %h without passing its header"},
      {"branch_into_construct", "e merge m -> i n; i merge n -> b n; b -> n; n -> m; m",
       "the edge %e -> %n reaches the merge block of the selection at %i"},
      {"branch_into_construct", "e merge a -> a b; a -> m; b -> m; m",
       "the edge %a -> %m branches into the selection at %e, although that has ended at its merge "
       "block %a"},
      {"branch_out_of_constructs",
       "e -> o; o loop x s -> i; i loop y t -> b y; b -> x t; t -> i; y -> s; s -> o; x",
       "the edge %b -> %x branches out of two constructs at once: the loop at %i and the loop at "
       "%o"},
      {"branch_out_of_constructs", "e merge m -> a m; a merge n -> b n; b -> m; n -> m; m",
       "the edge %b -> %m branches out of two constructs at once: the selection at %a and the "
       "selection at %e"},
      {"exit_in_continue_construct",
       "e -> h; h loop x s -> s x; s merge t -> k t; k kill; t -> h; x",
       "%k ends in a kill (OpKill), inside the continue construct that begins at %s in the loop at "
       "%h"},
      {"exit_in_continue_construct", "e -> h; h loop x s -> s x; s merge t -> r t; r; t -> h; x",
       "%r ends in a return (OpReturn)"},
      {"exit_in_continue_construct", "e -> h; h loop x s -> s; s -> x t; t -> h; x",
       "the edge %s -> %x breaks out of the continue construct"},
      {"back_edge_without_loop", "e -> h; h -> b x; b -> h; x",
       "the edge %b -> %h is a back edge, but %h is no loop header"},
      {"back_edge_without_loop", "e -> h; h merge x -> b x; b -> h; x", "%b -> %h is a back edge"},
      {"cycle_with_two_entries", "e merge x -> a b; a -> b; b -> a x; x", "closes a cycle"},
      {"loop_back_edge", "e -> h; h loop x s -> b x; b -> h s; s -> h; x",
       "the loop at %h has more than one back edge: %b -> %h and %s -> %h"},
      {"loop_back_edge", "e -> h; h loop x s -> s x; s -> x; x", "the loop at %h has no back edge"},
      {"merge_before_header", "e -> a; a -> b; b merge a -> c d; c; d", "names %a as its merge"},
      {"misplaced_merge", "e merge m -> m; m",
       "the OpSelectionMerge of %e is followed by OpBranch"},
      {"branch_to_entry", "e -> b; b -> e x; x", "%b leads to %e, the first block"},
      {"fall_through", "e merge m -> m a b c; a -> c; b -> c; c -> m; m",
       "two cases, %a and %b, fall into %c"},
      {"fall_through", "e merge m -> m a b; b -> a; a -> m; m",
       "the case at %b falls into %a, which does not come next"},
      {"block_order", "e -> a; b; a -> b", "%b stands before %a, which dominates it"},
  };
  for (const Broken& broken : cases) {
    CAPTURE(broken.sketch);
    const spirv::Module module = from_sketch(broken.sketch);
    // Debian 12's validator lets a loop's header branch two ways inside the loop.
    if (has_or_skips(spirv::tools_know_maximal_reconvergence(), "a newer validator")) {
      CHECK(complaint(module.words()) != "");
    }
    const std::vector<spirv::Violation> found = spirv::find_violations(module);
    REQUIRE(found.size() == 1);
    CAPTURE(found[0].message);
    CHECK(info(found[0].rule).name == broken.rule);
    CHECK(found[0].message.find(broken.message) != std::string::npos);
    CHECK(complaint(spirv::structurize(module).words) == "");
  }
}

}  // namespace gpuc::test
