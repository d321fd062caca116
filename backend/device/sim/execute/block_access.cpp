#include "backend/device/sim/execute/block_access.h"

#include <cstring>

#include "backend/device/sim/execute/combine.h"
#include "backend/device/sim/execute/races.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

/// Where the active lanes of one step point.
class Block {
 public:
  /// The result is false unless `extent` bytes from each lane's address lie in one memory.
  [[gnu::always_inline]] bool find(Subgroup& subgroup, const Address& address, uint32_t extent) {
    const LaneMask unknown =
        subgroup.undefined(address.offset) | subgroup.undefined(address.descriptor);
    if ((unknown & subgroup.active) != 0 || address.space == Space::Device) return false;
    if (address.space == Space::Workgroup) {
      memory = &subgroup.worker.workgroup_memory;
    } else if (const auto descriptor = subgroup.uniform_word(address.descriptor)) {
      memory = subgroup.worker.run.resources.find(*descriptor);
    }
    if (memory == nullptr || !memory->writers.empty()) return false;
    offsets = subgroup[address.offset];
    if (const auto offset = subgroup.uniform_word(address.offset)) {
      is_one_place = true;
      return uint64_t{*offset} + extent <= memory->bytes.size();
    }
    const uint32_t* given = offsets;
    const uint32_t* mask = subgroup.active_words();
    const auto greater = [](const Eight& a, const Eight& b) GPUC_INLINE { return a > b ? a : b; };
    Eight highest = {};
    for_each_eight(subgroup.size, [&](size_t at) GPUC_INLINE {
      highest = greater(highest, eight_at(given + at) & eight_at(mask + at));
    });
    const uint32_t most = across(highest, greater);
    return uint64_t{most} + extent <= memory->bytes.size();
  }

  /// Neighbouring lanes mostly touch neighbouring bytes, which are claimed as one range.
  void claim(Subgroup& subgroup, LaneMask lanes, Piece piece, bool writes) const {
    if (memory->claims.empty() || lanes == 0) return;
    size_t start = offsets[first_lane(lanes)];
    size_t end = start;
    for (const uint32_t lane : EachLane{lanes}) {
      if (offsets[lane] < start || offsets[lane] > end) {
        memory->claim(start + piece.offset, end - start, subgroup.worker.thread, writes);
        start = end = offsets[lane];
      }
      end = std::max<size_t>(end, size_t{offsets[lane]} + piece.bytes());
    }
    memory->claim(start + piece.offset, end - start, subgroup.worker.thread, writes);
  }

  /// Whether a grain that some lane touches is undefined.
  bool meets_undefined(LaneMask lanes, uint32_t extent) const {
    if (memory->undefined_grains == 0) return false;
    for (const uint32_t lane : EachLane{is_one_place ? lanes & -lanes : lanes}) {
      for (const size_t grain : memory->grains(offsets[lane], extent)) {
        if (memory->causes[grain]) return true;
      }
    }
    return false;
  }

  Resource* memory = nullptr;
  const uint32_t* offsets = nullptr;
  bool is_one_place = false;
};

/// The pieces need not be in the order of their offsets.
uint32_t extent_of(std::span<const Piece> pieces) {
  uint32_t extent = 0;
  for (const Piece& piece : pieces) extent = std::max(extent, piece.offset + piece.bytes());
  return extent;
}

bool is_plain(const Site& site) { return !site.observes && !site.is_volatile; }

void watch_reads(Subgroup& subgroup, const Block& block, Piece piece) {
  Worker& worker = subgroup.worker;
  History& history = worker.histories[*block.memory->history];
  const AccessKind kind{subgroup.instruction, piece.bytes(), false};
  const Lanes lanes{subgroup.place_in_unit, readers_of(subgroup)};
  if (worker.races.defer_reads(history, kind, lanes, block.offsets, piece.offset)) return;
  RaceDetector::Sweep sweep(worker.races, history, kind);
  const uint32_t first = subgroup.index_in_unit(0);
  const LaneMask rest = sweep.touch_quietly(lanes.mask, first, block.offsets, piece.offset);
  for (const uint32_t lane : EachLane{rest}) {
    const size_t offset = size_t{block.offsets[lane]} + piece.offset;
    if (const Race* race = sweep.touch({first + lane, offset, &block.memory->bytes[offset]}))
      report_race(subgroup, lane, *block.memory, false, *race);
  }
}

