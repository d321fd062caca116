// Results may differ between sizes for two innocent reasons, and each is told by an experiment:
//
// - Atomics come in another order. Then the result also changes when the order is reversed.
// - A sum is rounded otherwise. Then it is close, or moves as much when the inputs' last bits do.
#include "driver/run/subgroup_sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/read/newer.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

/// The usual size comes first, and then its neighbours, whose differences are the likeliest to
/// bite.
constexpr std::array<uint32_t, 6> kSubgroupSizes = {sim::kDefaultSubgroupSize, 64, 16, 8, 128, 4};
/// A difference of this many times what the inputs' last bits make is still rounding.
constexpr double kNoiseMargin = 16;

/// A buffer, an image or a stage's output, as typed words.
struct Region {
  std::string place;
  DataType type;
  std::span<const uint32_t> words;
  std::span<const sim::Writer> writers;
};

DataType slice_of(std::string name, Scalar scalar, uint32_t count) {
  return {.kind = DataType::Kind::Array,
          .count = 0,
          .stride = 4 * count,
          .parts = {vector_of({scalar.number, 4}, count)},
          .name = std::move(name)};
}

std::vector<Region> regions_of(const Interface& entry, const sim::Outcome& outcome) {
  const auto writers = [](const auto& all, auto key) {
    return all.contains(key) ? std::span(all.at(key)) : std::span<const sim::Writer>();
  };
  const auto flat = [](const std::vector<Texel>& texels) {
    return std::span(reinterpret_cast<const uint32_t*>(texels.data()), 4 * texels.size());
  };
  std::vector<Region> regions;
  for (const auto& [slot, words] : outcome.outputs.buffers) {
    const Resource* resource = entry.resource(slot.set, slot.binding);
    regions.push_back({" of the buffer " + name_of(slot),
                       resource ? resource->block : slice_of("", {}, 1), words,
                       writers(outcome.writers.buffers, slot)});
  }
  for (const auto& [slot, image] : outcome.outputs.images) {
    const Resource& resource = *entry.resource(slot.set, slot.binding);
    regions.push_back({" of the image " + name_of(slot),
                       slice_of(resource.name, {resource.image.texel}, 4), flat(image.levels[0]),
                       writers(outcome.writers.images, slot)});
  }
  for (const auto& [location, texels] : outcome.outputs.locations) {
    const auto output = std::ranges::find(entry.outputs, location, &Varying::location);
    if (output == entry.outputs.end()) continue;
    regions.push_back({fmt::format(" at location {}", location),
                       slice_of(output->name, in_location(output->scalar), 4), flat(texels),
                       writers(outcome.writers.locations, location)});
  }
  for (const BuiltInVarying& output : entry.built_in_outputs) {
    const auto found = outcome.outputs.built_ins.find(output.built_in);
    if (found == outcome.outputs.built_ins.end()) continue;
    regions.push_back({"", slice_of(name_of(output.built_in), output.scalar, output.count),
                       found->second, writers(outcome.writers.built_ins, found->first)});
  }
  return regions;
}

void for_each_number(const DataType& type, uint64_t bytes, const auto& visit) {
  for_each_field(type, bytes, [&](Field field) {
    if (field.type.kind == DataType::Kind::Scalar) return visit(field.type.scalar, field.offset);
    for (const Component& part : components_of(field)) visit(field.type.scalar, part.offset);
  });
}

bool uses_subgroups(const spirv::Module& module) {
  return std::ranges::any_of(module.capabilities, [](spv::Capability capability) {
    return (capability >= spv::CapabilityGroupNonUniform &&
            capability <= spv::CapabilityGroupNonUniformQuad) ||
           capability == spv::CapabilitySubgroupBallotKHR ||
           capability == spv::CapabilitySubgroupVoteKHR ||
           capability == spirv::kCapabilityCooperativeMatrix;
  });
}

/// Whether the code turns floats into their bits, so that a word of the output may be one.
bool stores_float_bits(const spirv::Module& module) {
  return std::ranges::any_of(module.instructions, [&](const spirv::Instruction& in) {
    return in.opcode == spv::OpBitcast &&
           scalar_of(module, module.def(in.operand(0)).type).number == Number::Float;
  });
}

/// The share of a float that a long sum may lose.
double rounding_of(Scalar scalar) {
  return scalar.bytes == 8   ? 0x1p-40
         : scalar.bytes == 4 ? 0x1p-14
         : scalar.bytes == 2 ? 0x1p-6
                             : 0x1p-2;
}

struct Change {
  Scalar scalar;
  uint64_t offset;
  uint64_t before;
  uint64_t after;
};

