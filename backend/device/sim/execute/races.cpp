#include "backend/device/sim/execute/races.h"

#include <fmt/format.h>

#include "backend/device/sim/execute/naming.h"
#include "backend/device/sim/execute/stages.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

struct RaceWords {
  std::string why;
  std::string help;
  std::string at_barrier = {};
};

/// A barrier that names this memory, in the language of the module.
std::string_view barrier_for(const spirv::Module& module, Memory memory) {
  const bool is_glsl = std::ranges::any_of(module.instructions, [](const spirv::Instruction& in) {
    return in.opcode == spv::OpSource && in.operand(0) == spv::SourceLanguageGLSL;
  });
  if (memory == Memory::Workgroup)
    return is_glsl ? "barrier()" : "workgroup_memory_barrier_with_group_sync()";
  if (!is_glsl) return "all_memory_barrier_with_group_sync()";
  return memory == Memory::Image ? "memoryBarrierImage(); barrier();"
                                 : "memoryBarrierBuffer(); barrier();";
}

RaceWords words_for(const Code& code, Race::Cause cause, Memory memory) {
  const std::string_view kind = memory == Memory::Workgroup ? "workgroup memory"
                                : memory == Memory::Image   ? "images"
                                                            : "buffers";
  const std::string barrier = fmt::format("`{}` orders {} for the whole workgroup",
                                          barrier_for(*code.module, memory), kind);
  using enum Race::Cause;
  switch (cause) {
    case NoBarrier: return {"with no barrier between", barrier};
    case OtherMemory:
      return {fmt::format("and the barrier between does not order {}", kind), barrier,
              fmt::format("this barrier's semantics leave out {}", kind)};
    case NarrowBarrier:
      return {"and the barrier between does not hold both", barrier,
              "this barrier orders only the lanes of one subgroup that run it together"};
    case OtherWorkgroup:
      if (code.model != spv::ExecutionModelGLCompute)
        return {"with nothing to order them",
                "give each invocation a place of its own, or use atomics"};
      return {"and nothing orders their workgroups",
              "no barrier waits for another workgroup: use atomics, or pass the data on with a "
              "release and an acquire"};
    case NoAcquire:
      return {"and nothing acquires what it released",
              fmt::format(
                  "the atomic that reads the flag, or a memory barrier after it, must acquire {}",
                  kind)};
    case NarrowAtomic:
      return {"and the scope of one of these atomics does not hold both",
              "give both atomics a wider scope"};
    case NotCoherent:
      return {"and another workgroup may not see a write to what is not coherent",
              "declare it `coherent`"};
    case Private:
      return {"and the Vulkan memory model does not order a private access",
              "declare it `coherent` or `nonprivate`"};
  }
  return {};
}

}  // namespace

void report_race(Subgroup& subgroup, uint32_t lane, const Resource& memory, bool writes,
                 const Race& race) {
  const Memory kind = subgroup.worker.histories[memory.history.value()].memory;
  Worker& worker = subgroup.worker;
  const bool explains_undefined = kind == Memory::Workgroup && worker.findings.drop_held();
  if (!worker.findings.is_first(subgroup.instruction, race.earlier.instruction)) return;
  const Order& order = worker.races.order();
  const Invocation other =
      invocation_at(worker.run, worker.unit - order.workgroups_since(race.earlier.agent),
                    order.index_of(race.earlier.agent));
  const char* earlier_verb = race.earlier_writes ? "wrote" : "read";
  RaceWords words = words_for(subgroup.code, race.cause, kind);
  Fault fault = subgroup.fault_here(
      FaultCode::data_race, lane,
      fmt::format("data race in {}: this {} {}, which {} {}, {}", memory.name,
                  writes ? "writes" : "reads",
                  name_of_element(subgroup.code, memory, subgroup.instruction, race.offset),
                  describe(other), earlier_verb, words.why));
  const auto [x, y, z] = other.workgroup;
  fault.related = race.earlier.instruction;
  fault.related_message = fmt::format(
      "{}{} {} it here", describe(other),
      other.workgroup != worker.workgroup ? fmt::format(" of workgroup ({}, {}, {})", x, y, z) : "",
      earlier_verb);
  if (race.barrier) fault.remarks.push_back({race.barrier, std::move(words.at_barrier)});
  if (explains_undefined)
    fault.remarks.push_back({{}, "the read came first here, so it found the memory unset"});
  fault.help = std::move(words.help);
  worker.findings.report(std::move(fault));
}

void watch_for_races(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch) {
  const bool writes = touch.stored != nullptr;
  if (!writes && !has_lane(readers_of(subgroup), lane)) return;
  Worker& worker = subgroup.worker;
  RaceDetector::Sweep sweep(worker.races, worker.histories[*place.memory->history],
                            {subgroup.instruction, touch.bytes, writes});
  const RangeAccess access{subgroup.index_in_unit(lane), static_cast<uint64_t>(place.offset),
                           &place.memory->bytes[place.offset],
                           static_cast<const std::byte*>(touch.stored)};
  if (const Race* race = sweep.touch(access))
    report_race(subgroup, lane, *place.memory, writes, *race);
}

void execute(Subgroup& subgroup, const Fence& step) {
  subgroup.worker.races.fence({subgroup.place_in_unit, subgroup.active}, subgroup.instruction,
                              step.joins_active_lanes);
}

}  // namespace gpuc::sim
