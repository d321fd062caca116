#include "frontend/patterns/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "frontend/patterns/parts.h"
#include "frontend/values/fold.h"

namespace gpuc {
namespace {

constexpr size_t kMostTests = 1'000'000;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

bool is_impossible(TypeId type, const Payload& payload, const Types& types) {
  return std::ranges::any_of(payload.slots, [&](const Payload::Slot& slot) {
    return has_no_values(types.member(type, slot.member), types);
  });
}

}  // namespace

bool has_no_values(TypeId type, const Types& types) {
  if (types.kind(type) == TypeKind::Enum) return types.enum_info(type).variants.empty();
  if (types.has_payloads(type)) {
    return std::ranges::all_of(types.struct_info(type).payloads, [&](const Payload& each) {
      return is_impossible(type, each, types);
    });
  }
  for (uint32_t i = 0; !types[type].element && i < types.member_count(type); ++i) {
    if (has_no_values(types.member(type, i), types)) return true;
  }
  return type == ty::kNever;
}

Space::Space(TypeId type, const Body& body, const ast::Program& program, Context& cx)
    : body_(body), program_(program), cx_(cx) {
  add_column(type);
}

ColumnId Space::add_column(TypeId type) {
  while (cx_.types.kind(type) == TypeKind::Reference) type = cx_.types[type].element;
  // No pattern reaches a float's highest number, which so stands for NaN.
  uint64_t last = UINT64_MAX;
  if (type == ty::kBool) last = 1;
  if (Types::is_integer(type)) last = scalar::max_of(type) - scalar::min_of(type);
  if (cx_.types.kind(type) == TypeKind::Enum) last = cx_.types.enum_info(type).variants.size() - 1;
  last_values_.add(last);
  members_.add({});
  return types_.add(type);
}

ColumnId Space::member_column(ColumnId parent, uint32_t index, TypeId type) {
  if (!members_[parent].contains(index)) {
    const ColumnId column = add_column(type ? type : cx_.types.member(types_[parent], index));
    members_[parent].emplace(index, column);
  }
  return members_[parent][index];
}

/// A scalar's number among the values of its type.
uint64_t Space::rank(ConstId value) const {
  const Constant constant = cx_.constants[value];
  if (Types::is_integer(constant.type)) {
    return scalar::value_of(constant.type, constant.bits) - scalar::min_of(constant.type);
  }
  if (Types::is_float(constant.type)) {
    const double real = cx_.constants.real(value);
    const auto magnitude = std::bit_cast<uint64_t>(std::abs(real));
    return real < 0 ? kSignBit - magnitude : kSignBit + magnitude;
  }
  if (constant.type == ty::kBool) return constant.bits;
  return cx_.types.variant_of(constant.type, constant.bits);
}

std::vector<Box> Space::impossible_boxes() const {
  std::vector<Box> boxes;
  for (const ColumnId column : types_.ids()) {
    const TypeId type = types_[column];
    // An enum that has no value at all makes the variant around it impossible instead.
    if (!cx_.types.has_payloads(type) || !members_[column].contains(0) ||
        has_no_values(type, cx_.types)) {
      continue;
    }
    for (uint64_t i = 0; const Payload& payload : cx_.types.struct_info(type).payloads) {
      if (is_impossible(type, payload, cx_.types)) {
        boxes.push_back({{{members_[column].at(0), {{i, i}}}}});
      }
      ++i;
    }
  }
  return boxes;
}

std::vector<Box> Space::boxes_of(ast::PatId id, ColumnId column) {
  const ast::Pat& pattern = program_[id];
  const auto* variant = std::get_if<meaning::Variant>(&body_[id].meaning);
  std::vector<Box> boxes(1);
  if (const auto* value = std::get_if<ConstId>(&body_[id].meaning)) {
    test_constant(*value, pattern.span, column, boxes.front());
  } else if (const auto* binding = std::get_if<ast::BindingPat>(&pattern.kind);
             binding != nullptr && variant == nullptr) {
    if (binding->pattern) return boxes_of(binding->pattern, column);
  } else if (const auto* range = std::get_if<ast::RangePat>(&pattern.kind)) {
    boxes.front() = range_box(*range, pattern.span, column);
  } else if (const auto* reference = std::get_if<ast::RefPat>(&pattern.kind)) {
    return boxes_of(reference->pointee, column);
  } else if (const auto* options = std::get_if<ast::OrPat>(&pattern.kind)) {
    return alternatives(*options, column);
  } else if (const auto* elements = std::get_if<ast::ArrayPat>(&pattern.kind);
             elements != nullptr && cx_.types.kind(types_[column]) == TypeKind::Slice) {
    return slice_boxes(*elements, column);
  } else {
    if (variant != nullptr) {
      boxes.front().tests.push_back({member_column(column, 0), {{variant->index, variant->index}}});
    }
    for_each_subpattern(
        program_, body_, id, types_[column], cx_.types, [&](uint32_t position, ast::PatId member) {
          intersect(boxes, boxes_of(member, member_column(column, position, body_[member].type)));
        });
  }
  return boxes;
}

std::vector<Box> Space::slice_boxes(const ast::ArrayPat& pattern, ColumnId column) {
  const auto is_rest = [&](ast::PatId element) { return is_rest_pattern(program_, element); };
  const bool has_rest = std::ranges::any_of(program_[pattern.elements], is_rest);
  const uint64_t least = pattern.elements.size - (has_rest ? 1 : 0);
  const ColumnId length = member_column(column, kLength, ty::kUsize);
  const auto with_length = [&](Interval lengths, uint32_t end) {
    std::vector<Box> boxes{{{{length, {lengths}}}}};
    for_each_positioned(program_, pattern.elements, end, is_rest,
                        [&](uint32_t position, ast::PatId element) {
                          intersect(boxes, boxes_of(element, member_column(column, position)));
                        });
    return boxes;
  };
  if (!has_rest) return with_length({least, least}, least);
  if (is_rest(program_[pattern.elements].back())) {
    return with_length({least, last_values_[length]}, kLength);
  }
  // In a short slice, an element that one pattern counts from the end another counts from the
  // start.
  const uint64_t apart = 2 * longest_list();
  std::vector<Box> boxes = with_length({apart, last_values_[length]}, kLength);
  for (uint64_t each = least; each < apart && !has_error_ && !is_too_large_; ++each) {
    std::ranges::move(with_length({each, each}, each), std::back_inserter(boxes));
  }
  return boxes;
}

/// The most elements that a pattern of the body names in a slice or an array.
uint64_t Space::longest_list() {
  if (longest_list_ != 0) return longest_list_;
  const auto [first, end] = body_.pats.ids();
  for (ast::PatId id(first); id.index < end; ++id.index) {
    if (const auto* list = std::get_if<ast::ArrayPat>(&program_[id].kind)) {
      longest_list_ = std::max<uint64_t>(longest_list_, list->elements.size);
    }
  }
  return longest_list_;
}

/// Those that bound the same one column become one box, so that `(0 | 1, 0 | 1)` is not four.
std::vector<Box> Space::alternatives(const ast::OrPat& pattern, ColumnId column) {
  std::vector<Box> boxes;
  for (const ast::PatId option : program_[pattern.alternatives]) {
    for (Box& box : boxes_of(option, column)) {
      const bool joins = !boxes.empty() && boxes.back().tests.size() == 1 &&
                         box.tests.size() == 1 &&
                         boxes.back().tests[0].column == box.tests[0].column;
      if (joins) {
        std::ranges::copy(box.tests[0].intervals,
                          std::back_inserter(boxes.back().tests[0].intervals));
      } else {
        boxes.push_back(std::move(box));
      }
    }
  }
  return boxes;
}

/// The two sets bound different columns.
void Space::intersect(std::vector<Box>& boxes, const std::vector<Box>& others) {
  const auto count = [&](const Box& box) {
    for (const Test& test : box.tests) tests_made_ += test.intervals.size();
    is_too_large_ = ++tests_made_ > kMostTests;
    return !is_too_large_;
  };
  const auto narrow = [&](Box& box, const Box& other) {
    if (count(other)) box.tests.insert(box.tests.end(), other.tests.begin(), other.tests.end());
  };
  const size_t size = boxes.size();
  for (size_t i = 0; i < size && !is_too_large_; ++i) {
    for (size_t k = 1; k < others.size() && count(boxes[i]); ++k) {
      boxes.push_back(boxes[i]);
      narrow(boxes.back(), others[k]);
    }
    narrow(boxes[i], others.front());
  }
}

void Space::test_constant(ConstId value, Span span, ColumnId column, Box& box) {
  const TypeId type = types_[column];
  is_too_large_ = ++tests_made_ > kMostTests;
  if (Types::is_float(type) && std::isnan(cx_.constants.real(value))) {
    report_empty(span, "NaN equals nothing, so this pattern never matches");
  } else if (Types::is_scalar(type) || cx_.types.kind(type) == TypeKind::Enum) {
    box.tests.push_back({column, {{rank(value), rank(value)}}});
  }
  if (cx_.types.has_payloads(type)) {
    const ConstId tag = cx_.constants.member(value, 0);
    test_constant(tag, span, member_column(column, 0), box);
    for (const Payload::Slot& slot : cx_.types.struct_info(type).payloads[rank(tag)].slots) {
      test_constant(cx_.constants.member(value, slot.member), span,
                    member_column(column, slot.member), box);
    }
    return;
  }
  for (uint32_t i = 0; i < cx_.types.member_count(type) && !is_too_large_; ++i) {
    test_constant(cx_.constants.member(value, i), span, member_column(column, i), box);
  }
}

Box Space::range_box(const ast::RangePat& range, Span span, ColumnId column) {
  const auto [low, high, inclusive] = range_of(range, types_[column], body_, cx_);
  const BinaryOp order = inclusive ? BinaryOp::Le : BinaryOp::Lt;
  if (Folder{cx_.types, cx_.constants}.binary(order, low, high, ty::kBool) != Constants::kTrue) {
    report_empty(span,
                 fmt::format("the range `{}{}{}` is empty", cx_.constants.text(low, cx_.types),
                             inclusive ? "..=" : "..", cx_.constants.text(high, cx_.types)));
    return {};
  }
  return {{{column, {{rank(low), rank(high) - (inclusive ? 0 : 1)}}}}};
}

void Space::report_empty(Span span, std::string message) {
  has_error_ = true;
  cx_.diagnostics.report(Code::empty_pattern, span, std::move(message));
}

std::string Space::describe(std::span<const Coverage::Bound> bounds) const {
  Bounds by_column;
  for (const auto& [column, interval] : bounds) {
    const bool is_all = interval.low == 0 && interval.high == last_values_[column];
    if (!is_all && !Types::is_float(types_[column])) by_column.emplace(column, interval);
  }
  return describe(kWhole, by_column);
}

bool Space::is_bounded(ColumnId column, const Bounds& bounds) const {
  return bounds.contains(column) || std::ranges::any_of(members_[column], [&](const auto& member) {
           return is_bounded(member.second, bounds);
         });
}

std::string Space::describe(ColumnId column, const Bounds& bounds) const {
  const TypeId type = types_[column];
  if (!is_bounded(column, bounds)) return "_";
  if (bounds.contains(column)) return describe_scalar(type, bounds.at(column));
  if (cx_.types.kind(type) == TypeKind::Slice) return describe_slice(column, bounds);
  if (cx_.types.has_payloads(type)) {
    const auto& members = members_[column];
    const auto tag = bounds.find(members.at(0));
    return cx_.types.variant_text(
        type, tag == bounds.end() ? 0 : tag->second.low, [&](uint32_t index) {
          return members.contains(index) ? describe(members.at(index), bounds) : "_";
        });
  }

  const TypeKind kind = cx_.types.kind(type);
  const bool is_tuple_struct =
      kind == TypeKind::Struct && cx_.types.struct_info(type).fields.front().name == "0";
  const bool is_named = kind != TypeKind::Tuple && kind != TypeKind::Array && !is_tuple_struct;
  std::string inside;
  const auto add = [&](std::string_view text) {
    inside.append(inside.empty() ? "" : ", ").append(text);
  };
  // Only one `..` may stand in a pattern, but this one is only for reading.
  const auto skip = [&](uint32_t count) {
    constexpr uint32_t kMostBlanks = 8;
    if (count > kMostBlanks) add("..");
    for (uint32_t i = 0; count <= kMostBlanks && i < count; ++i) add("_");
  };
  uint32_t next = 0;
  uint32_t shown = 0;
  for (const auto& [index, member] : members_[column]) {
    if (!is_bounded(member, bounds)) continue;
    if (!is_named) skip(index - next);
    add((is_named ? cx_.types.member_name(type, index) + ": " : "") + describe(member, bounds));
    next = index + 1;
    ++shown;
  }
  const uint32_t count = cx_.types.member_count(type);
  if (is_named) {
    if (shown < count) add("..");
    return fmt::format("{} {{ {} }}", cx_.types.name(type), inside);
  }
  skip(count - next);
  if (kind == TypeKind::Array) return "[" + inside + "]";
  if (is_tuple_struct) return fmt::format("{}({})", cx_.types.name(type), inside);
  return "(" + inside + (count == 1 ? ",)" : ")");
}

std::string Space::describe_slice(ColumnId column, const Bounds& bounds) const {
  const auto& members = members_[column];
  const auto found = bounds.find(members.at(kLength));
  const Interval length = found == bounds.end() ? Interval{0, 1} : found->second;
  std::string inside;
  for (uint32_t i = 0; i < length.low; ++i) {
    auto member = members.find(i);
    if (member == members.end() || !is_bounded(member->second, bounds)) {
      member = members.find(kLength - (length.low - i));
    }
    inside +=
        (i == 0 ? "" : ", ") + (member == members.end() ? "_" : describe(member->second, bounds));
  }
  if (length.high != length.low) inside += inside.empty() ? ".." : ", ..";
  return "[" + inside + "]";
}

std::string Space::describe_scalar(TypeId type, Interval interval) const {
  if (type == ty::kBool) return interval.low != 0 ? "true" : "false";
  if (cx_.types.kind(type) == TypeKind::Enum) {
    const EnumInfo& info = cx_.types.enum_info(type);
    return fmt::format("{}::{}", info.name, info.variants[interval.low].name);
  }
  const auto number = [&](uint64_t rank) {
    const scalar::Wide value = scalar::min_of(type) + rank;
    if (value == scalar::max_of(type)) return cx_.types.name(type) + "::MAX";
    if (value < 0 && value == scalar::min_of(type)) return cx_.types.name(type) + "::MIN";
    return cx_.constants.text(cx_.constants.scalar(type, value), cx_.types);
  };
  if (interval.low == interval.high) return number(interval.low);
  return number(interval.low) + "..=" + number(interval.high);
}

}  // namespace gpuc
