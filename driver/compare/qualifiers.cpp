// What a shader asks of a driver, beyond what it computes. The simulator gives every shader the
// strictest treatment, so a port that has lost one of these would pass all runs and fail on a GPU.
#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/spirv/tools/spirv_tools.h"
#include "driver/compare/code/flow.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {
namespace {

using spirv::Instruction;

/// How the floats that flow into one output are computed.
struct Arithmetic {
  /// Sums and products that may, and that may not, be rearranged.
  uint32_t loose = 0;
  uint32_t strict = 0;
  /// Of the strict sums, those with a product that gpuc would have fused unless it was `precise`.
  uint32_t unfused = 0;
  uint32_t fused = 0;
};

bool is_product(spv::Op op) {
  return op == spv::OpFMul || (op >= spv::OpVectorTimesScalar && op <= spv::OpDot);
}

std::string capability_name(spv::Capability capability) {
  const std::array<uint32_t, 7> words = {spv::MagicNumber,
                                         0x10000,
                                         0,
                                         1,
                                         0,
                                         2U << spv::WordCountShift | spv::OpCapability,
                                         static_cast<uint32_t>(capability)};
  const std::string text = spirv::disassemble(words);
  const size_t begin = text.rfind(' ') + 1;
  return text.substr(begin, text.find('\n', begin) - begin);
}

/// One side's qualifiers, each under the place that has it.
class Qualifiers {
 public:
  explicit Qualifiers(const Side& side)
      : module(side.file->as_written().module),
        entry(entry_point_of(module, side.entry)),
        is_from_gpuc(side.file->is_gpu() || module.words()[2] == 0),
        flow_(module, entry.function) {
    flow_.for_each_instruction([&](const Instruction& in) { read_instruction(in); });
    for (const Instruction* store : flow_.stores) read_arithmetic(*store);
    for (const run::Interface& each : run::read_interfaces(module)) {
      if (each.function == entry.function) read_outputs(each);
    }
    for (const auto& [mode, name] :
         {std::pair(spirv::kMaximallyReconverges, "maximal reconvergence"),
          {spv::ExecutionModeSubgroupUniformControlFlowKHR, "subgroup-uniform control flow"}}) {
      if (entry.find_mode(mode)) found["reconvergence"].insert(name);
    }
  }

  std::string depth_mode() const {
    if (entry.find_mode(spv::ExecutionModeDepthGreater)) return "`depth_greater`";
    if (entry.find_mode(spv::ExecutionModeDepthLess)) return "`depth_less`";
    return entry.find_mode(spv::ExecutionModeDepthUnchanged) ? "`depth_unchanged`" : "";
  }

  const spirv::Module& module;
  const spirv::EntryPoint& entry;
  /// gpuc keeps the order of all arithmetic, whether or not the shader says `precise`.
  bool is_from_gpuc;
  std::map<std::string, std::set<std::string>> found;
  std::map<std::string, Arithmetic> arithmetic;
  /// Whether it matters to the picture if the depth test comes first.
  bool has_effects = false;

 private:
  bool has(uint32_t id, spv::Decoration kind) const {
    return std::ranges::count(module.decorations(id), kind, &spirv::Decoration::kind) != 0;
  }

  /// Empty for an invocation's or a workgroup's own memory.
  std::string place_of(uint32_t variable) const {
    if (const auto slot = flow_.slot_of(variable)) return "binding " + run::name_of(*slot);
    const Instruction& type = module.type_of(variable);
    if (type.opcode != spv::OpTypePointer || type.operand(0) != spv::StorageClassOutput) return "";
    const auto location = module.decoration(variable, spv::DecorationLocation);
    return location ? fmt::format("output location {}", *location) : "built-in outputs";
  }

  /// Under Vulkan's memory model the qualifiers are on each access, and else on the declaration.
  void read_access(const Instruction& in) {
    const uint32_t variable = flow_.root_of(in.operand(0));
    if (!flow_.slot_of(variable)) return;
    uint32_t block = module.type_of(variable).operand(1);
    if (module.def(block).opcode == spv::OpTypeArray ||
        module.def(block).opcode == spv::OpTypeRuntimeArray)
      block = module.def(block).operand(0);
    const uint32_t access = in.opcode == spv::OpLoad    ? in.operand(1)
                            : in.opcode == spv::OpStore ? in.operand(2)
                                                        : 0;
    const uint32_t texel = in.opcode == spv::OpImageRead    ? in.operand(2)
                           : in.opcode == spv::OpImageWrite ? in.operand(3)
                                                            : 0;
    const auto declared = [&](spv::Decoration kind) {
      return has(variable, kind) || has(block, kind);
    };
    const bool is_volatile = declared(spv::DecorationVolatile) ||
                             (access & spv::MemoryAccessVolatileMask) != 0 ||
                             (texel & spv::ImageOperandsVolatileTexelMask) != 0;
    const bool is_coherent = declared(spv::DecorationCoherent) ||
                             (access & (spv::MemoryAccessMakePointerAvailableMask |
                                        spv::MemoryAccessMakePointerVisibleMask)) != 0 ||
                             (texel & (spv::ImageOperandsMakeTexelAvailableMask |
                                       spv::ImageOperandsMakeTexelVisibleMask)) != 0;
    if (is_volatile) found[place_of(variable)].insert("`volatile`");
    if (is_volatile || is_coherent) found[place_of(variable)].insert("`coherent`");
  }