bool is_permutation(const std::vector<Change>& changes) {
  std::vector<uint64_t> before;
  std::vector<uint64_t> after;
  for (const Change& change : changes) {
    before.push_back(change.before);
    after.push_back(change.after);
  }
  std::ranges::sort(before);
  std::ranges::sort(after);
  return before == after;
}

class SizeSweep {
 public:
  SizeSweep(const spirv::Module& module, const Interface& entry, Job job,
            const sim::Options& options)
      : module_(module),
        entry_(entry),
        job_(std::move(job)),
        options_(options),
        program_(module, job_.entry, job_.spec_constants),
        has_float_bits_(stores_float_bits(module)) {}

  SizedRuns run() {
    std::optional<sim::Outcome> first;
    for (const uint32_t size : kSubgroupSizes) {
      std::optional<sim::Outcome> outcome = try_size(size);
      if (!outcome) continue;
      const std::vector<sim::Fault> faults = faults_of(*outcome);
      if (faults.empty()) {
        add_clean(size, std::move(*outcome));
        continue;
      }
      add_faulty(size, faults);
      // An endless loop would take its seconds again at each size.
      const bool is_endless = size == kSubgroupSizes[0] && faults.back().code == Code::step_limit;
      if (!first) first = std::move(outcome);
      if (is_endless) break;
    }
    if (agreeing_.empty()) {
      // The first run's own faults are in its outcome.
      result_.faults.erase(result_.faults.begin(), result_.faults.begin() + count_in_first_);
      result_.outcome = std::move(first.value());
    } else {
      conclude();
    }
    return std::move(result_);
  }

 private:
  sim::Outcome run_at(uint32_t size, const sim::Options& options) {
    job_.subgroup_size = size;
    return program_.run(job_, options);
  }

  std::optional<sim::Outcome> try_size(uint32_t size) {
    try {
      return run_at(size, options_);
    } catch (const Failure& failure) {
      if (size == kSubgroupSizes[0]) throw;
      result_.notes.push_back(
          fmt::format("subgroups of {} were not tried: {}", size, failure.what()));
      return std::nullopt;
    }
  }

  void add_faulty(uint32_t size, const std::vector<sim::Fault>& faults) {
    if (faulty_.empty()) count_in_first_ = static_cast<ptrdiff_t>(faults.size());
    const bool is_first = faulty_.empty();
    faulty_.insert(size);
    for (sim::Fault fault : faults) {
      const bool is_known = std::ranges::any_of(result_.faults, [&](const sim::Fault& known) {
        return known.code == fault.code && known.instruction == fault.instruction;
      });
      if (is_known && !is_first) continue;
      fault.remarks.push_back({{}, fmt::format("with subgroups of {} lanes", size)});
      result_.faults.push_back(std::move(fault));
    }
  }

  void add_clean(uint32_t size, sim::Outcome outcome) {
    if (agreeing_.empty()) {
      usual_ = size;
      result_.outcome = std::move(outcome);
    } else if (std::optional<sim::Fault> fault = find_difference(size, outcome)) {
      differing_.insert(size);
      if (!difference_) difference_ = std::move(fault);
      return;
    }
    agreeing_.insert(size);
  }

  void conclude() {
    if (options_.allows(Code::depends_on_subgroup_size) || (!difference_ && faulty_.empty()))
      return;
    sim::Fault fault =
        difference_
            ? *difference_
            : sim::Fault{Code::depends_on_subgroup_size,
                         "the shader faults with some sizes of subgroup, and not with others",
                         result_.faults[0].instruction, result_.faults[0].invocation};
    std::string summary =
        fmt::format("it gives one result with {} lanes", fmt::join(agreeing_, ", "));
    if (!differing_.empty())
      summary += fmt::format("; others with {}", fmt::join(differing_, ", "));
    if (!faulty_.empty()) summary += fmt::format("; a fault with {}", fmt::join(faulty_, ", "));
    fault.remarks.push_back({{}, std::move(summary)});
    fault.help =
        "use the subgroup's size and number as the device gives them, or require a size for the "
        "pipeline";
    result_.faults.insert(result_.faults.begin(), std::move(fault));
  }

  /// The runs that are only experiments go on whatever they meet.
  sim::Options lenient() const {
    return {.stop_at_undefined = false,
            .stop_at_panic = false,
            .allowed = {Code::data_race},
            .progress = options_.progress};
  }

  const sim::Outcome& reversed_at(uint32_t size) {
    // Only that of the usual size is needed again.
    std::erase_if(reversed_,
                  [&](const auto& each) { return each.first != usual_ && each.first != size; });
    if (!reversed_.contains(size)) {
      sim::Options options = lenient();
      options.reverses_order = true;
      reversed_.emplace(size, run_at(size, options));
    }
    return reversed_.at(size);
  }

