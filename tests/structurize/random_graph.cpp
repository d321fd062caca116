#include "tests/structurize/random_graph.h"

#include <fmt/format.h>

#include <set>

#include "backend/spirv/read/graph.h"

namespace gpuc::test {
namespace {

constexpr uint32_t kMultiplier = 2654435761;

constexpr std::string_view kPreamble = R"(OpCapability Shader
{0}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index_in %buffer
OpExecutionMode %main LocalSize {lanes} 1 1
{1}
OpDecorate %index_in BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%words = OpTypeRuntimeArray %uint
%Buffer = OpTypeStruct %words
%to_buffer = OpTypePointer StorageBuffer %Buffer
%to_word = OpTypePointer StorageBuffer %uint
%to_input = OpTypePointer Input %uint
%buffer = OpVariable %to_buffer StorageBuffer
%index_in = OpVariable %to_input Input
%lanes = OpConstant %uint {lanes}
%multiplier = OpConstant %uint {multiplier}
)";

constexpr std::string_view kEntry = R"(%index = OpLoad %uint %index_in
%log_index = OpIAdd %uint %index %lanes
%own = OpAccessChain %to_word %buffer %c0 %index
%h0 = OpLoad %uint %own
%p0 = OpAccessChain %to_word %buffer %c0 %log_index
)";

constexpr std::string_view kStir = R"(%x{0} = OpIAdd %uint %in{0} %c{0}
%y{0} = OpIMul %uint %x{0} %multiplier
%h{0} = OpIAdd %uint %y{0} %h{1}
%p{0} = OpAccessChain %to_word %buffer %c0 %log_index
%old{0} = OpLoad %uint %p{2}
%new{0} = OpIAdd %uint %old{0} %h{0}
OpStore %p{2} %new{0}
)";

constexpr uint32_t kShift = 16;

std::string terminator(uint32_t id, const GraphBlock& block) {
  const std::vector<uint32_t>& to = block.targets;
  if (to.empty()) return fmt::format("OpStore %own %h{}\n{}OpReturn\n", id, block.merge);
  if (to.size() == 1) return fmt::format("{}OpBranch %b{}\n", block.merge, to[0]);
  std::string text = fmt::format(
      "%high{0} = OpShiftRightLogical %uint %h{0} %c{1}\n%way{0} = OpUMod %uint %high{0} %c{2}\n",
      id, kShift, to.size());
  if (to.size() == 2) {
    return text + fmt::format(
                      "%if{0} = OpIEqual %bool %way{0} %c0\n{1}"
                      "OpBranchConditional %if{0} %b{2} %b{3}\n",
                      id, block.merge, to[0], to[1]);
  }
  text += fmt::format("{}OpSwitch %way{} %b{}", block.merge, id, to[0]);
  for (size_t way = 1; way < to.size(); ++way) text += fmt::format(" {} %b{}", way, to[way]);
  return text + "\n";
}

}  // namespace

RandomGraph RandomGraph::generate(std::mt19937& random, const GraphShape& shape) {
  const uint32_t count = shape.blocks;
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  std::vector<std::vector<uint32_t>> targets(count);
  for (uint32_t from = 0; from + 1 < count; ++from) {
    const uint32_t roll = below(20);
    const uint32_t ways = roll == 0 && from > 0 ? 0 : roll < 7 ? 1 : roll < 18 ? 2 : 3 + below(3);
    while (targets[from].size() < ways) {
      const uint32_t reach = below(100) < shape.near ? 3 : count;
      const bool backward = from > 0 && below(100) < shape.backward;
      targets[from].push_back(backward ? from - below(std::min(reach, from))
                                       : from + 1 + below(std::min(reach, count - from - 1)));
    }
  }
  RandomGraph graph = of(targets, random);
  for (GraphBlock& block : graph.blocks) {
    if (!shape.wrong_merges || below(3) != 0) continue;
    const uint32_t merge = below(count);
    block.merge = below(2) == 0 ? fmt::format("OpSelectionMerge %b{} None\n", merge)
                                : fmt::format("OpLoopMerge %b{} %b{} None\n", merge, below(count));
  }
  return graph;
}

RandomGraph RandomGraph::of(const std::vector<std::vector<uint32_t>>& targets,
                            std::mt19937& random) {
  using Node = Id<GraphBlock>;
  spirv::Edges<Node> edges;
  for (const std::vector<uint32_t>& to : targets) edges.add({to.begin(), to.end()});
  const spirv::Dominators<Node> dominators(edges, Node(0));
  const auto some_dominator = [&](Node node) {
    if (!dominators.parent(node)) return 0U;
    do {
      node = dominators.parent(node);
    } while (dominators.parent(node) && random() % 2 == 0);
    return node.index;
  };
  RandomGraph graph;
  for (const Node node : edges.ids()) {
    graph.blocks.push_back({targets[node.index], some_dominator(node), some_dominator(node)});
  }
  return graph;
}

std::string RandomGraph::assembly(bool maximal_reconvergence) const {
  std::string text =
      fmt::format(fmt::runtime(kPreamble),
                  maximal_reconvergence ? R"(OpExtension "SPV_KHR_maximal_reconvergence")" : "",
                  maximal_reconvergence ? "OpExecutionMode %main MaximallyReconvergesKHR" : "",
                  fmt::arg("lanes", kGraphLanes), fmt::arg("multiplier", kMultiplier));
  std::vector<std::set<uint32_t>> sources(blocks.size());
  for (uint32_t id = 0; id <= std::max<size_t>(blocks.size(), kShift); ++id) {
    text += fmt::format("%c{0} = OpConstant %uint {0}\n", id);
    if (id >= blocks.size()) continue;
    for (const uint32_t to : blocks[id].targets) sources[to].insert(id);
  }
  text += "%main = OpFunction %void None %fn\n";
  for (uint32_t id = 0; id < blocks.size(); ++id) {
    text += fmt::format("%b{} = OpLabel\n", id);
    if (id == 0) {
      text += kEntry;
    } else {
      text += fmt::format("%in{} = {} %uint", id, sources[id].empty() ? "OpUndef" : "OpPhi");
      for (const uint32_t from : sources[id]) text += fmt::format(" %h{0} %b{0}", from);
      text += "\n" + fmt::format(kStir, id, blocks[id].value_from, blocks[id].pointer_from);
    }
    text += terminator(id, blocks[id]);
  }
  return text + "OpFunctionEnd\n";
}

std::optional<LaneResult> RandomGraph::interpret(uint32_t seed) const {
  std::vector<uint32_t> last_hash(blocks.size());
  LaneResult lane{.hash = last_hash[0] = seed};
  uint32_t id = 0;
  for (size_t steps = 0; steps < 200 + 2 * blocks.size(); ++steps) {
    const std::vector<uint32_t>& to = blocks[id].targets;
    if (to.empty()) return lane;
    id = to[(lane.hash >> kShift) % to.size()];
    lane.hash = (lane.hash + id) * kMultiplier + last_hash[blocks[id].value_from];
    last_hash[id] = lane.hash;
    lane.log += lane.hash;
  }
  return std::nullopt;
}

}  // namespace gpuc::test
