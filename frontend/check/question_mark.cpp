// `value?` gives what is in a `Some` or an `Ok`. Otherwise it returns `None`, or the error, which
// `From` converts to the function's own.
#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId ControlFlow::infer_node(ast::ExprId id, const ast::Try& node, TypeId) {
  const TypeId type = structure(infer(node.operand), node.operand);
  if (type == ty::kError) return type;
  const Span mark = tree_.span(id).last();
  const DefId owner = types_.has_payloads(type) ? items_.definition(type) : DefId();
  const bool is_option = owner && items_.is_trait(owner, Lang::None);
  if (!is_option && !(owner && items_.is_trait(owner, Lang::Err))) {
    error(Code::type_mismatch, tree_.span(node.operand),
          fmt::format("`?` needs an `Option` or a `Result`, but this is {}",
                      inference_.describe(type)))
        .help(type == ty::kBool ? "to choose between values, write `if c { a } else { b }`"
                                : "leave out the `?`");
    return ty::kError;
  }
  const TypeId value = types_.arguments(type)[0];
  if (!walk_.result) {
    error(Code::invalid_jump, mark, "`?` is not inside a function");
    return value;
  }
  std::vector<TypeId> arguments{inference_.fresh()};
  if (!is_option) arguments.push_back(inference_.fresh());
  const Lang failure = is_option ? Lang::None : Lang::Err;
  meaning::Try exit{names_[items_.member(failure)].index, types_.with_arguments(type, arguments)};
  if (!inference_.unify(walk_.result, exit.result)) {
    Diagnostic& wrong =
        error(Code::type_mismatch, mark,
              fmt::format("this `?` may return {}, but the result is {}",
                          is_option ? "`None`" : "an `Err`", inference_.describe(walk_.result)))
            .label(walk_.result_reason.span, walk_.result_reason.text);
    wrong.help(!types_.has_payloads(inference_.shallow(walk_.result))
                   ? "use `let ... else`, `match` or `unwrap_or`"
               : is_option ? "make a `Result` of it with `.ok_or(error)`"
                           : "make an `Option` of it with `.ok()`");
    return value;
  }
  if (!is_option) {
    const TypeId errors[] = {arguments[1], types_.arguments(type)[1]};
    exit.conversion = items_.instance(items_.member(Lang::From), errors);
    walk_.obligations.require({items_.trait_around(exit.conversion)},
                              {mark, items_.member(Lang::From)});
  }
  set_meaning(id, exit);
  return value;
}

}  // namespace gpuc::sema