  /// Integers do not count, as glslang relaxes some built-ins that are small anyway.
  bool is_relaxed(const Instruction& in) const {
    const bool moves = in.opcode == spv::OpLoad || in.opcode == spv::OpStore;
    const uint32_t value = in.opcode == spv::OpStore ? in.operand(1) : in.result;
    const bool is_marked =
        (in.result != 0 && has(value, spv::DecorationRelaxedPrecision)) ||
        (moves && has(flow_.root_of(in.operand(0)), spv::DecorationRelaxedPrecision));
    if (!is_marked || module.def(value).type == 0) return false;
    const Instruction* type = &module.type_of(value);
    while (type->opcode == spv::OpTypeVector || type->opcode == spv::OpTypeMatrix)
      type = &module.def(type->operand(0));
    return type->opcode == spv::OpTypeFloat;
  }

  void read_instruction(const Instruction& in) {
    if (in.opcode == spv::OpLoad || in.opcode == spv::OpImageRead || is_store(in.opcode))
      read_access(in);
    has_effects |= in.opcode == spv::OpKill || in.opcode == spv::OpTerminateInvocation ||
                   in.opcode == spv::OpDemoteToHelperInvocation ||
                   (is_store(in.opcode) && flow_.slot_of(flow_.root_of(in.operand(0))));
    for (size_t at = 0; at < in.operands.size(); ++at) {
      if (in.is_id[at]) ++uses_[in.operands[at]];
    }
    if (is_relaxed(in)) found["precision"].insert("relaxed precision");
    if (in.opcode == spv::OpReadClockKHR) {
      const bool is_device = module.constant(in.operand(0)) == spv::ScopeDevice;
      found["clock"].insert(is_device ? "the device's clock" : "the subgroup's clock");
    }
    if (flow_.function_of(in) == GLSLstd450InterpolateAtCentroid)
      found["interpolation"].insert("`interpolateAtCentroid`");
    if (flow_.function_of(in) == GLSLstd450InterpolateAtSample)
      found["interpolation"].insert("`interpolateAtSample`");
  }

  void read_arithmetic(const Instruction& store) {
    const std::string place = place_of(flow_.root_of(store.operand(0)));
    if (place.empty()) return;
    Arithmetic& counts = arithmetic[place];
    std::set<uint32_t>& seen = counted_[place];
    flow_.slice({stored_value(store)}, [&](const Instruction& in) {
      if (!seen.insert(in.result).second) return false;
      if (flow_.function_of(in) == GLSLstd450Fma) ++counts.fused;
      const bool is_sum = in.opcode == spv::OpFAdd || in.opcode == spv::OpFSub;
      if (!is_sum && !is_product(in.opcode)) return true;
      const bool is_strict = has(in.result, spv::DecorationNoContraction);
      // glslang never marks a dot product or the product of a matrix.
      if (is_strict || in.opcode <= spv::OpVectorTimesScalar)
        ++(is_strict ? counts.strict : counts.loose);
      const auto is_lone_product = [&](uint32_t id) {
        return is_product(module.def(id).opcode) && uses_[id] == 1;
      };
      if (is_strict && is_sum && std::ranges::any_of(in.operands, is_lone_product))
        ++counts.unfused;
      return true;
    });
  }

  void read_feedback(const run::Declaration& output, std::string_view name) {
    const auto number = [&](spv::Decoration kind) {
      const auto own = output.block_type == 0
                           ? std::nullopt
                           : module.member_decoration(output.block_type, output.member, kind);
      return own ? own : module.decoration(output.variable, kind);
    };
    const auto offset = number(spv::DecorationOffset);
    if (!offset || !entry.find_mode(spv::ExecutionModeXfb)) return;
    found["transform feedback"].insert(fmt::format("{} at byte {} of {} in buffer {}", name,
                                                   *offset,
                                                   number(spv::DecorationXfbStride).value_or(0),
                                                   number(spv::DecorationXfbBuffer).value_or(0)));
  }

  void read_outputs(const run::Interface& interface) {
    const auto is_invariant = [&](const run::Declaration& declaration) {
      return module.decoration(declaration.variable, spv::DecorationInvariant) ||
             (declaration.block_type != 0 &&
              module.member_decoration(declaration.block_type, declaration.member,
                                       spv::DecorationInvariant));
    };
    for (const run::Varying& output : interface.outputs) {
      if (output.used && is_invariant(output.declaration))
        found[fmt::format("output location {}", output.location)].insert("`invariant`");
      if (output.used)
        read_feedback(output.declaration, fmt::format("location {}", output.location));
    }
    for (const run::BuiltInVarying& output : interface.built_in_outputs) {
      if (output.used && is_invariant(output.declaration))
        found["built-in " + run::name_of(output.built_in)].insert("`invariant`");
      if (output.used) read_feedback(output.declaration, run::name_of(output.built_in));
      has_effects |= output.used;
    }
  }

