#include "backend/device/sim/races/order.h"

#include <algorithm>

namespace gpuc::sim {

void Order::Seen::add(const Seen& other) {
  from_workgroup |= other.from_workgroup;
  from_device |= other.from_device;
}

void Order::Seen::give_to(Clock& known, Scope scope) const {
  if (scope != Scope::Invocation) known |= from_workgroup;
  if (scope == Scope::Device) known |= from_device;
}

Order::Order(uint32_t workgroup_size, uint32_t subgroup_size, Memories watched)
    : workgroup_size_(workgroup_size),
      subgroup_size_(subgroup_size),
      index_mask_(std::bit_ceil(workgroup_size) - 1) {
  for (const Memory memory : kMemories) {
    if (!watched.has(memory)) continue;
    watched_.push_back(memory);
    state_of(memory).subgroups.resize((workgroup_size + subgroup_size - 1) / subgroup_size);
  }
}

void Order::begin_workgroup(uint64_t number) {
  first_agent_ = number * (index_mask_ + 1);
  now_ = 1;
  has_clocks_ = false;
  for (Shared& shared : shared_) {
    for (Parties& parties : shared.subgroups) parties.clear();
    shared = {.subgroups = std::move(shared.subgroups)};
  }
  if (!to_workgroup_.empty()) to_workgroup_.clear();
}

LaneMask Order::all_lanes(uint32_t subgroup) const {
  return lanes_below(std::min(subgroup_size_, workgroup_size_ - subgroup * subgroup_size_));
}

const Order::Knowledge& Order::knowledge_of(const Shared& shared, uint32_t index) const {
  static const Knowledge kNothing;
  for (const Party& party : shared.subgroups[index / subgroup_size_]) {
    if (has_lane(party.lanes, index % subgroup_size_)) return party.knowledge;
  }
  return kNothing;
}

void Order::update(Shared& shared, Lanes lanes, const auto& change) {
  has_clocks_ = true;
  Parties& parties = shared.subgroups[lanes.subgroup];
  if (parties.empty()) parties.push_back({all_lanes(lanes.subgroup)});
  for (size_t i = 0, count = parties.size(); i < count; ++i) {
    Party moved{parties[i].lanes & lanes.mask};
    if (moved.lanes == 0) continue;
    lanes.mask &= ~moved.lanes;
    moved.knowledge = parties[i].knowledge;
    change(moved.knowledge);
    parties[i].lanes &= ~moved.lanes;
    const auto like = std::ranges::find(parties, moved.knowledge, &Party::knowledge);
    if (like != parties.end()) {
      like->lanes |= moved.lanes;
    } else {
      parties.push_back(std::move(moved));
    }
  }
  std::erase_if(parties, [](const Party& party) { return party.lanes == 0; });
}

Scope Order::distance(Agent agent, uint32_t index) const {
  if (!is_in_workgroup(agent)) return Scope::Device;
  if (index_of(agent) == index) return Scope::Invocation;
  return (index_of(agent) ^ index) < subgroup_size_ ? Scope::Subgroup : Scope::Workgroup;
}

uint64_t Order::key_of(Agent agent, Scope whole) const {
  const uint32_t within = whole == Scope::Invocation ? 0
                          : whole == Scope::Subgroup ? (subgroup_size_ - 1) & index_mask_
                                                     : index_mask_;
  return uint64_t{static_cast<uint32_t>(agent) & ~within} << 2 | static_cast<uint32_t>(whole);
}

bool Order::covers(const Clock& clock, Agent agent, Time time) const {
  return clock && (time < clock[key_of(agent, Scope::Subgroup)] ||
                   time < clock[key_of(agent, Scope::Workgroup)] ||
                   time < clock[key_of(agent, Scope::Invocation)]);
}

bool Order::precedes(Memory memory, Agent agent, Time time, uint32_t index) const {
  const Shared& shared = shared_[static_cast<size_t>(memory)];
  return agent == this->agent(index) || is_settled(memory, agent, time) ||
         covers(shared.known, agent, time) ||
         covers(knowledge_of(shared, index).known, agent, time);
}

bool Order::lacks_only_acquire(Memory memory, Agent agent, Time time, uint32_t index) const {
  const Shared& shared = shared_[static_cast<size_t>(memory)];
  Clock seen;
  shared.seen.give_to(seen, Scope::Device);
  knowledge_of(shared, index).seen.give_to(seen, Scope::Device);
  return covers(seen, agent, time);
}

Clock Order::known_to_all(const Shared& shared) const {
  Clock known = shared.known;
  if (shared.settled != 0) known |= Clock(key_of(agent(0), Scope::Workgroup), shared.settled);
  return known;
}

Clock Order::clock_of(const Release& release, Lanes lanes) const {
  Clock clock = release.known;
  if (release.time == 0 || lanes.mask == 0) return clock;
  const uint32_t first = lanes.subgroup * subgroup_size_;
  if (lanes.mask == all_lanes(lanes.subgroup))
    return clock |= Clock(key_of(agent(first), Scope::Subgroup), release.time);
  for (const uint32_t lane : EachLane{lanes.mask})
    clock |= Clock(key_of(agent(first + lane), Scope::Invocation), release.time);
  return clock;
}

void Order::memory_barrier(Lanes lanes, const Site& site) {
  ++now_;
  for (const Memory memory : watched_) {
    if (!site.acquires.has(memory) && !site.releases.has(memory)) continue;
    Shared& shared = state_of(memory);
    const Clock common = known_to_all(shared);
    update(shared, lanes, [&](Knowledge& own) {
      if (site.acquires.has(memory)) {
        own.seen.give_to(own.known, site.scope);
        shared.seen.give_to(own.known, site.scope);
      }
      if (!site.releases.has(memory)) return;
      Release release{common, now_};
      release.known |= own.known;
      std::fill_n(own.released.begin(), static_cast<size_t>(site.scope), release);
    });
  }
}

void Order::subgroup_barrier(Lanes lanes, const Site& site) {
  memory_barrier(lanes, site);
  for (const Memory memory : watched_) {
    Shared& shared = state_of(memory);
    Clock released;
    Seen seen;
    for (const auto& [party, own] : shared.subgroups[lanes.subgroup]) {
      if ((party & lanes.mask) == 0) continue;
      released |= clock_of(own.release_to(Scope::Subgroup), {lanes.subgroup, party & lanes.mask});
      seen.add(own.seen);
    }
    if (!released && seen == Seen()) continue;
    update(shared, lanes, [&](Knowledge& own) {
      own.known |= released;
      own.seen = seen;
      // The lanes released to the same scope together, so any of them may publish for all.
      for (Release& release : own.released) {
        if (release.time == now_) release.known = released;
      }
    });
  }
}

void Order::workgroup_barrier(const Site& site) {
  if (site.scope == Scope::Subgroup) {
    for (uint32_t subgroup = 0; subgroup * subgroup_size_ < workgroup_size_; ++subgroup)
      subgroup_barrier({subgroup, all_lanes(subgroup)}, site);
  }
  ++now_;
  for (const Memory memory : watched_) gather_at_barrier(state_of(memory), memory, site);
}

/// A release before a control barrier is enough, with no acquire after it. GLSL has always spelled
/// a barrier for buffers so: `memoryBarrierBuffer(); barrier();`.
void Order::gather_at_barrier(Shared& shared, Memory memory, const Site& site) {
  const bool releases_all = site.releases.has(memory) && site.scope >= Scope::Workgroup;
  for (uint32_t subgroup = 0; has_clocks_ && subgroup < shared.subgroups.size(); ++subgroup) {
    for (auto& [lanes, own] : shared.subgroups[subgroup]) {
      shared.seen.add(own.seen);
      shared.known |=
          releases_all ? own.known : clock_of(own.release_to(Scope::Workgroup), {subgroup, lanes});
      if (memory != Memory::Workgroup)
        shared.released |= clock_of(own.release_to(Scope::Device), {subgroup, lanes});
      own = {.known = own.known};
    }
    if (releases_all) shared.subgroups[subgroup].clear();
  }
  if (has_clocks_ && site.acquires.has(memory)) shared.seen.give_to(shared.known, site.scope);
  if (!releases_all) return;
  shared.settled = now_;
  if (site.scope == Scope::Device && memory != Memory::Workgroup)
    shared.released = known_to_all(shared);
}

void Order::read_atomically(const void* location, uint32_t index, const Site& site, bool stores) {
  const auto near = to_workgroup_.find(location);
  const auto far = site.scope == Scope::Device ? to_device_.find(location) : to_device_.end();
  if (near == to_workgroup_.end() && far == to_device_.end()) return;
  const Memories acquires = stores ? site.acquires : site.acquires_if_unequal;
  for (const Memory memory : watched_) {
    Seen seen;
    if (near != to_workgroup_.end())
      seen.from_workgroup = near->second[static_cast<size_t>(memory)];
    if (far != to_device_.end()) seen.from_device = far->second[static_cast<size_t>(memory)];
    if (seen == Seen()) continue;
    update(state_of(memory), lane_of(index), [&](Knowledge& own) {
      if (acquires.has(memory)) {
        seen.give_to(own.known, site.scope);
      } else {
        own.seen.add(seen);
      }
    });
  }
}

void Order::write_atomically(const void* location, Memory home, uint32_t index, const Site& site) {
  if (site.overwrites) {
    to_workgroup_.erase(location);
    to_device_.erase(location);
  }
  if (site.scope == Scope::Invocation) return;
  if (site.releases.bits != 0) ++now_;
  for (const Memory memory : watched_) {
    const Shared& shared = state_of(memory);
    const Knowledge& own = knowledge_of(shared, index);
    Release fresh;
    if (site.releases.has(memory)) {
      fresh = {known_to_all(shared), now_};
      fresh.known |= own.known;
    }
    const auto released_to = [&](Scope scope) {
      return clock_of(fresh.time != 0 ? fresh : own.release_to(scope), lane_of(index));
    };
    if (const Clock near = released_to(std::min(site.scope, Scope::Workgroup)))
      to_workgroup_[location][static_cast<size_t>(memory)] |= near;
    if (site.scope != Scope::Device || home == Memory::Workgroup || memory == Memory::Workgroup)
      continue;
    Clock far = released_to(Scope::Device);
    far |= shared.released;
    if (far) to_device_[location][static_cast<size_t>(memory)] |= far;
  }
}

}  // namespace gpuc::sim
