// From THIR on, an enum with fields is a struct whose first member is its tag, and `?` is an
// `if let` that returns.
#include <algorithm>

#include "frontend/patterns/parts.h"
#include "middle/thir/lowering.h"

namespace gpuc::thir {

// `Construct` evaluates in the order of its members. Where the variant's order differs, the values
// wait in variables.
ExprId Lowering::construct_variant(TypeId type, Span span, uint32_t variant,
                                   std::span<const ExprId> fields) {
  const std::vector<Payload::Slot> slots = cx_.types.struct_info(type).payloads[variant].slots;
  const bool in_order = std::ranges::is_sorted(slots, {}, &Payload::Slot::member);
  const size_t mark = pending_.size();
  std::vector<ExprId> members(cx_.types.member_count(type));
  members[0] = literal(tag_of(type, variant, cx_), span);
  for (size_t i = 0; i < slots.size(); ++i) {
    members[slots[i].member] = in_order ? fields[i] : use(declare("field", fields[i]), span);
  }
  for (uint32_t i = 0; i < members.size(); ++i) {
    if (members[i]) continue;
    const TypeId member = cx_.types.member(type, i);
    members[i] =
        add_use(member, span, member, Template::Use::Kind::Unused, [] { return List<ExprId>(); });
  }
  return after_pending(mark, add(type, span, Construct{out_.expr_lists.add(members)}));
}

PatternId Lowering::variant_pattern(TypeId type, Span span, uint32_t variant,
                                    std::span<const PatternId> fields) {
  const size_t mark = pending_patterns_.size();
  pending_patterns_.push_back(constant_pattern(tag_of(type, variant, cx_), span));
  pending_patterns_.resize(mark + cx_.types.member_count(type));
  for (size_t i = 0;
       const Payload::Slot& slot : cx_.types.struct_info(type).payloads[variant].slots) {
    pending_patterns_[mark + slot.member] = fields[i++];
  }
  return take_members(mark, type, span);
}

ExprId Lowering::lower_variant(const Site& at, const meaning::Variant& variant) {
  const auto kind = program_[at.id].kind;
  const size_t mark = pending_.size();
  std::vector<ExprId> fields;
  if (const auto* call = std::get_if<ast::Call>(&kind)) {
    for (const ast::ExprId value : program_[call->arguments]) fields.push_back(lower(value));
  } else if (const auto* named = std::get_if<ast::StructLit>(&kind)) {
    const auto positions = body_.positions[variant.positions];
    const bool in_order = std::ranges::is_sorted(positions);
    fields.resize(positions.size());
    for (size_t i = 0; const ast::FieldInit& field : program_[named->fields]) {
      const ExprId value = lower(field.value);
      fields[positions[i++]] =
          in_order ? value : use(declare(program_[field.name], value), field.name.span);
    }
  }
  return after_pending(mark, construct_variant(at.type, at.span, variant.index, fields));
}

// `value?` is `{ let tried = value; if let Err(error) = tried { return Err(from(error)) } tried.0
// }`.
ExprId Lowering::lower_try(const Site& at, const ast::Try& written) {
  const auto exit = std::get<meaning::Try>(body_[at.id].meaning);
  const Span span = at.span.last();
  const size_t mark = pending_.size();
  const VariableId tried = declare("tried", lower(written.operand));
  const TypeId type = out_.variables[tried].type;
  std::vector<PatternId> bound;
  std::vector<ExprId> returned;
  if (exit.conversion) {
    const TypeId source = cx_.types.arguments(type)[1];
    const VariableId error = out_.variables.add({"error", source, span});
    bound.push_back(add_pattern(source, span, Binding{error}));
    returned.push_back(add_use(cx_.types.arguments(exit.result)[1], span, exit.conversion,
                               Template::Use::Kind::Call,
                               [&] { return out_.expr_lists.add({use(error, span)}); }));
  }
  const Matches fails{variant_pattern(type, span, exit.failure, bound), use(tried, span)};
  const Return leave{construct_variant(exit.result, span, exit.failure, returned)};
  const Branch branch{add(ty::kBool, span, fails), add(ty::kNever, span, leave)};
  pending_.push_back(add(ty::kUnit, span, If{out_.branches.add({branch}), {}}));
  const uint32_t member = cx_.types.struct_info(type).payloads[1 - exit.failure].slots[0].member;
  const ExprId value = add(at, Member{use(tried, at.span), member});
  return add(at, Block{take_pending(mark), value});
}

}  // namespace gpuc::thir