  Flow flow_;
  std::map<uint32_t, uint32_t> uses_;
  std::map<std::string, std::set<uint32_t>> counted_;
};

/// Whether a driver may do to `theirs` what `precise` forbids in `ours`.
bool is_more_precise(const Arithmetic& ours, bool ours_is_from_gpuc, const Arithmetic& theirs) {
  if ((ours_is_from_gpuc ? ours.unfused : ours.strict) == 0) return false;
  if (theirs.loose != 0 && (theirs.strict == 0 || ours.loose == 0)) return true;
  return theirs.fused > ours.fused && ours.unfused != 0 &&
         (theirs.unfused == 0 || (ours.loose == 0 && theirs.unfused < ours.unfused));
}

class QualifierMatcher {
 public:
  QualifierMatcher(const Pair& pair, std::vector<Finding>& findings)
      : pair_(pair),
        sides_{Qualifiers(pair.sides[0]), Qualifiers(pair.sides[1])},
        findings_(findings) {}

  void match(bool is_portable) {
    // A portable loop keeps its lanes together without the mode.
    is_portable_ = is_portable && pair_.sides[pair_.port].file->is_gpu();
    for (const size_t side : {pair_.original(), pair_.port}) match_named(side);
    match_tests();
    match_capabilities();
  }

 private:
  void only_in(size_t side, const std::string& place, std::string_view what, bool matters) {
    const std::string message =
        fmt::format("{} has {}, and {} does not", kSideNames[side], what, kSideNames[1 - side]);
    findings_.push_back({matters, place, message});
  }

  void match_named(size_t side) {
    Qualifiers& other = sides_[1 - side];
    const bool is_lost = side == pair_.original();
    for (const auto& [place, names] : sides_[side].found) {
      for (const std::string& name : names) {
        const std::set<std::string>& theirs = other.found[place];
        const bool is_mode = place == "reconvergence";
        if (theirs.contains(name) || (is_mode && theirs.contains("maximal reconvergence")))
          continue;
        const bool is_output = place == "interpolation" || place == "transform feedback";
        // A port may be more precise than its original, but not less.
        const bool is_worse =
            place == "precision" ? !is_lost : is_lost && !(is_mode && is_portable_);
        only_in(side, place, name, is_output || is_worse);
      }
    }
    for (const auto& [place, counts] : sides_[side].arithmetic) {
      const auto theirs = other.arithmetic.find(place);
      if (theirs != other.arithmetic.end() &&
          is_more_precise(counts, sides_[side].is_from_gpuc, theirs->second))
        only_in(side, place, "`precise` arithmetic", is_lost);
    }
  }

  void match_tests() {
    const Qualifiers& port = sides_[pair_.port];
    const Qualifiers& original = sides_[pair_.original()];
    const bool is_early = port.entry.find_mode(spv::ExecutionModeEarlyFragmentTests) != nullptr;
    if (is_early != (original.entry.find_mode(spv::ExecutionModeEarlyFragmentTests) != nullptr)) {
      only_in(is_early ? pair_.port : pair_.original(), "fragment tests", "early tests",
              !is_early || original.has_effects);
    }
    if (port.depth_mode() == original.depth_mode()) return;
    const bool is_lost = !original.depth_mode().empty();
    only_in(is_lost ? pair_.original() : pair_.port, "depth mode",
            (is_lost ? original : port).depth_mode(), is_lost);
  }

  void match_capabilities() {
    constexpr std::array kAlwaysThere = {spv::CapabilityMatrix,
                                         spv::CapabilityShader,
                                         spv::CapabilityInputAttachment,
                                         spv::CapabilitySampled1D,
                                         spv::CapabilityImage1D,
                                         spv::CapabilitySampledBuffer,
                                         spv::CapabilityImageBuffer,
                                         spv::CapabilityImageQuery,
                                         spv::CapabilityDerivativeControl,
                                         spv::CapabilityGroupNonUniform,
                                         spv::CapabilityStorageImageExtendedFormats};
    const spirv::Module& original = pair_.sides[pair_.original()].module();
    for (const spv::Capability capability : pair_.sides[pair_.port].module().capabilities) {
      if (original.has_capability(capability) || std::ranges::count(kAlwaysThere, capability) != 0)
        continue;
      findings_.push_back(
          {false, "device features",
           fmt::format("{} needs the capability `{}`, and {} does not", kSideNames[pair_.port],
                       capability_name(capability), kSideNames[pair_.original()])});
    }
  }

  const Pair& pair_;
  Both<Qualifiers> sides_;
  std::vector<Finding>& findings_;
  bool is_portable_ = false;
};

}  // namespace

void compare_qualifiers(const Pair& pair, const run::LoadOptions& options,
                        std::vector<Finding>& findings) {
  QualifierMatcher(pair, findings).match(options.source.reconvergence == "portable");
}

}  // namespace gpuc::compare
