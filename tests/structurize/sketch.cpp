#include "tests/structurize/sketch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <sstream>

#include "tests/structurize/modules.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kShader = R"(OpCapability Shader
OpCapability GroupNonUniformBallot
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main"
OpExecutionMode %main OriginUpperLeft
{}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%mask = OpTypeVector %uint 4
%true = OpConstantTrue %bool
%subgroup = OpConstant %uint 3
%main = OpFunction %void None %fn
{}OpFunctionEnd
)";

std::string branch_to(std::span<const std::string> to) {
  if (to.size() == 1) return "OpBranch %" + to[0];
  if (to.size() == 2) return fmt::format("OpBranchConditional %true %{} %{}", to[0], to[1]);
  std::string text = "OpSwitch %subgroup %" + to[0];
  for (size_t at = 1; at < to.size(); ++at) text += fmt::format(" {} %{}", at, to[at]);
  return text;
}

std::string block_of(const std::vector<std::string>& words) {
  std::string body;
  std::string merge;
  std::string end = "OpReturn";
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "merge") merge = fmt::format("OpSelectionMerge %{} None\n", words[at + 1]);
    if (word == "loop")
      merge = fmt::format("OpLoopMerge %{} %{} None\n", words[at + 1], words[at + 2]);
    if (word == "ballot")
      body = fmt::format("%{}_mask = OpGroupNonUniformBallot %mask %subgroup %true\n", words[0]);
    if (word == "kill") end = "OpKill";
    if (word == "unreachable") end = "OpUnreachable";
    if (word == "->") end = branch_to(std::span(words).subspan(at + 1));
  }
  return fmt::format("%{} = OpLabel\n{}{}{}\n", words[0], body, merge, end);
}

}  // namespace

spirv::Module from_sketch(std::string_view sketch) {
  std::string names;
  std::string blocks;
  std::istringstream parts{std::string(sketch)};
  for (std::string part; std::getline(parts, part, ';');) {
    std::istringstream text(part);
    const std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
    names += fmt::format("OpName %{0} \"{0}\"\n", words[0]);
    blocks += block_of(words);
  }
  return assemble(fmt::format(kShader, names, blocks));
}

std::string sketch_of(const spirv::Module& module) {
  const auto& blocks = module.functions[spirv::FunctionId(0)].blocks;
  Store<spirv::BlockId, std::string> names;
  size_t unnamed = 0;
  for (const spirv::Block& block : blocks) {
    const std::string_view name = module.name(block.label);
    names.add(name.empty() ? fmt::format("_{}", ++unnamed) : std::string(name));
  }
  std::vector<std::string> parts;
  for (const spirv::BlockId id : blocks.ids()) {
    const spirv::Block& block = blocks[id];
    std::string text = names[id];
    if (block.merge_block)
      text += (block.is_loop_header() ? " loop " : " merge ") + names[block.merge_block];
    if (block.continue_block) text += " " + names[block.continue_block];
    for (const spirv::Instruction& in : block.instructions) {
      if (in.opcode == spv::OpGroupNonUniformBallot) text += " ballot";
      if (in.opcode == spv::OpKill) text += " kill";
      if (in.opcode == spv::OpUnreachable) text += " unreachable";
    }
    if (!block.successors.empty()) text += " ->";
    for (const spirv::BlockId next : block.successors) text += " " + names[next];
    parts.push_back(std::move(text));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace gpuc::test
