// A closure becomes a struct of what it captures, and a function that takes those first:
//
//     let add = |x| total += x * gain;        let add = Closure((&mut total, gain));
//
//     fn {closure#0}(total: &mut u32, gain: u32, x: u32) { *total += x * gain }
#include "middle/thir/lowering.h"

namespace gpuc::thir {

Template lower_closure(const ast::Program& program, const TypedProgram& typed,
                       const TypedFunction& source, ast::ExprId closure, Context& cx) {
  Template code;
  const Span span = program[closure].span;
  const bool has_body =
      !source.body.has_error && !cx.diagnostics.is_past_limit() &&
      Lowering(program, typed, source.body, code, cx).lower_closure_body(source, closure);
  if (!has_body) return {declaration({}, ty::kError, span)};
  code.is_abstract = source.is_generic || (source.body.contents & kAbstract) != 0;
  Function& function = code.function;
  function.span = span;
  function.result = cx.types.part(source.body[closure].type, ClosurePart::Result);
  function.is_library = function.is_inline = source.is_library;
  function.maximal_reconvergence = source.maximal_reconvergence;
  function.is_precise = source.is_precise;
  function.is_relaxed = source.is_relaxed;
  return code;
}

bool Lowering::lower_closure_body(const TypedFunction& source, ast::ExprId id) {
  const auto& written = std::get<ast::Closure>(program_[id].kind);
  closure_ = &body_.closures.at(id);
  // The opt-in is lexical, so that of a loop around the closure covers the loops inside it.
  maximal_reconvergence_ = source.maximal_reconvergence;
  for (const ast::ExprId around : body_.constructs) {
    const auto loop = typed_.loops.find(around);
    maximal_reconvergence_ |= loop != typed_.loops.end() && loop->second.maximal_reconvergence &&
                              program_[around].span.contains(program_[id].span);
  }
  declare_locals(closure_->first_local, closure_->end_local);
  for (const Capture& capture : closure_->captures) {
    const ast::Expr& place = program_[capture.place];
    const auto* field = std::get_if<ast::Field>(&place.kind);
    const auto* local = std::get_if<LocalId>(&body_[capture.place].meaning);
    const std::string_view name = local != nullptr   ? program_[body_[*local].name]
                                  : field != nullptr ? program_[field->name]
                                                     : "captured";
    const TypeId type = capture.is_lent ? cx_.types.reference(capture.type, false) : capture.type;
    out_.parameters.push_back(
        add_pattern(type, place.span, Binding{out_.variables.add({name, type, place.span})}));
  }
  for (const ast::Param& parameter : program_[program_[written.head].params]) {
    out_.parameters.push_back(lower_pattern(parameter.pattern));
  }
  out_.body = lower(written.body);
  return !failed_;
}

ExprId Lowering::captured(const Site& at) {
  const auto found = closure_->uses.find(at.id);
  if (found == closure_->uses.end()) return {};
  const Capture& capture = closure_->captures[found->second];
  const ExprId held =
      use(VariableId(closure_->end_local - closure_->first_local + found->second), at.span);
  if (capture.by_reference || capture.is_lent) return add(at, Deref{held});
  // A `&mut` is held as a `&`, so that the closure is `Copy` if in Rust it would be.
  if (capture.type == at.type) return held;
  return add(at, Borrow{add(cx_.types[at.type].element, at.span, Deref{held})});
}

/// The site may be a function's name too, which captures nothing.
ExprId Lowering::lower_closure(const Site& at) {
  const size_t mark = pending_.size();
  if (const auto closure = body_.closures.find(at.id); closure != body_.closures.end()) {
    for (const Capture& capture : closure->second.captures) {
      const ExprId place = lower_unadjusted(capture.place);
      pending_.push_back(
          capture.by_reference ? add(capture.type, out_.exprs[place].span, Borrow{place}) : place);
    }
  }
  const ExprId captures = pending_.size() == mark
                              ? literal(Constants::kUnit, at.span)
                              : add(cx_.types.part(at.type, ClosurePart::Captures), at.span,
                                    Construct{take_pending(mark)});
  return add(at, Construct{out_.expr_lists.add({captures})});
}

ExprId Lowering::lower_value_call(const Site& at, const ast::Call& call) {
  const TypeId method = std::get<meaning::Instance>(body_[at.id].meaning).item;
  return add_use(at.type, at.span, method, Template::Use::Kind::Call, [&] {
    const ExprId callee = lower(call.callee);
    const ExprId arguments = call.arguments.empty() ? literal(Constants::kUnit, at.span)
                                                    : add(cx_.types.arguments(method)[1], at.span,
                                                          Construct{lower_all({}, call.arguments)});
    return out_.expr_lists.add({callee, arguments});
  });
}

}  // namespace gpuc::thir
