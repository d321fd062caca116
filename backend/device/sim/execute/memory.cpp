// Loads, stores and atomics, a lane at a time from the lowest up, where block_access.h does not
// take them whole.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "backend/device/sim/execute/access.h"
#include "backend/device/sim/execute/block_access.h"
#include "backend/device/sim/execute/combine.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

void copy_from_registers(Subgroup& subgroup, const LoadValue& step, uint32_t count) {
  if (const auto first = subgroup.uniform_word(step.address.offset)) {
    for (uint32_t i = 0; i < count; ++i) subgroup.copy(step.result + i, *first + i);
    return;
  }
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const Reg first = subgroup[step.address.offset][lane];
    for (uint32_t i = 0; i < count; ++i) subgroup.copy_lane(step.result + i, first + i, lane);
  }
}

void load_registers(Subgroup& subgroup, const LoadValue& step, uint32_t count) {
  copy_from_registers(subgroup, step, count);
  for (const uint32_t lane : EachLane{subgroup.lost_lanes(step.address.offset)})
    subgroup.undefine(step.result, count, lane, subgroup.cause(step.address.offset, lane));
}

void store_registers(Subgroup& subgroup, const StoreValue& step) {
  const LaneMask lost = subgroup.lost_lanes(step.address.offset);
  subgroup.report_lost(step.address.offset, lost);
  const std::span<const Reg> value = subgroup[step.value];
  if (const auto first = subgroup.uniform_word(step.address.offset); first && lost == 0) {
    for (uint32_t i = 0; i < value.size(); ++i) subgroup.copy(*first + i, value[i]);
    return;
  }
  for (const uint32_t lane : EachLane{subgroup.active & ~lost}) {
    const Reg first = subgroup[step.address.offset][lane];
    for (uint32_t i = 0; i < value.size(); ++i) subgroup.copy_lane(first + i, value[i], lane);
  }
}

InstructionId& output_writer(Subgroup& subgroup, const Address& address, uint32_t word,
                             uint32_t lane) {
  const size_t first = subgroup[address.offset][lane] - subgroup.code.first_output;
  return subgroup.output_writers[(first + word) * subgroup.size + lane];
}

void note_output_writers(Subgroup& subgroup, const StoreValue& step) {
  for (const uint32_t lane : EachLane{subgroup.active}) {
    for (uint32_t i = 0; i < step.value.size; ++i) {
      output_writer(subgroup, step.address, i, lane) = subgroup.instruction;
    }
  }
}

/// An output may be left unwritten, but it cannot be read before it is written.
void load_outputs(Subgroup& subgroup, const LoadValue& step, uint32_t count) {
  load_registers(subgroup, step, count);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    for (uint32_t i = 0; i < count; ++i) {
      if (output_writer(subgroup, step.address, i, lane)) continue;
      subgroup.undefine(step.result + i, lane, subgroup.instruction);
    }
  }
}

/// `Unit` is the unsigned integer that memory has for each register.
template <class Unit>
void load_piece(Subgroup& subgroup, Locator& locate, Piece piece, Reg first) {
  uint32_t* const results = subgroup[first];
  const size_t size = subgroup.size;
  const Touch touch{piece.bytes()};
  for (const uint32_t lane : EachLane{subgroup.active}) {
    Place place = locate(lane);
    place.offset += piece.offset;
    const std::byte* bytes = reach(subgroup, lane, place, touch);
    for (uint32_t i = 0; i < piece.words; ++i, place.offset += sizeof(Unit)) {
      Unit bits = 0;
      if (bytes != nullptr) {
        std::memcpy(&bits, bytes + i * sizeof(Unit), sizeof(Unit));
        if (const InstructionId cause = undefined_by(place, sizeof(Unit)))
          subgroup.undefine(first + i, lane, undefined_read(subgroup, lane, place, cause));
      } else if (!has_lane(subgroup.helpers, lane)) {
        subgroup.undefine(first + i, lane, locate.cause_of_miss(lane));
      }
      results[i * size + lane] = bits;
    }
  }
}

void load_memory(Subgroup& subgroup, const LoadValue& step) {
  Locator locate(subgroup, step.address, true);
  Reg next = step.result;
  for (const Piece& piece : subgroup.code.pieces[step.pieces]) {
    const auto load = piece.unit == 4   ? load_piece<uint32_t>
                      : piece.unit == 2 ? load_piece<uint16_t>
                                        : load_piece<uint8_t>;
    load(subgroup, locate, piece, next);
    next += piece.words;
  }
}

/// The buffer and offset that all active lanes point to, if they point to one that is there.
[[gnu::always_inline]] inline std::optional<Place> one_place(Subgroup& subgroup,
                                                             const Address& address) {
  const LaneMask unknown =
      subgroup.undefined(address.offset) | subgroup.undefined(address.descriptor);
  if (address.space != Space::Descriptor || (unknown & subgroup.active) != 0) return std::nullopt;
  const auto offset = subgroup.uniform_word(address.offset);
  const auto descriptor = subgroup.uniform_word(address.descriptor);
  Resource* memory =
      offset && descriptor ? subgroup.worker.run.resources.find(*descriptor) : nullptr;
  return memory != nullptr ? std::optional(Place{memory, *offset}) : std::nullopt;
}