/// `Unit` is the unsigned integer that memory has for each register.
template <class Unit>
Unit unit_at(const std::byte* bytes) {
  Unit bits;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

template <class Unit>
[[gnu::always_inline]] inline void gather(Subgroup& subgroup, const Block& block, Reg result,
                                          uint32_t shift) {
  const std::byte* bytes = block.memory->bytes.data() + shift;
  const uint32_t* offsets = block.offsets;
  if (block.is_one_place)
    return subgroup.broadcast(result, unit_at<Unit>(bytes + offsets[first_lane(subgroup.active)]));
  // A lane that is not active reads the first bytes, which are there if any are.
  const uint32_t* mask = subgroup.active_words();
  subgroup.fill(result, [=](size_t at) GPUC_INLINE {
    const Eight places = eight_at(offsets + at) & eight_at(mask + at);
    std::array<uint32_t, 8> each{};
    put_eight(each.data(), places);
    const auto word = [&](size_t i)
                          GPUC_INLINE -> uint32_t { return unit_at<Unit>(bytes + each[i]); };
    return Eight{word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)};
  });
}

/// Has the real lanes write, from the lowest up. `make` gives what a lane puts over the bytes that
/// are there, as an array or a number.
template <class Make>
[[gnu::always_inline]] inline void write_lanes(Subgroup& subgroup, const Block& block, Piece piece,
                                               size_t size, Make make) {
  Worker& worker = subgroup.worker;
  Resource& memory = *block.memory;
  const uint32_t* offsets = block.offsets;
  std::byte* bytes = memory.bytes.data() + piece.offset;
  const auto write = [&](LaneMask lanes) GPUC_INLINE {
    for (const uint32_t lane : EachLane{lanes}) {
      const auto stored = make(lane, bytes + offsets[lane]);
      std::memcpy(bytes + offsets[lane], &stored, size);
    }
  };
  LaneMask lanes = subgroup.real_lanes();
  block.claim(subgroup, lanes, piece, true);
  if (!memory.history) return write(lanes);
  RaceDetector::Sweep sweep(worker.races, worker.histories[*memory.history],
                            {subgroup.instruction, piece.bytes(), true});
  const uint32_t first = subgroup.index_in_unit(0);
  const LaneMask rest = sweep.touch_quietly(lanes, first, offsets, piece.offset);
  write(lanes & ~rest);
  for (const uint32_t lane : EachLane{rest}) {
    const std::byte* held = bytes + offsets[lane];
    const auto stored = make(lane, held);
    const RangeAccess access{first + lane, size_t{offsets[lane]} + piece.offset, held,
                             reinterpret_cast<const std::byte*>(&stored)};
    if (const Race* race = sweep.touch(access)) report_race(subgroup, lane, memory, true, *race);
    write(lane_bit(lane));
  }
}

template <class Unit>
void scatter(Subgroup& subgroup, const Block& block, Piece piece, std::span<const Reg> value) {
  if (piece.words == 1) {
    const uint32_t* words = subgroup[value[0]];
    write_lanes(subgroup, block, piece, sizeof(Unit), [words](uint32_t lane, const std::byte*) {
      return static_cast<Unit>(words[lane]);
    });
  } else {
    write_lanes(subgroup, block, piece, piece.bytes(), [&](uint32_t lane, const std::byte*) {
      std::array<Unit, kMaxPieceWords> units{};
      for (uint32_t i = 0; i < piece.words; ++i) units[i] = subgroup[value[i]][lane];
      return units;
    });
  }
  Resource& memory = *block.memory;
  for (const uint32_t lane : EachLane{memory.undefined_grains != 0 ? subgroup.real_lanes() : 0}) {
    for (const size_t grain : memory.grains(block.offsets[lane] + piece.offset, piece.bytes()))
      memory.set_cause(grain, {});
  }
}

