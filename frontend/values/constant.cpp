#include "frontend/values/constant.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "frontend/base/hash.h"
#include "frontend/values/half.h"

namespace gpuc {
namespace {

/// The number with the fewest digits that rounds to this `f16`.
double shortest_half(uint16_t bits) {
  const double exact = half_value(bits);
  constexpr int kMostDigits = 5;
  for (int digits = 1; digits <= kMostDigits && exact != std::trunc(exact); ++digits) {
    const double near = std::stod(fmt::format("{:.{}g}", exact, digits));
    if (half_bits(near) == bits) return near;
  }
  return exact;
}

}  // namespace

Constants::Constants() {
  aggregate(ty::kUnit, {});
  scalar(ty::kBool, 0);
  scalar(ty::kBool, 1);
}

ConstId Constants::intern(TypeId type, uint64_t bits, std::span<const ConstId> members) {
  size_t hash = hash_mix(hash_mix(0, type.index), bits);
  for (const ConstId member : members) hash = hash_mix(hash, member.index);
  const auto is_it = [&](ConstId id) {
    const Constant& known = constants_[id];
    return known.type == type && known.bits == bits &&
           std::ranges::equal(members_[known.members], members);
  };
  return index_.intern(hash, 1 + members.size(), is_it, [&] {
    const bool holds_open = std::ranges::any_of(members, [&](ConstId id) { return is_open(id); });
    if (holds_open) need_turn();
    const ConstId id = constants_.add({type, bits, members_.add(members)});
    if (holds_open) mark_open(id);
    return id;
  });
}

void Constants::share(size_t room) {
  constants_.reserve_more(room);
  members_.reserve_more(room);
  index_.share(room);
}

void Constants::mark_open(ConstId id) {
  if (is_open(id)) return;
  need_turn();
  if (id.index >= is_open_.size()) is_open_.resize(id.index + 1);
  is_open_[id.index] = true;
}

ConstId Constants::open_scalar(TypeId type, TypeId formula) {
  const ConstId mark = intern(formula, 0, {});
  mark_open(mark);
  return repeat(type, mark);
}

bool Constants::is_all_zero(ConstId id) const {
  return constants_[id].bits == 0 && !is_open(id) &&
         std::ranges::all_of(members_[constants_[id].members],
                             [&](ConstId member) { return is_all_zero(member); });
}

ConstId Constants::scalar(TypeId type, uint64_t bits) {
  return intern(type, Types::truncate(type, bits), {});
}

ConstId Constants::real(TypeId type, double value) {
  if (type == ty::kF16) return scalar(type, half_bits(value));
  // The sign and payload of a NaN that was computed are the host's choice, so all become one.
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  return scalar(type, type == ty::kF64 ? std::bit_cast<uint64_t>(value)
                                       : std::bit_cast<uint32_t>(static_cast<float>(value)));
}

ConstId Constants::aggregate(TypeId type, std::span<const ConstId> members) {
  const bool uniform = std::ranges::adjacent_find(members, std::not_equal_to()) == members.end();
  return intern(type, 0, uniform && !members.empty() ? members.first(1) : members);
}

ConstId Constants::zero(TypeId type, const Types& types, bool is_unused) {
  const Type shape = types[type];
  if (is_unused && shape.kind == TypeKind::Enum) {
    const std::vector<EnumInfo::Variant>& variants = types.enum_info(type).variants;
    if (!variants.empty() && types.variant_of(type, 0) == variants.size()) {
      return scalar(type, variants.front().value);
    }
  }
  if (Types::is_scalar(type) || shape.kind == TypeKind::Enum) return scalar(type, 0);
  is_unused |= types.has_payloads(type);
  if (shape.element && (shape.count != 0 || types.open_length(type))) {
    return repeat(type, zero(shape.element, types, is_unused));
  }
  std::vector<ConstId> members(types.member_count(type));
  for (uint32_t i = 0; i < members.size(); ++i) {
    members[i] = zero(types.member(type, i), types, is_unused);
  }
  return aggregate(type, members);
}

int64_t Constants::integer(ConstId id) const {
  const Constant& constant = constants_[id];
  return Types::extend(constant.type, constant.bits);
}

double Constants::real(ConstId id) const {
  const Constant& constant = constants_[id];
  if (constant.type == ty::kF16) return half_value(constant.bits);
  if (constant.type == ty::kF64) return std::bit_cast<double>(constant.bits);
  return std::bit_cast<float>(static_cast<uint32_t>(constant.bits));
}

std::string Constants::text(ConstId id, const Types& types) const {
  const auto [type, bits, members] = constants_[id];
  const TypeKind kind = types.kind(type);
  if (is_open(id) && (Types::is_scalar(type) || kind == TypeKind::Enum)) {
    return types.name(formula(id));
  }
  if (const TypeId length = types.open_length(type)) {
    return fmt::format("[{}; {}]", text(member(id, 0), types), types.name(length));
  }
  if (type == ty::kBool) return bits != 0 ? "true" : "false";
  if (Types::is_signed(type)) return std::to_string(integer(id));
  if (Types::is_float(type)) {
    const std::string digits = type == ty::kF16   ? fmt::format("{}", shortest_half(bits))
                               : type == ty::kF64 ? fmt::format("{}", real(id))
                                                  : fmt::format("{}", static_cast<float>(real(id)));
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  if (Types::is_integer(type)) return std::to_string(bits);
  if (kind == TypeKind::Enum) {
    const EnumInfo& info = types.enum_info(type);
    const auto variant = std::ranges::find(info.variants, bits, &EnumInfo::Variant::value);
    if (variant == info.variants.end()) return std::to_string(bits);
    return fmt::format("{}::{}", info.name, variant->name);
  }
  if (types.has_payloads(type) && !is_open(member(id, 0))) {
    const Constant tag = constants_[member(id, 0)];
    return types.variant_text(type, types.variant_of(tag.type, tag.bits),
                              [&](uint32_t index) { return text(member(id, index), types); });
  }
  if (kind == TypeKind::Reference) return members.empty() ? "_" : "&" + text(member(id, 0), types);
  constexpr size_t kLongestText = 60;
  const bool is_array = kind == TypeKind::Array;
  const uint32_t count = types.member_count(type);
  if (is_array && members.size == 1 && count > 1) {
    return fmt::format("[{}; {}]", text(member(id, 0), types), count);
  }
  std::string inside;
  for (uint32_t i = 0; i < count; ++i) {
    if (i != 0) inside += ", ";
    if (inside.size() > kLongestText) {
      inside += "...";
      break;
    }
    inside += text(member(id, i), types);
  }
  if (is_array) return "[" + inside + "]";
  return fmt::format("{}({})", kind == TypeKind::Tuple ? "" : types.name(type), inside);
}

}  // namespace gpuc