template <class Unit>
void store_piece(Subgroup& subgroup, Locator& locate, Piece piece, std::span<const Reg> value) {
  std::array<Unit, kMaxPieceWords> units{};
  const Touch touch{piece.bytes(), units.data()};
  for (const uint32_t lane : EachLane{subgroup.real_lanes()}) {
    Place place = locate(lane);
    place.offset += piece.offset;
    for (uint32_t i = 0; i < piece.words; ++i) units[i] = subgroup[value[i]][lane];
    std::byte* bytes = reach(subgroup, lane, place, touch);
    if (bytes == nullptr) continue;
    for (uint32_t i = 0; i < piece.words; ++i, place.offset += sizeof(Unit)) {
      note_written(subgroup, lane, place, sizeof(Unit), subgroup.cause(value[i], lane));
      std::memcpy(bytes + i * sizeof(Unit), &units[i], sizeof(Unit));
    }
  }
}

void store_memory(Subgroup& subgroup, const StoreValue& step) {
  Locator locate(subgroup, step.address);
  std::span<const Reg> rest = subgroup[step.value];
  for (const Piece& piece : subgroup.code.pieces[step.pieces]) {
    const auto store = piece.unit == 4   ? store_piece<uint32_t>
                       : piece.unit == 2 ? store_piece<uint16_t>
                                         : store_piece<uint8_t>;
    store(subgroup, locate, piece, rest);
    rest = rest.subspan(piece.words);
  }
}

/// What an atomic stores over `old`, if it stores.
std::optional<uint64_t> exchange(Subgroup& subgroup, const Atomic& step, uint32_t lane,
                                 uint64_t old) {
  if (step.value.empty()) return std::nullopt;
  if (!step.expected.empty() && subgroup.bits(subgroup[step.expected], lane) != old) {
    return std::nullopt;
  }
  const uint64_t value = subgroup.bits(subgroup[step.value], lane);
  if (step.format != Format::Half || step.combiner == Combiner::Replace)
    return combine(step.combiner, step.words == 2, old, value);
  const auto widen = [](uint64_t bits) { return std::bit_cast<uint32_t>(from_half(bits)); };
  const uint32_t joined = combine(step.combiner, false, widen(old), widen(value));
  return to_half(std::bit_cast<float>(joined));
}

void run_atomic(Subgroup& subgroup, const Atomic& step, uint32_t lane, Place place) {
  const uint32_t size = bytes_in(step.format);
  if (!is_inside(subgroup, lane, place, {size, nullptr, true}))
    return subgroup.set_bits(step.result, step.words, lane, 0);
  // Whether it writes depends on what it reads, so `reach` comes after the read.
  place.memory->claim(place.offset, size, subgroup.worker.thread, false);
  std::byte* bytes = &place.memory->bytes[place.offset];
  uint64_t old = 0;
  std::memcpy(&old, bytes, size);
  const std::optional<uint64_t> stored = exchange(subgroup, step, lane, old);
  reach(subgroup, lane, place, {size, stored ? &*stored : nullptr, true});
  const InstructionId old_cause = undefined_read(subgroup, lane, place, undefined_by(place, size));
  subgroup.set_bits(step.result, step.words, lane, old);
  subgroup.undefine(step.result, step.words, lane, old_cause);
  if (!stored) return;
  const InstructionId value_cause = subgroup.cause(subgroup[step.value], lane);
  const bool forgets_old = step.combiner == Combiner::Replace && step.expected.empty();
  for (uint32_t i = 0; i < step.words; ++i, place.offset += 4) {
    note_written(subgroup, lane, place, size / step.words,
                 value_cause || forgets_old ? value_cause : old_cause);
  }
  std::memcpy(bytes, &*stored, size);
}

}  // namespace

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const ArrayLength& step) {
  const auto length_in = [&](Place place) -> uint32_t {
    // No index is then out of range but the one that led astray.
    if (place.memory == nullptr) return UINT32_MAX;
    const auto size = static_cast<int64_t>(place.memory->bytes.size());
    return size > place.offset ? static_cast<uint32_t>(size - place.offset) / step.stride : 0;
  };
  if (const auto place = one_place(subgroup, step.array))
    return subgroup.broadcast(step.result, length_in(*place));
  Locator locate(subgroup, step.array, true);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    subgroup[step.result][lane] = length_in(locate(lane));
  }
}

void execute(Subgroup& subgroup, const LoadValue& step) {
  subgroup.define(step.result, step.words);
  switch (step.address.space) {
    case Space::Local: return load_registers(subgroup, step, step.words);
    case Space::Output: return load_outputs(subgroup, step, step.words);
    case Space::Workgroup:
    case Space::Descriptor:
    case Space::Device:
      if (!load_block(subgroup, step)) load_memory(subgroup, step);
  }
}

void execute(Subgroup& subgroup, const StoreValue& step) {
  switch (step.address.space) {
    case Space::Output: note_output_writers(subgroup, step); [[fallthrough]];
    case Space::Local: return store_registers(subgroup, step);
    case Space::Workgroup:
    case Space::Descriptor:
    case Space::Device:
      if (!store_block(subgroup, step)) store_memory(subgroup, step);
  }
}

void execute(Subgroup& subgroup, const Atomic& step) {
  for (const Reg reg : subgroup[step.expected]) subgroup.use(reg, "decides an exchange");
  subgroup.define(step.result, step.words);
  if (update_block(subgroup, step)) return;
  Locator locate(subgroup, step.address);
  const bool reverses = subgroup.worker.run.options.reverses_order;
  for (LaneMask rest = subgroup.active; rest != 0;) {
    const uint32_t lane = reverses ? last_lane(rest) : first_lane(rest);
    rest &= ~lane_bit(lane);
    if (has_lane(subgroup.helpers, lane)) {
      subgroup.set_bits(step.result, step.words, lane, 0);
      subgroup.undefine(step.result, step.words, lane, subgroup.instruction);
    } else {
      run_atomic(subgroup, step, lane, locate(lane));
    }
  }
}

}  // namespace gpuc::sim