bool is_defined(const Subgroup& subgroup, std::span<const Reg> value) {
  return (subgroup.undefined(value) & subgroup.active) == 0;
}

}  // namespace

GPUC_VECTOR_CLONES bool load_block(Subgroup& subgroup, const LoadValue& step) {
  const std::span<const Piece> pieces = subgroup.code.pieces[step.pieces];
  const uint32_t extent = extent_of(pieces);
  Block block;
  if (!block.find(subgroup, step.address, extent)) return false;
  const bool may_change = block.memory->is_stored_to || step.address.space == Space::Workgroup;
  if (may_change && block.meets_undefined(subgroup.active, extent)) return false;
  if (subgroup.code.sites.has_observer && !is_plain(subgroup.code.sites[subgroup.instruction]))
    return false;
  Reg result = step.result;
  for (const Piece& piece : pieces) {
    if (may_change) block.claim(subgroup, subgroup.active, piece, false);
    if (block.memory->history) watch_reads(subgroup, block, piece);
    for (uint32_t i = 0; i < piece.words; ++i, ++result) {
      const uint32_t shift = piece.offset + i * piece.unit;
      if (piece.unit == 4) {
        gather<uint32_t>(subgroup, block, result, shift);
      } else if (piece.unit == 2) {
        gather<uint16_t>(subgroup, block, result, shift);
      } else {
        gather<uint8_t>(subgroup, block, result, shift);
      }
    }
  }
  return true;
}

GPUC_VECTOR_CLONES bool store_block(Subgroup& subgroup, const StoreValue& step) {
  const std::span<const Piece> pieces = subgroup.code.pieces[step.pieces];
  std::span<const Reg> value = subgroup[step.value];
  Block block;
  if (!is_defined(subgroup, value) || !block.find(subgroup, step.address, extent_of(pieces)))
    return false;
  for (const Piece& piece : pieces) {
    const auto store = piece.unit == 4   ? scatter<uint32_t>
                       : piece.unit == 2 ? scatter<uint16_t>
                                         : scatter<uint8_t>;
    store(subgroup, block, piece, value);
    value = value.subspan(piece.words);
  }
  return true;
}

GPUC_VECTOR_CLONES bool update_block(Subgroup& subgroup, const Atomic& step) {
  Worker& worker = subgroup.worker;
  constexpr Piece kWord{0, 1, 4};
  Block block;
  if (step.format != Format::Word || !subgroup.code.sites[subgroup.instruction].tallies ||
      worker.run.options.reverses_order || !is_defined(subgroup, subgroup[step.value]) ||
      !block.find(subgroup, step.address, 4) || block.meets_undefined(subgroup.active, 4)) {
    return false;
  }
  Resource& memory = *block.memory;
  const LaneMask lanes = subgroup.real_lanes();
  const uint32_t* values = subgroup[subgroup[step.value][0]];
  if (memory.is_tallied) {
    Tallies::Sheet& sheet = worker.tallies.of(memory);
    const bool subtracts = step.combiner == Combiner::ISub;
    for (const uint32_t lane : EachLane{lanes}) {
      sheet.add(block.offsets[lane] / 4, subtracts ? Combiner::IAdd : step.combiner,
                subtracts ? 0 - values[lane] : values[lane]);
    }
    return true;
  }
  const Combiner combiner = step.combiner;
  write_lanes(subgroup, block, kWord, 4, [=](uint32_t lane, const std::byte* held) GPUC_INLINE {
    const auto old = unit_at<uint32_t>(held);
    return combiner == Combiner::IAdd ? old + values[lane] : combine(combiner, old, values[lane]);
  });
  return true;
}

}  // namespace gpuc::sim
