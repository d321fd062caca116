#include "driver/run/slots.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "driver/command/command.h"
#include "driver/run/literals.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

/// GLSL's code names the members of a block that has no name of its own, and may declare one
/// binding several times.
bool has_other_name(const Resource& resource, std::string_view name) {
  const auto has_it = [&](const DataType& block) {
    return block.name == name || ((block.name.empty() || block.parts.size() == 1) &&
                                  std::ranges::count(block.parts, name, &DataType::name) != 0);
  };
  return has_it(resource.block) || std::ranges::any_of(resource.aliases, has_it);
}

Slot slot_named(std::string_view name, std::span<const Interface> entries) {
  std::set<Slot> own;
  std::set<Slot> as_member;
  std::set<std::string> known;
  for (const Interface& entry : entries) {
    for (const Resource& resource : entry.resources) {
      const Slot slot{resource.set, resource.binding};
      if (resource.name == name || resource.block_name == name) own.insert(slot);
      if (has_other_name(resource, name)) as_member.insert(slot);
      if (!resource.name.empty())
        known.insert(fmt::format("`{}` at {}", resource.name, name_of(slot)));
    }
  }
  const std::set<Slot>& found = own.empty() ? as_member : own;
  if (found.size() == 1 && !name.empty()) return *found.begin();
  if (found.size() > 1 && !name.empty()) {
    throw UsageError(fmt::format("`{}` is at both {} and {}; give it as SET:BINDING", name,
                                 name_of(*found.begin()), name_of(*found.rbegin())));
  }
  throw UsageError(fmt::format("`{}` is not of the form SET:BINDING, nor a binding's name{}{}",
                               name, known.empty() ? "" : "; there is ", fmt::join(known, ", ")));
}

}  // namespace

std::pair<std::string_view, std::string_view> split_assignment(std::string_view text,
                                                               std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == text.npos) throw UsageError(fmt::format("`{}` is not of the form {}", text, form));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Slot parse_slot(std::string_view text, std::span<const Interface> entries) {
  std::string_view place = text;
  uint32_t element = 0;
  if (const size_t open = place.find('['); open != place.npos && place.ends_with(']')) {
    element = parse_count(place.substr(open + 1, place.size() - open - 2));
    place = place.substr(0, open);
  }
  const std::vector<std::string_view> parts = split(place, ':');
  Slot slot = parts.size() == 2
                  ? Slot{parts[0] == "pointer" ? kAddressedSet : parse_count(parts[0]),
                         parse_count(parts[1])}
                  : slot_named(place, entries);
  slot.element = element;
  return slot;
}

std::pair<Slot, std::string_view> parse_assignment(std::string_view text,
                                                   std::span<const Interface> entries) {
  const auto [place, rest] = split_assignment(text, "SET:BINDING=... or NAME=...");
  return {parse_slot(place, entries), rest};
}

}  // namespace gpuc::run
