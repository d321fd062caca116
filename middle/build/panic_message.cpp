#include "middle/build/panic_message.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuc::mir {
namespace {

constexpr size_t kLongestMessage = 2000;
constexpr size_t kNumbersOfValue = 64;
/// A SPIR-V function may have 255 parameters.
constexpr size_t kNumbersOfMessage = 200;
constexpr size_t kLongestSpec = 6;

}  // namespace

void PanicMessage::add_text(std::string_view plain) {
  for (const char each : plain) {
    const bool continues_character = (each & 0xC0) == 0x80;
    if (text.size() >= kLongestMessage &&
        !(continues_character && (text.back() & 0x80) != 0 && text.size() < kLongestMessage + 3)) {
      return;
    }
    if (each == '{' || each == '}' || each == '\\') text += '\\';
    text += static_cast<unsigned char>(each) < ' ' ? ' ' : each;
  }
}

void PanicMessage::add_value(Operand source, std::string_view spec) {
  if (spec.ends_with('?')) spec.remove_suffix(1);
  const bool is_plain = spec.size() <= kLongestSpec && spec.find_first_of("{\\") == spec.npos;
  spec_ = is_plain ? spec : "";
  most_values_ = std::min(values.size() + kNumbersOfValue, kNumbersOfMessage);
  add_part(source);
}

bool PanicMessage::is_full() const {
  return values.size() >= most_values_ || text.size() >= kLongestMessage;
}

void PanicMessage::add_part(Operand source) {
  const Types& types = cx_.types;
  const TypeId type = function_.type_of(source, cx_.constants);
  const TypeKind kind = types.kind(type);
  const bool is_hidden = kind == TypeKind::Slice || kind == TypeKind::RuntimeArray ||
                         types.is_opaque(type) || (kind == TypeKind::Reference && variants_ != 0);
  if (const auto message = types.message_of(type)) {
    add_text(*message);
  } else if (is_hidden || is_full()) {
    add_text("..");
  } else if (kind == TypeKind::Reference) {
    add_part(out_.deref(out_.read(source, span_), types[type].element));
  } else if (Types::is_scalar(type)) {
    const TypeId shown = Types::widened(type);
    add_number(out_.cast(out_.read(source, span_), shown, span_), shown);
  } else if (types.is_enum(type)) {
    add_variants(source, type);
  } else {
    add_members(source, type);
  }
}

void PanicMessage::add_number(Operand value, TypeId type) {
  const std::string_view letters = Types::bits(type) == 64 ? "BFIU" : "bfiu";
  const size_t which = type == ty::kBool        ? 0
                       : Types::is_float(type)  ? 1
                       : Types::is_signed(type) ? 2
                                                : 3;
  text += fmt::format("{{{}:{}{}}}", values.size(), letters[which], spec_);
  values.push_back(value);
}

void PanicMessage::add_variants(Operand source, TypeId type) {
  const Types& types = cx_.types;
  const bool has_payloads = types.has_payloads(type);
  const TypeId tag = has_payloads ? types.member(type, 0) : type;
  const size_t number = values.size();
  values.push_back(out_.read(has_payloads ? out_.member(source, 0, span_) : source, span_));
  ++variants_;
  for (size_t i = 0; i < types.enum_info(tag).variants.size() && text.size() < kLongestMessage;
       ++i) {
    const EnumInfo::Variant variant = types.enum_info(tag).variants[i];
    const Payload payload = has_payloads ? types.struct_info(type).payloads[i] : Payload();
    text += fmt::format("{{{}={}:", number, variant.value);
    add_text(variant.name);
    for (std::string_view before = payload.is_named ? " { " : "(";
         const Payload::Slot& slot : payload.slots) {
      add_text(std::exchange(before, ", "));
      if (payload.is_named) add_text(fmt::format("{}: ", slot.name));
      add_part(out_.member(source, slot.member, span_));
    }
    if (!payload.slots.empty()) add_text(payload.is_named ? " }" : ")");
    text += '}';
  }
  --variants_;
}

void PanicMessage::add_members(Operand source, TypeId type) {
  const Types& types = cx_.types;
  const TypeKind kind = types.kind(type);
  if (types.open_length(type)) return add_text("[..]");
  const uint32_t count = types.member_count(type);
  const bool is_named = kind == TypeKind::Struct && count != 0 && types.member_name(type, 0) != "0";
  if (kind != TypeKind::Tuple && kind != TypeKind::Array) add_text(types.name(type));
  if (kind == TypeKind::Struct && count == 0) return;
  add_text(is_named ? " { " : kind == TypeKind::Array ? "[" : "(");
  for (uint32_t i = 0; i < count; ++i) {
    add_text(i == 0 ? "" : ", ");
    if (is_full()) {
      add_text("..");
      break;
    }
    if (is_named) add_text(types.member_name(type, i) + ": ");
    add_part(out_.member(source, i, span_));
  }
  add_text(is_named ? " }" : kind == TypeKind::Array ? "]" : ")");
}

}  // namespace gpuc::mir
