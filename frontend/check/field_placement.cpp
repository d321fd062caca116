#include "frontend/check/field_placement.h"

#include <bit>

#include "frontend/base/path_name.h"

namespace gpuc::sema {
namespace {

constexpr uint64_t kFarthestPlacement = 1 << 29;

/// The count of bytes that the attribute gives, or nothing after an error.
std::optional<uint32_t> read_byte_count(Items& items, DefId record, const ast::Attr& attr) {
  // The reader of attributes reports one that has no value.
  if (std::holds_alternative<std::monostate>(attr.value)) return std::nullopt;
  uint64_t bytes = UINT64_MAX;
  if (const auto* literal = std::get_if<ast::IntLit>(&attr.value); literal && !attr.negative) {
    bytes = literal->value;
  } else if (const auto* word = std::get_if<ast::Word>(&attr.value)) {
    const ast::ExprId name = items.constant_in_attribute({word->text, attr.value_span});
    const ConstId named = items.constants.read_constant(name, {}, items.environment(record));
    if (!named) return std::nullopt;
    if (Types::is_integer(items.cx.constants[named].type)) bytes = items.cx.constants[named].bits;
  }
  if (bytes <= kFarthestPlacement) return bytes;
  items.cx.diagnostics
      .report(Code::invalid_attribute, attr.span, "expected a count of bytes, up to 2^29")
      .help("write a number, or the name of a constant");
  return std::nullopt;
}

}  // namespace

void read_field_placement(Items& items, DefId record, List<ast::Attr> attrs, Field& field) {
  for (const ast::Attr attr : items.tree[attrs]) {
    if (!attr.name || last_segment(items.tree[attr.name]) != "spirv") continue;
    for (const ast::Attr word : items.tree[attr.arguments]) {
      const std::string_view name = word.name ? items.tree[word.name] : "";
      if (name == "offset") field.offset = read_byte_count(items, record, word);
      if (name != "align") continue;
      const uint32_t align = read_byte_count(items, record, word).value_or(1);
      if (std::has_single_bit(align)) {
        field.align = align;
      } else {
        items.cx.diagnostics.report(Code::invalid_attribute, word.span,
                                    "an alignment is a power of two");
      }
    }
  }
}

}  // namespace gpuc::sema
