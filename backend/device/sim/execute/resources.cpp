#include "backend/device/sim/execute/resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "backend/spirv/interface/interface.h"
#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

// A claim is a thread's number times two, plus one if it wrote.
constexpr uint8_t kUnclaimed = 0;
constexpr uint8_t kReadByMany = 1;

/// What eight claims become when a thread touches the grains whose bytes are set in `wanted`.
uint64_t claimed(uint64_t held, uint64_t wanted, uint32_t thread, bool writes) {
  constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
  const uint64_t read = uint64_t{thread} * 2;
  const uint64_t written = read + 1;
  const uint64_t before = held & wanted;
  if (before == kUnclaimed || before == (read * kEachByte & wanted))
    return held | ((writes ? written : read) * kEachByte & wanted);
  for (int shift = 0; shift < 64; shift += 8) {
    const uint64_t one = before >> shift & 0xFF;
    if ((wanted >> shift & 1) == 0 || one == written) continue;
    const bool is_free = one == kUnclaimed || one == read;
    if (!is_free && (writes || (one % 2 == 1 && one != kReadByMany))) throw Collision{};
    held ^= (one ^ (writes ? written : is_free ? read : kReadByMany)) << shift;
  }
  return held;
}

auto elements_of(auto& by_slot, const Binding& binding) {
  return std::ranges::subrange(
      by_slot.lower_bound({binding.set, binding.binding, 0}),
      by_slot.lower_bound({binding.set, binding.binding, kDescriptorsInBinding}));
}

bool is_whole(const run::Image& image) {
  constexpr uint32_t kMaxLevels = 32;
  if (image.levels.empty() || image.levels.size() > kMaxLevels) return false;
  for (uint32_t level = 0; level < image.levels.size(); ++level) {
    if (image.levels[level].empty() || image.levels[level].size() != image.texel_count(level)) {
      return false;
    }
  }
  return true;
}

void keep_writers(std::map<run::Slot, Resource>& resources,
                  std::map<run::Slot, std::vector<Writer>>& writers) {
  for (auto& [slot, resource] : resources) {
    if (!resource.is_writable) continue;
    writers[slot].resize((resource.bytes.size() + 3) / 4);
    resource.writers = writers[slot];
  }
}

}  // namespace

void Resource::contend(size_t offset, size_t size, uint32_t thread, bool writes) {
  if (is_tallied) throw Collision{};
  const size_t end = grain_of(offset + size - 1) + 1;
  for (size_t grain = grain_of(offset); grain < end; grain = grain / 8 * 8 + 8) {
    const size_t count = std::min(8 - grain % 8, end - grain);
    const uint64_t wanted = ~uint64_t{0} >> 8 * (8 - count) << 8 * (grain % 8);
    std::atomic<uint64_t>& word = claims[grain / 8];
    uint64_t held = word.load(std::memory_order_relaxed);
    uint64_t next = 0;
    do {
      next = claimed(held, wanted, thread, writes);
    } while (next != held && !word.compare_exchange_weak(held, next, std::memory_order_relaxed));
  }
}

Resources::Resources(const Code& code, const run::Job& job, bool record_writers, Outcome& outcome)
    : code_(code), push_words_(job.push_constants) {
  outcome.outputs.buffers = job.buffers;
  for (const Binding& binding : code.bindings) {
    const uint32_t first = by_binding_.size() * kDescriptorsInBinding;
    by_binding_.emplace_back();
    switch (binding.kind) {
      case Binding::Kind::Buffer: bind_buffers(binding, outcome); break;
      case Binding::Kind::Image: bind_images(binding, job, outcome); break;
      case Binding::Kind::Sampler: continue;
      case Binding::Kind::PushConstants:
        push_words_.resize(std::max<size_t>(push_words_.size(), binding.words));
        push_constants_.name = "the push constants";
        push_constants_.bytes = std::as_writable_bytes(std::span(push_words_));
        by_binding_.back() = {&push_constants_};
        break;
    }
    if (binding.is_required && find(first) == nullptr) {
      throw Failure(fmt::format("the shader uses the {} {}, and none is given",
                                binding.kind == Binding::Kind::Image ? "image" : "buffer",
                                name(first)));
    }
  }
  give_addresses(job, outcome);
  for (auto& [slot, resource] : buffers_) resource.bytes = resource.bytes.first(job.bytes_in(slot));
  if (!record_writers) return;
  for (const auto& [slot, words] : job.buffers) outcome.writers.buffers[slot].resize(words.size());
  keep_writers(buffers_, outcome.writers.buffers);
  keep_writers(images_, outcome.writers.images);
}

