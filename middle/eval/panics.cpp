// A panic in a constant is an error: the user's own, or a check of the library's that fails.
#include <fmt/format.h>

#include "middle/eval/machine.h"

namespace gpuc::thir {

std::string Machine::text_of(Place value) {
  const Types& types = cx_.types;
  while (types.kind(value.type) == TypeKind::Reference) {
    if (!follow(cells_at(value.address), value.type, value)) return {};
  }
  if (const auto message = types.message_of(value.type)) return std::string(*message);
  if (types.kind(value.type) == TypeKind::Slice || types.holds_reference(value.type)) return "..";
  return cx_.constants.text(layout_.intern(value.type, cells_at(value.address)), types);
}

bool Machine::eval_panic(const Expr& expr, const Panic& panic) {
  std::vector<std::string> values;
  for (const ExprId argument : code().expr_lists[panic.arguments]) {
    Place place;
    if (!find(argument, Access::Read, place)) return false;
    values.push_back(text_of(place));
  }
  std::string message = "this constant panics: ";
  read_format(
      cx_.types.text_of(panic.format), [&](char each) { message += each == '\n' ? ' ' : each; },
      [&](uint32_t argument, std::string_view) { message += values[argument]; });
  return fail(Code::would_panic, expr.span, std::move(message));
}

bool Machine::call_check(Span span, Intrinsic which) {
  if (pop() != 0) return true;
  const Frame* named = frame_;
  while (named->caller->caller != nullptr && named->caller->function->is_library) {
    named = named->caller;
  }
  // The library relies on its own methods wrapping: `wrapping_abs` calls `abs`.
  const bool overflows = which == Intrinsic::check_overflow;
  if (overflows && named != frame_) return true;
  std::string arguments;
  for (Address next = named->arguments; const PatternId parameter : named->function->parameters) {
    const TypeId type = named->function->patterns[parameter].type;
    arguments += (arguments.empty() ? "" : ", ") + text_of({next, type});
    next += layout_.size_of(type);
  }
  return fail(overflows ? Code::constant_overflow : Code::would_panic, span,
              fmt::format("`{}({})` {}", named->function->name, arguments,
                          overflows ? "overflows" : "panics for these arguments"));
}

}  // namespace gpuc::thir
