// Random graphs, judged by the validator and by running them.
#include <doctest/doctest.h>

#include <cstdlib>
#include <map>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/read/structure.h"
#include "backend/spirv/structurize/rules.h"
#include "backend/spirv/structurize/structurize.h"
#include "frontend/base/error.h"
#include "tests/structurize/modules.h"
#include "tests/structurize/random_graph.h"
#include "tests/support/ledger.h"

namespace gpuc::test {
namespace {

/// GPUC_GRAPHS asks for a longer search.
uint32_t graph_count(uint32_t usual) {
  const char* asked = std::getenv("GPUC_GRAPHS");
  return asked != nullptr ? std::stoul(asked) : usual;
}

RandomGraph graph_for(uint32_t seed, bool wrong_merges) {
  std::mt19937 random(seed);
  return RandomGraph::generate(random, {.blocks = 3 + seed % 29,
                                        .backward = seed % 4 * 12,
                                        .near = seed % 3 * 45,
                                        .wrong_merges = wrong_merges});
}

bool is_maximal(uint32_t seed) {
  return seed % 2 == 0 &&
         has_or_skips(spirv::tools_know_maximal_reconvergence(), "maximal reconvergence");
}

/// Returns false if no lane of the graph was seen to end, so that nothing could be run.
bool check_behaviour(const RandomGraph& graph, const spirv::Module& module) {
  Words seeds;
  Words expected(2 * kGraphLanes);
  for (uint32_t attempt = 1; attempt < 100 && seeds.size() < kGraphLanes; ++attempt) {
    const uint32_t seed = attempt * 0x9E3779B9;
    if (const std::optional<LaneResult> lane = graph.interpret(seed)) {
      expected[seeds.size()] = lane->hash;
      expected[kGraphLanes + seeds.size()] = lane->log;
      seeds.push_back(seed);
    }
  }
  if (seeds.size() < kGraphLanes) return false;
  seeds.resize(2 * kGraphLanes);
  const sim::Outcome outcome =
      sim::simulate(module, {.subgroup_size = kGraphLanes, .buffers = {{{}, seeds}}});
  REQUIRE(!outcome.fault);
  REQUIRE(outcome.outputs.buffers.at({}) == expected);
  return true;
}

spirv::Module structurize_and_validate(const spirv::Module& input) {
  spirv::Module output = read(spirv::structurize(input).words);
  INFO("from", control_flow(input), "\nto", control_flow(output));
  REQUIRE(complaint(output.words()) == "");
  REQUIRE(spirv::find_violations(output).empty());
  return output;
}

bool is_merge(const spirv::Instruction& in) {
  return in.opcode == spv::OpLoopMerge || in.opcode == spv::OpSelectionMerge;
}

/// The module with each merge instruction as `change` leaves its words. It may empty them.
spirv::Module with_merges(const spirv::Module& module, auto change) {
  Words out(module.words().begin(), module.words().begin() + 5);
  for (const spirv::Instruction& in : module.instructions) {
    Words words(module.words_of(in).begin(), module.words_of(in).end());
    if (is_merge(in)) change(in, words);
    out.insert(out.end(), words.begin(), words.end());
  }
  return read(std::move(out));
}

/// By header, the operands of each `OpLoopMerge` that lanes can reach.
std::map<uint32_t, Words> loop_merges(const spirv::Module& module) {
  const spirv::Function& function = module.functions[spirv::FunctionId(0)];
  std::map<uint32_t, Words> merges;
  for (const spirv::Block& block : function.blocks) {
    if (!block.is_loop_header()) continue;
    merges[block.label].assign(block.merge->operands.begin(), block.merge->operands.end());
  }
  return merges;
}

}  // namespace

TEST_CASE("a random graph becomes a valid module that computes the same") {
  const uint32_t graphs = graph_count(400);
  uint32_t ran = 0;
  for (uint32_t seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    const RandomGraph graph = graph_for(seed, seed % 5 < 2);
    const bool maximal = is_maximal(seed);
    const spirv::Module output = structurize_and_validate(assemble(graph.assembly(maximal)));
    ran += check_behaviour(graph, output) ? 1 : 0;

    const spirv::Structurized again = spirv::structurize(output);
    CHECK(again.rebuilt.empty());
    CHECK(std::ranges::equal(again.words, output.words()));
  }
  CHECK(ran > graphs / 2);
}

TEST_CASE("loop merges are kept when selection merges are missing") {
  const uint32_t graphs = graph_count(150);
  uint32_t ran = 0;
  for (uint32_t seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    const RandomGraph graph = graph_for(seed, false);
    std::mt19937 random(seed);
    const spirv::Module valid = read(spirv::structurize(assemble(graph.assembly())).words);
    const spirv::Module input = with_merges(valid, [&](const spirv::Instruction& in, Words& words) {
      if (in.opcode == spv::OpLoopMerge) words[3] = random() % 3;  // none, Unroll or DontUnroll
      if (in.opcode == spv::OpSelectionMerge && random() % 2 == 0) words.clear();
    });
    const spirv::Module output = structurize_and_validate(input);
    CHECK(loop_merges(output) == loop_merges(input));
    ran += check_behaviour(graph, output) ? 1 : 0;
  }
  CHECK(ran > graphs / 2);
}

TEST_CASE("a damaged merge is diagnosed if the validator rejects it, and is mended") {
  uint32_t rejected = 0;
  uint32_t ran = 0;
  const uint32_t graphs = graph_count(300);
  for (uint32_t seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    const RandomGraph graph = graph_for(seed, false);
    std::mt19937 random(seed);
    const bool maximal = is_maximal(seed);
    const spirv::Module valid = read(spirv::structurize(assemble(graph.assembly(maximal))).words);
    const auto& blocks = valid.functions[spirv::FunctionId(0)].blocks;
    size_t countdown =
        random() % std::max<size_t>(1, std::ranges::count_if(valid.instructions, is_merge));
    const spirv::Module input = with_merges(valid, [&](const spirv::Instruction& in, Words& words) {
      if (countdown-- != 0) return;
      const size_t operand = 1 + (in.opcode == spv::OpLoopMerge ? random() % 2 : 0);
      words[operand] = blocks[spirv::BlockId(random() % blocks.size())].label;
      if (random() % 4 == 0) words.clear();
    });
    if (complaint(input.words()).empty()) {
      CHECK_NOTHROW(spirv::read_structure(input, input.functions[spirv::FunctionId(0)]));
    } else {
      ++rejected;
      INFO(complaint(input.words()), control_flow(input));
      CHECK(!spirv::find_violations(input).empty());
    }
    ran += check_behaviour(graph, structurize_and_validate(input)) ? 1 : 0;
  }
  CHECK(ran > graphs / 2);
  CHECK(rejected > graphs / 2);
}

TEST_CASE("graphs that tempt a structurizer to copy or to nest stay linear") {
  using Targets = std::vector<std::vector<uint32_t>>;
  const auto ladder = [](uint32_t at, uint32_t) { return Words{at + 1, at + 2}; };
  const auto early_outs = [](uint32_t at, uint32_t size) { return Words{size + 1, at + 1}; };
  const auto crossing = [](uint32_t at, uint32_t size) { return Words{at + 1, size - at}; };
  const auto chained_outs = [](uint32_t at, uint32_t size) {
    return at < size / 2 ? Words{at + 1, size + 1 - at} : Words{at + 1};
  };
  for (const auto targets_of : {+ladder, +early_outs, +crossing, +chained_outs}) {
    const auto check_size = [&](uint32_t size) {
      Targets targets(size + 2);
      for (uint32_t at = 0; at < size; ++at) targets[at] = targets_of(at, size);
      targets[size] = {size + 1};
      std::mt19937 random(size);
      const RandomGraph graph = RandomGraph::of(targets, random);
      const spirv::Module input = assemble(graph.assembly());
      const spirv::Module output = read(spirv::structurize(input).words);
      CHECK(spirv::find_violations(output).empty());
      // The validator takes seconds over deep nests.
      if (size < 100) CHECK(complaint(output.words()) == "");
      CHECK(check_behaviour(graph, output));
      CHECK(output.words().size() < 2 * input.words().size());
    };
    check_size(40);
    check_size(480);
  }
}

TEST_CASE("loops that nest past the limit are refused") {
  constexpr uint32_t kDepth = 300;
  std::vector<std::vector<uint32_t>> targets(2 * kDepth + 2);
  for (uint32_t at = 0; at <= kDepth; ++at) targets[at] = {at + 1};
  for (uint32_t out = 1; out <= kDepth; ++out) {
    targets[kDepth + out] = {kDepth + 1 - out, kDepth + out + 1};
  }
  std::mt19937 random(1);
  const spirv::Module input = assemble(RandomGraph::of(targets, random).assembly());
  CHECK_THROWS_WITH_AS(spirv::structurize(input),
                       "`main` cannot be structurized: its loops nest more than 256 deep", Failure);
}

}  // namespace gpuc::test