void Resources::bind(run::Slot slot, Resource& resource) {
  std::vector<Resource*>& elements = by_binding_.back();
  elements.resize(slot.element + 1);
  elements[slot.element] = &resource;
  resource.is_stored_to |=
      code_.sites.may_store_to(code_.bindings[by_binding_.size() - 1].variable);
}

Resource& Resources::buffer_at(run::Slot slot, Outcome& outcome) {
  Resource& resource = buffers_[slot];
  resource.bytes = std::as_writable_bytes(std::span(outcome.outputs.buffers.at(slot)));
  resource.grain_shift = std::countr_zero(code_.buffer_grain);
  return resource;
}

void Resources::give_addresses(const run::Job& job, Outcome& outcome) {
  for (const run::DeviceAddress& address : job.addresses) {
    if (!job.can_place(address)) continue;
    Resource& target = buffer_at(address.target, outcome);
    if (target.name.empty()) target.name = "the buffer " + run::name_of(address.target);
    target.is_writable = true;
    target.is_stored_to |= code_.sites.stores_by_address;
    const uint64_t base = run::nominal_address(job.addresses, address.target);
    by_address_.resize(job.addresses.size());
    by_address_[base / run::kAddressSpacing - 1] = &target;
    address.add_to(address.holder ? outcome.outputs.buffers.at(*address.holder) : push_words_,
                   base);
  }
}

std::pair<Resource*, int64_t> Resources::at_address(uint64_t address) const {
  using run::kAddressSpacing;
  const uint64_t nearest = (address + kAddressSpacing / 2) / kAddressSpacing;
  if (nearest == 0 || nearest > by_address_.size()) return {};
  return {by_address_[nearest - 1], static_cast<int64_t>(address - nearest * kAddressSpacing)};
}

void Resources::bind_buffers(const Binding& binding, Outcome& outcome) {
  for (const auto& [slot, words] : elements_of(outcome.outputs.buffers, binding)) {
    Resource& resource = buffer_at(slot, outcome);
    if (resource.name.empty()) {
      resource.name = "the buffer " + name((by_binding_.size() - 1) * kDescriptorsInBinding);
    }
    resource.is_writable |= binding.is_writable;
    bind(slot, resource);
  }
}

void Resources::bind_images(const Binding& binding, const run::Job& job, Outcome& outcome) {
  for (const auto& [slot, image] : elements_of(job.images, binding)) {
    if (!is_whole(image)) {
      throw Failure(
          fmt::format("the texels of the image at set {}, binding {} do not match its size",
                      slot.set, slot.binding));
    }
    Resource& resource = images_[slot];
    if (binding.is_writable) {
      run::Image& copy = outcome.outputs.images.try_emplace(slot, image).first->second;
      std::vector<run::Texel>& texels = copy.levels[0];
      resource.image = &copy;
      resource.name = "the image " + name((by_binding_.size() - 1) * kDescriptorsInBinding);
      resource.bytes = std::as_writable_bytes(std::span(texels));
      resource.is_writable = true;
    } else if (resource.image == nullptr) {
      resource.image = &image;
    }
    bind(slot, resource);
  }
}

std::string Resources::name(uint32_t descriptor) const {
  const Binding& binding = code_.bindings[descriptor / kDescriptorsInBinding];
  if (binding.kind == Binding::Kind::PushConstants) return "of push constants";
  const spirv::Module& module = *code_.module;
  std::string_view name = module.name(binding.variable);
  // GLSL's blocks often have a name for their type alone.
  if (name.empty()) name = module.name(module.type_of(binding.variable).operand(1));
  const std::string place = fmt::format("set {}, binding {}", binding.set, binding.binding);
  return name.empty() ? "at " + place : fmt::format("`{}` ({})", name, place);
}

std::vector<Resource*> Resources::stored_to() {
  std::vector<Resource*> list;
  for (auto* resources : {&buffers_, &images_}) {
    for (auto& [slot, resource] : *resources) {
      if (resource.is_writable && resource.is_stored_to) list.push_back(&resource);
    }
  }
  return list;
}

void Resources::begin_claims() {
  for (Resource* each : stored_to())
    each->claims = std::vector<std::atomic<uint64_t>>(each->grain_of(each->bytes.size()) / 8 + 1);
}

}  // namespace gpuc::sim
