#include "backend/device/sim/execute/findings.h"

#include <algorithm>
#include <tuple>

namespace gpuc::sim {

void Findings::begin_unit(uint64_t unit) {
  unit_ = unit;
  origins_.clear();
}

void Findings::report(Fault fault) {
  if (options_.allows(fault.code)) return;
  // It may come only of the value that is in doubt.
  if (!held_.empty()) return held_.push_back(std::move(fault));
  if (!options_.keeps_going) throw Stop{std::move(fault)};
  noted.emplace_back(unit_, std::move(fault));
}

void Findings::hold(Fault fault, spirv::InstructionId use, spirv::InstructionId read) {
  if (options_.allows(fault.code)) return;
  held_.push_back(std::move(fault));
  held_pairs_.emplace_back(use.index, read.index);
}

bool Findings::drop_held() {
  if (held_.empty()) return false;
  for (const Pair& pair : std::exchange(held_pairs_, {})) seen_.erase(pair);
  for (Fault& fault : std::exchange(held_, {})) {
    if (options_.keeps_going && fault.code != FaultCode::undefined_value) report(std::move(fault));
  }
  return true;
}

void Findings::report_held() {
  held_pairs_.clear();
  for (Fault& fault : std::exchange(held_, {})) report(std::move(fault));
}

void Findings::note_origin(spirv::InstructionId read, uint32_t index, Origin origin) {
  origins_.insert_or_assign({read.index, index}, std::move(origin));
}

const Origin* Findings::origin_of(spirv::InstructionId read, uint32_t index) const {
  auto found = origins_.find({read.index, index});
  if (found == origins_.end()) found = origins_.lower_bound({read.index, 0});
  return found != origins_.end() && found->first.first == read.index ? &found->second : nullptr;
}

std::vector<Fault> one_for_each_place(const spirv::Module& module, Findings::Noted noted) {
  using Place = std::tuple<FaultCode, uint32_t, uint32_t>;
  const auto place_of = [&](FaultCode code, spirv::InstructionId instruction) {
    const spirv::SourceLine line =
        instruction ? module.instructions[instruction.index].line : spirv::SourceLine();
    return line ? Place{code, line.file, line.line} : Place{code, 0, instruction.index};
  };
  std::ranges::stable_sort(noted, {}, [](const auto& each) { return each.first; });
  std::set<Place> places;
  std::set<std::pair<Place, Place>> races;
  std::vector<Fault> faults;
  for (auto& [unit, fault] : noted) {
    const Place place = place_of(fault.code, fault.instruction);
    // Either of two places can be the later, and it is the same race.
    const bool is_repeat =
        fault.code == FaultCode::data_race &&
        !races.insert(std::minmax(place, place_of(fault.code, fault.related))).second;
    if (!is_repeat && places.insert(place).second) faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace gpuc::sim