  /// Runs at the usual size in which the last bits of the floats of the buffers are changed.
  const std::vector<sim::Outcome>& nudged() {
    for (; nudges_ < 2; ++nudges_) {
      Job job = job_;
      job.subgroup_size = usual_;
      for (auto& [slot, words] : job.buffers) {
        const Resource* resource = entry_.resource(slot.set, slot.binding);
        if (resource == nullptr) continue;
        const std::span<uint32_t> data = words;
        for_each_number(resource->block, data.size_bytes(), [&](Scalar scalar, uint64_t offset) {
          const uint64_t bits = load_bits(data, offset, scalar.bytes);
          const bool is_chosen = (offset * 0x9e37'79b9'7f4a'7c15 >> 63) == nudges_;
          if (is_chosen && scalar.number == Number::Float &&
              std::isnormal(float_value(scalar, bits)))
            store_bits(data, offset, scalar.bytes, bits ^ 1);
        });
      }
      sim::Outcome outcome = program_.run(job, lenient());
      if (!outcome.fault) nudged_.push_back(std::move(outcome));
    }
    return nudged_;
  }

  /// The float that a number is, or that its bits look like.
  std::optional<double> as_real(Scalar scalar, uint64_t bits) const {
    if (scalar.number == Number::Float) return float_value(scalar, bits);
    if (!has_float_bits_ || scalar.bytes != 4) return std::nullopt;
    const double value = float_value({Number::Float}, bits);
    return std::abs(value) > 0x1p-60 && std::abs(value) < 0x1p60 ? std::optional(value)
                                                                 : std::nullopt;
  }

  /// The numbers that differ by more than their own size allows for rounding.
  std::vector<Change> changes_between(const Region& a, const Region& b) const {
    std::vector<Change> changes;
    if (std::ranges::equal(a.words, b.words)) return changes;
    for_each_number(a.type, a.words.size_bytes(), [&](Scalar scalar, uint64_t offset) {
      const Change change{scalar, offset, load_bits(a.words, offset, scalar.bytes),
                          load_bits(b.words, offset, scalar.bytes)};
      if (change.before == change.after) return;
      const auto x = as_real(scalar, change.before);
      const auto y = as_real(scalar, change.after);
      if (x && y && std::isnan(*x) && std::isnan(*y)) return;
      if (x && y && std::isfinite(*x - *y) &&
          std::abs(*x - *y) <= rounding_of(scalar) * std::max(std::abs(*x), std::abs(*y))) {
        return;
      }
      changes.push_back(change);
    });
    return changes;
  }

  /// A sum that nearly cancels has an error far above its own size, but not above its neighbours'.
  void drop_rounding(std::vector<Change>& changes, const Region& usual, size_t index) {
    const auto gap_of = [&](const Change& change, uint64_t other) {
      const auto x = as_real(change.scalar, change.before);
      const auto y = as_real(change.scalar, other);
      return x && y ? std::abs(*x - *y) : NAN;
    };
    if (std::ranges::all_of(
            changes, [&](const Change& each) { return !std::isfinite(gap_of(each, each.after)); }))
      return;
    std::vector<double> sizes;
    for_each_number(usual.type, usual.words.size_bytes(), [&](Scalar scalar, uint64_t offset) {
      const auto value = as_real(scalar, load_bits(usual.words, offset, scalar.bytes));
      if (value && std::isnormal(*value)) sizes.push_back(std::abs(*value));
    });
    std::ranges::sort(sizes);
    const double typical = sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2];
    std::erase_if(changes, [&](const Change& each) {
      return gap_of(each, each.after) <= typical * rounding_of(each.scalar) / kNoiseMargin;
    });
    if (changes.empty()) return;
    for (const sim::Outcome& outcome : nudged()) {
      const std::span<const uint32_t> words = regions_of(entry_, outcome)[index].words;
      std::erase_if(changes, [&](const Change& each) {
        const double noise = gap_of(each, load_bits(words, each.offset, each.scalar.bytes));
        return std::isfinite(noise) && gap_of(each, each.after) <= kNoiseMargin * noise;
      });
    }
  }

