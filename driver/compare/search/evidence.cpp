#include "driver/compare/search/evidence.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/compare/code/liveness.h"

namespace gpuc::compare {
namespace {

using spirv::Instruction;

/// An output must be mostly defined in one of this many runs that write it, or in this many runs.
constexpr uint32_t kFewDefinedRuns = 20;

bool is_mere_structure(spv::Op op) {
  return op == spv::OpLabel || op == spv::OpPhi || op == spv::OpBranch ||
         op == spv::OpUnreachable || op == spv::OpLoopMerge || op == spv::OpSelectionMerge ||
         op == spv::OpVariable || op == spv::OpLine || op == spv::OpNoLine;
}

bool is_same_place(const spirv::SourceLine& a, const spirv::SourceLine& b) {
  return a && std::tie(a.file, a.line, a.column) == std::tie(b.file, b.line, b.column);
}

}  // namespace

Evidence::Evidence(const Setup& setup) : setup_(setup), has_outputs_(false) {
  for (size_t side = 0; side < 2; ++side) {
    const Flow& flow = setup.facts.flows[side];
    Record& record = records_[side];
    record.live = live_blocks(setup.pair, side, flow);
    record.reached.resize(flow.module.id_bound());
    const std::unordered_set<const Instruction*> stores(flow.stores.begin(), flow.stores.end());
    uint32_t label = 0;
    flow.for_each_instruction([&](const Instruction& in) {
      if (in.opcode == spv::OpLabel) label = in.result;
      if (!stores.contains(&in) || !record.live.contains(label)) return;
      const bool is_shared =
          flow.module.type_of(in.operand(0)).opcode == spv::OpTypePointer &&
          flow.module.type_of(in.operand(0)).operand(0) == spv::StorageClassWorkgroup;
      has_outputs_ |= !is_shared && side == setup.pair.original();
      // gpuc keeps a flag in workgroup memory that only a panic sets.
      if (!is_shared || !setup.pair.sides[side].file->is_gpu())
        record.stores.emplace_back(&in, label);
    });
  }
}

void Evidence::add(const Trial& trial, const Ruling& ruling) {
  ++totals_.runs;
  const bool is_judged = ruling.kind != Ruling::Kind::Unjudged;
  // Where stores overlap, the values of some of them are left out.
  const sim::Fault* spoiler = is_judged ? trial.overlap(setup_.pair.original()) : &*ruling.fault;
  const size_t spoiled_side = is_judged ? setup_.pair.original() : ruling.faulting_side;
  for (size_t side = 0; side < 2; ++side) {
    Record& record = records_[side];
    const sim::Coverage& coverage = trial.runs[side].outcome.coverage;
    if (record.labels.empty()) record.labels = coverage.labels;
    for (size_t block = 0; block < coverage.ran.size(); ++block) {
      const uint32_t label = coverage.labels[block];
      if (!coverage.ran[block] || record.reached[label]) continue;
      if (!spoiler) {
        record.reached[label] = true;
      } else if (spoiler->instruction) {
        auto& known = record.spoiled[label];
        if (!known.second.instruction || known.second.code == Code::step_limit)
          known = {spoiled_side, *spoiler};
      }
    }
  }
  if (!is_judged) {
    const sim::Fault& fault = *ruling.fault;
    if (fault.code == Code::step_limit) ++totals_.cut_short;
    ++records_[ruling.faulting_side]
          .faults.try_emplace({fault.code, fault.instruction}, Faults{fault})
          .first->second.count;
    return;
  }
  ++totals_.judged;
  if (ruling.compared + ruling.unstable != 0) ++telling_runs_;
  subgroup_sizes_.insert(trial.job.subgroup_size);
  totals_.values_compared += ruling.compared;
  totals_.values_undefined += ruling.undefined;
  totals_.values_unstable += ruling.unstable;
  for (const auto& [key, counts] : ruling.outputs) {
    if (counts.compared + counts.undefined + counts.unstable == 0) continue;
    Output& output = outputs_.try_emplace(key, Output{{counts.example}}).first->second;
    output.counts.compared += counts.compared;
    output.counts.unstable += counts.unstable;
    ++output.runs;
    if (counts.undefined <= counts.compared + counts.unstable) ++output.defined_runs;
  }
}

bool Evidence::breaks_new_ground(const Trial& trial) const {
  const size_t side = setup_.pair.original();
  const sim::Coverage& coverage = trial.runs[side].outcome.coverage;
  for (size_t block = 0; block < coverage.ran.size(); ++block) {
    if (coverage.ran[block] && !records_[side].reached[coverage.labels[block]]) return true;
  }
  return false;
}

/// Where some runs ended, those that were cut short say nothing of the shader.
const Evidence::Faults* Evidence::commonest_fault(size_t side) const {
  const Faults* commonest = nullptr;
  for (const auto& [key, faults] : records_[side].faults) {
    if (!faults.first.instruction || (faults.first.code == Code::step_limit && totals_.judged != 0))
      continue;
    if (!commonest || faults.count > commonest->count) commonest = &faults;
  }
  return commonest;
}

const std::pair<const Instruction*, uint32_t>* Evidence::unreached_store(size_t side) const {
  const Record& record = records_[side];
  for (const auto& store : record.stores) {
    if (record.reached[store.second]) continue;
    // gpuc may copy a store: for each instance of its function, and for a loop that panics.
    const auto is_reached_copy = [&](const auto& other) {
      return record.reached[other.second] && is_same_place(other.first->line, store.first->line);
    };
    if (!setup_.pair.sides[side].file->is_gpu() ||
        std::ranges::none_of(record.stores, is_reached_copy))
      return &store;
  }
  return nullptr;
}

/// The last branch on the way to an unreached block that judged runs came to.
const Instruction* Evidence::guard_of(size_t side, uint32_t label) const {
  const Flow& flow = setup_.facts.flows[side];
  std::multimap<uint32_t, const spirv::Block*> before;
  for (const spirv::Function* function : flow.functions) {
    for (const spirv::Block& block : function->blocks) {
      for (const spirv::BlockId next : block.successors)
        before.emplace(function->blocks[next].label, &block);
      for (const Instruction& in : block.instructions) {
        if (in.opcode == spv::OpFunctionCall)
          before.emplace(flow.module.function(in.operand(0)).blocks[spirv::BlockId(0)].label,
                         &block);
      }
    }
  }
  std::vector<uint32_t> labels = {label};
  for (size_t next = 0; next < labels.size(); ++next) {
    for (auto [each, end] = before.equal_range(labels[next]); each != end; ++each) {
      const spirv::Block& block = *each->second;
      if (records_[side].reached[block.label]) return &block.terminator();
      if (std::ranges::count(labels, block.label) == 0) labels.push_back(block.label);
    }
  }
  return nullptr;
}

BlockCoverage Evidence::coverage(size_t side) const {
  const Record& record = records_[side];
  const Flow& flow = setup_.facts.flows[side];
  const auto is_reached = [&](uint32_t label) { return record.reached[label]; };
  BlockCoverage coverage{static_cast<uint32_t>(std::ranges::count_if(record.labels, is_reached)),
                         static_cast<uint32_t>(record.labels.size())};
  struct Line {
    const Instruction* unreached = nullptr;
    bool is_reached = false;
  };
  std::map<std::pair<std::string_view, uint32_t>, Line> lines;
  const std::unordered_set<uint32_t> counted(record.labels.begin(), record.labels.end());
  uint32_t label = 0;
  flow.for_each_instruction([&](const Instruction& in) {
    if (in.opcode == spv::OpLabel || in.opcode == spv::OpFunctionEnd) label = in.result;
    if (!in.line || !counted.contains(label) ||
        (is_mere_structure(in.opcode) && in.opcode != spv::OpBranch))
      return;
    Line& line = lines[{flow.module.string(in.line.file), in.line.line}];
    if (is_reached(label)) {
      line.is_reached = true;
    } else if (!line.unreached || is_mere_structure(line.unreached->opcode)) {
      line.unreached = &in;
    }
  });
  const bool is_gpu = setup_.pair.sides[side].file->is_gpu();
  for (const auto& [where, line] : lines) {
    if (!line.unreached) continue;
    // The code of a `.gpu` shader's checks shares the lines of what they check.
    const bool is_own =
        !is_mere_structure(line.unreached->opcode) && (!is_gpu || is_store(line.unreached->opcode));
    if (!line.is_reached || is_own)
      coverage.unreached.push_back(
          run::place_of(setup_.pair.sides[side].loaded(), line.unreached->index));
  }
  return coverage;
}

Behaviour Evidence::totals() const {
  Behaviour behaviour = totals_;
  behaviour.subgroup_sizes.assign(subgroup_sizes_.begin(), subgroup_sizes_.end());
  for (size_t side = 0; side < 2; ++side) {
    behaviour.coverage[side] = coverage(side);
    if (const Faults* faults = commonest_fault(side))
      behaviour.faults[side] = sim::describe(setup_.pair.sides[side].module(), faults->first);
  }
  return behaviour;
}

std::string Evidence::place(size_t side, spirv::InstructionId instruction) const {
  const run::Place found = run::place_of(setup_.pair.sides[side].loaded(), instruction);
  return found.line != 0 ? run::name_of(found) : fmt::format("{} of {}", found.text, found.file);
}

std::vector<std::string> Evidence::inputs_behind(size_t side, const sim::Fault& fault) const {
  if (fault.code == Code::data_race) return {"--allow data_race, if the shader races by design"};
  if (!fault.instruction || fault.code == Code::step_limit) return {};
  const Flow& flow = setup_.facts.flows[side];
  return flow.inputs_behind(flow.module.instructions[fault.instruction.index]);
}

bool Evidence::weigh_faults(Behaviour& behaviour) const {
  if (endless_port_) {
    behaviour.undecided = fmt::format(
        "{} may never end: it is still running at {} long after {} has ended",
        kSideNames[setup_.pair.port], place(setup_.pair.port, endless_port_->instruction),
        kSideNames[setup_.pair.original()]);
    return true;
  }
  const size_t side =
      commonest_fault(setup_.pair.original()) ? setup_.pair.original() : setup_.pair.port;
  const Faults* faults = commonest_fault(side);
  if (totals_.judged != 0) return false;
  if (!faults) {
    behaviour.undecided = "the buffers that the shaders need are too large to make up";
    behaviour.needs = {"the buffers (--buffer SET:BINDING=VALUES)"};
    return true;
  }
  behaviour.undecided = fmt::format("none of {} runs was free of faults", totals_.runs);
  if (faults->first.code == Code::step_limit) {
    behaviour.undecided = fmt::format(
        "the loop at {} ended in no run, so it is endless or needs a greater --max-steps",
        place(side, faults->first.instruction));
  }
  behaviour.needs = inputs_behind(side, faults->first);
  return true;
}

bool Evidence::weigh_stores(Behaviour& behaviour) const {
  for (const size_t side : {setup_.pair.original(), setup_.pair.port}) {
    const auto* store = unreached_store(side);
    if (!store) continue;
    const std::string where = place(side, store->first->index);
    behaviour.undecided = fmt::format("no judged run reached the store at {}", where);
    if (const auto spoiled = records_[side].spoiled.find(store->second);
        spoiled != records_[side].spoiled.end()) {
      const auto& [faulting_side, fault] = spoiled->second;
      behaviour.undecided =
          fmt::format("every run that reached the store at {} had a fault", where);
      behaviour.faults[faulting_side] =
          sim::describe(setup_.pair.sides[faulting_side].module(), fault);
      behaviour.needs = inputs_behind(faulting_side, fault);
    } else if (const Instruction* guard = guard_of(side, store->second)) {
      behaviour.needs = setup_.facts.flows[side].inputs_behind(*guard);
    }
    return true;
  }
  return false;
}

bool Evidence::weigh_outputs(Behaviour& behaviour) const {
  for (const auto& [key, output] : outputs_) {
    const std::string name = name_of_output(setup_.pair, output.counts.example);
    // Only pixels that some side killed are cells, so one that rounding decides may be most of
    // them.
    if (output.counts.example.kind == Cell::Kind::Killed) continue;
    if (output.counts.unstable > output.counts.compared) {
      behaviour.undecided =
          fmt::format("most values of {} differ, by gaps that rounding could explain", name);
    } else if (output.defined_runs < kFewDefinedRuns &&
               output.defined_runs * kFewDefinedRuns < output.runs) {
      behaviour.undecided = fmt::format("{} leaves most values of {} undefined in nearly every run",
                                        kSideNames[setup_.pair.original()], name);
    } else {
      continue;
    }
    return true;
  }
  if (telling_runs() != 0) return false;
  behaviour.undecided = "no run wrote a value that could be compared";
  return true;
}

void Evidence::weigh(Behaviour& behaviour) const {
  if (!weigh_faults(behaviour) && !weigh_stores(behaviour)) weigh_outputs(behaviour);
}

}  // namespace gpuc::compare
