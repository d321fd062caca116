#include "backend/spirv/read/sites.h"

#include <fmt/format.h>

#include "backend/spirv/read/graph.h"

namespace gpuc::spirv {
namespace {

// Older SPIRV-Headers lack SPV_KHR_quad_control.
constexpr auto kOpQuadAll = static_cast<spv::Op>(5110);
constexpr auto kOpQuadAny = static_cast<spv::Op>(5111);

bool is_subgroup_operation(spv::Op opcode) {
  const auto within = [opcode](spv::Op first, spv::Op last) {
    return first <= opcode && opcode <= last;
  };
  return within(spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap) ||
         within(spv::OpGroupAll, spv::OpGroupSMax) ||
         within(spv::OpSubgroupBallotKHR, spv::OpSubgroupReadInvocationKHR) ||
         within(spv::OpGroupIAddNonUniformAMD, spv::OpGroupSMaxNonUniformAMD) ||
         within(kOpQuadAll, kOpQuadAny) || opcode == spv::OpGroupNonUniformPartitionNV;
}

/// This is empty for a plain reduction, and for an operation that is neither that nor a scan.
std::string_view manner_of(const Instruction& operation) {
  const bool has_manner = operation.opcode == spv::OpGroupNonUniformBallotBitCount ||
                          (spv::OpGroupNonUniformIAdd <= operation.opcode &&
                           operation.opcode <= spv::OpGroupNonUniformLogicalXor);
  switch (has_manner ? operation.operand(1) : uint32_t{spv::GroupOperationReduce}) {
    case spv::GroupOperationInclusiveScan: return "InclusiveScan";
    case spv::GroupOperationExclusiveScan: return "ExclusiveScan";
    case spv::GroupOperationClusteredReduce: return "Clustered";
    default: return "";
  }
}

/// What the source calls an operation of the pipeline's. It is empty for any other.
std::string_view pipeline_name(spv::Op opcode) {
  switch (opcode) {
    case spv::OpEmitVertex:
    case spv::OpEmitStreamVertex: return "emit vertex";
    case spv::OpEndPrimitive:
    case spv::OpEndStreamPrimitive: return "end primitive";
    case spv::OpSetMeshOutputsEXT: return "set mesh outputs";
    case spv::OpEmitMeshTasksEXT: return "emit mesh tasks";
    case spv::OpTraceRayKHR: return "trace ray";
    case spv::OpExecuteCallableKHR: return "execute callable";
    case spv::OpReportIntersectionKHR: return "report intersection";
    case spv::OpIgnoreIntersectionKHR: return "ignore intersection";
    case spv::OpTerminateRayKHR: return "terminate ray";
    case spv::OpRayQueryInitializeKHR: return "ray query initialize";
    case spv::OpRayQueryProceedKHR: return "ray query proceed";
    case spv::OpRayQueryConfirmIntersectionKHR: return "ray query confirm";
    case spv::OpRayQueryGenerateIntersectionKHR: return "ray query generate";
    case spv::OpRayQueryTerminateKHR: return "ray query terminate";
    default: return {};
  }
}

}  // namespace

std::optional<SiteKind> site_kind(spv::Op opcode) {
  if (is_subgroup_operation(opcode)) return SiteKind::Subgroup;
  if (spv::OpDPdx <= opcode && opcode <= spv::OpFwidthCoarse) return SiteKind::Derivative;
  switch (opcode) {
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleDrefImplicitLod:
    case spv::OpImageSampleProjImplicitLod:
    case spv::OpImageSampleProjDrefImplicitLod:
    case spv::OpImageSparseSampleImplicitLod:
    case spv::OpImageSparseSampleDrefImplicitLod:
    case spv::OpImageQueryLod: return SiteKind::Derivative;
    case spv::OpControlBarrier: return SiteKind::Barrier;
    case spv::OpIgnoreIntersectionKHR:
    case spv::OpTerminateRayKHR:
    case spv::OpEmitMeshTasksEXT:
    case spv::OpKill:
    case spv::OpTerminateInvocation: return SiteKind::Kill;
    case spv::OpDemoteToHelperInvocation: return SiteKind::Demote;
    case spv::OpFunctionCall: return SiteKind::Call;
    default:
      return pipeline_name(opcode).empty() ? std::nullopt : std::optional(SiteKind::Pipeline);
  }
}

std::string describe_site(const Module& module, const Instruction& instruction) {
  constexpr std::string_view kSubgroupPrefix = "OpGroupNonUniform";
  std::string name = opcode_name(instruction.opcode);
  const std::optional<SiteKind> kind = site_kind(instruction.opcode);
  if (!kind) return name;
  switch (*kind) {
    case SiteKind::Subgroup:
      if (!name.starts_with(kSubgroupPrefix)) return name.substr(2);
      return fmt::format("subgroup {}{}", manner_of(instruction),
                         name.substr(kSubgroupPrefix.size()));
    case SiteKind::Barrier: return "barrier";
    case SiteKind::Derivative: return name.substr(2);
    case SiteKind::Kill:
    case SiteKind::Pipeline: {
      const std::string_view own = pipeline_name(instruction.opcode);
      return own.empty() ? "kill" : std::string(own);
    }
    case SiteKind::Demote: return "demote";
    case SiteKind::Call: return "call " + function_name(module, instruction.operand(0));
  }
  return name;
}

std::string id_name(const Module& module, uint32_t id) {
  const std::string_view name = module.name(id);
  return name.empty() ? fmt::format("%{}", id) : fmt::format("%{}", name);
}

std::string function_name(const Module& module, uint32_t id) {
  std::string_view name = module.name(id);
  for (const EntryPoint& entry : module.entry_points) {
    if (name.empty() && entry.function == id) name = entry.name;
  }
  name = name.substr(0, name.find('('));
  return name.empty() ? fmt::format("%{}", id) : std::string(name);
}

SiteFinder::SiteFinder(const Module& module, std::vector<SiteKind> kinds)
    : module_(module), kinds_(std::move(kinds)), reached_(module.functions.size(), nullptr) {
  Edges<FunctionId> callers(module.functions.size());
  std::vector<FunctionId> found;
  for (const FunctionId id : module.functions.ids()) {
    for (const Instruction& instruction : module.functions[id].instructions) {
      if (instruction.opcode == spv::OpFunctionCall) {
        callers[module.function_id(instruction.operand(0))].push_back(id);
      } else if (reached_[id] == nullptr && is_sought(instruction)) {
        reached_[id] = &instruction;
        found.push_back(id);
      }
    }
  }
  while (!found.empty()) {
    const FunctionId callee = found.back();
    found.pop_back();
    for (const FunctionId caller : callers[callee]) {
      if (reached_[caller] != nullptr) continue;
      reached_[caller] = reached_[callee];
      found.push_back(caller);
    }
  }
}

bool SiteFinder::is_sought(const Instruction& instruction) const {
  const std::optional<SiteKind> kind = site_kind(instruction.opcode);
  return kind && std::ranges::find(kinds_, *kind) != kinds_.end();
}

const Instruction* SiteFinder::behind(const Instruction& instruction) const {
  if (instruction.opcode == spv::OpFunctionCall) {
    return reached_[module_.function_id(instruction.operand(0))];
  }
  return is_sought(instruction) ? &instruction : nullptr;
}

}  // namespace gpuc::spirv