  /// Where the order decides only which value goes where, as in a queue, the values must still be
  /// the same. Where it decides more, that stretch of the region says nothing.
  void drop_reordering(std::vector<Change>& changes, const std::array<const Region*, 2>& regions,
                       uint32_t size, size_t index) {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    bool only_moves = true;
    for (const auto& [region, lanes] :
         {std::pair(regions[0], usual_), std::pair(regions[1], size)}) {
      const sim::Outcome& reversed = reversed_at(lanes);
      if (reversed.fault) continue;
      const std::vector<Change> moved =
          changes_between(*region, regions_of(entry_, reversed)[index]);
      only_moves = only_moves && is_permutation(moved);
      for (const Change& change : moved) {
        first = std::min(first, change.offset);
        last = std::max(last, change.offset);
      }
    }
    if (first > last) return;
    if (is_permutation(changes)) return changes.clear();
    const auto unsteady = std::ranges::stable_partition(
        changes, [&](const Change& each) { return each.offset < first || each.offset > last; });
    if (!only_moves) changes.erase(unsteady.begin(), unsteady.end());
  }

  std::optional<sim::Fault> find_difference(uint32_t size, const sim::Outcome& outcome) {
    if (!uses_subgroups(module_)) return std::nullopt;
    const std::vector<Region> usual = regions_of(entry_, result_.outcome);
    const std::vector<Region> other = regions_of(entry_, outcome);
    for (size_t index = 0; index < usual.size(); ++index) {
      std::vector<Change> changes = changes_between(usual[index], other[index]);
      if (!changes.empty()) drop_rounding(changes, usual[index], index);
      if (!changes.empty()) drop_reordering(changes, {&usual[index], &other[index]}, size, index);
      if (!changes.empty()) return difference_ ? *difference_ : fault_of(changes[0], size, index);
    }
    return std::nullopt;
  }

  sim::Fault fault_of(const Change& change, uint32_t size, size_t index) {
    sim::Options options = lenient();
    options.record_writers = true;
    sim::Fault fault{Code::depends_on_subgroup_size};
    // The place is that of the last store, which may have been made at only one of the sizes.
    for (const uint32_t lanes : {size, usual_}) {
      const sim::Outcome outcome = run_at(lanes, options);
      const Region region = regions_of(entry_, outcome)[index];
      fault.message = fmt::format("`{}`{} is {} with subgroups of {} lanes, and {} with {}",
                                  scalar_at(region.type, change.offset).value().path, region.place,
                                  value_text(change.scalar, change.before), usual_,
                                  value_text(change.scalar, change.after), size);
      const sim::Writer& writer = region.writers[change.offset / 4];
      fault.instruction = writer.instruction;
      fault.invocation = invocation_with(writer.invocation, lanes);
      if (fault.instruction) break;
    }
    return fault;
  }

  sim::Invocation invocation_with(Extent id, uint32_t lanes) const {
    sim::Invocation invocation{.id = id};
    uint32_t index = 0;
    if (entry_.stage == Stage::Vertex) {
      invocation.model = spv::ExecutionModelVertex;
      index = id[0];
    } else if (entry_.stage == Stage::Fragment) {
      invocation.model = spv::ExecutionModelFragment;
      index = (id[1] / 2 * ((job_.width + 1) / 2) + id[0] / 2) * 4 + id[1] % 2 * 2 + id[0] % 2;
    }
    for (size_t axis = 3; entry_.stage == Stage::Compute && axis-- > 0;) {
      invocation.workgroup[axis] = id[axis] / entry_.workgroup_size[axis];
      index = index * entry_.workgroup_size[axis] + id[axis] % entry_.workgroup_size[axis];
    }
    invocation.subgroup = index / lanes;
    invocation.lane = index % lanes;
    return invocation;
  }

  const spirv::Module& module_;
  const Interface& entry_;
  Job job_;
  const sim::Options& options_;
  sim::Program program_;
  bool has_float_bits_;

  SizedRuns result_;
  /// The size of `result_.outcome`, with which the others are compared.
  uint32_t usual_ = 0;
  std::set<uint32_t> agreeing_;
  std::set<uint32_t> differing_;
  std::set<uint32_t> faulty_;
  ptrdiff_t count_in_first_ = 0;
  std::optional<sim::Fault> difference_;
  std::map<uint32_t, sim::Outcome> reversed_;
  std::vector<sim::Outcome> nudged_;
  uint64_t nudges_ = 0;
};

}  // namespace

SizedRuns run_at_all_sizes(const spirv::Module& module, const Interface& entry, const Job& job,
                           const sim::Options& options) {
  return SizeSweep(module, entry, job, options).run();
}

std::vector<sim::Fault> faults_of(const sim::Outcome& outcome) {
  std::vector<sim::Fault> faults = outcome.panics;
  faults.insert(faults.end(), outcome.findings.begin(), outcome.findings.end());
  if (outcome.fault) faults.push_back(*outcome.fault);
  return faults;
}

}  // namespace gpuc::run
