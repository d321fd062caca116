// Functions and expressions. A child is always lowered in a statement of its own or inside braces,
// as C++ orders those and not a call's arguments: ids then come out the same with any compiler.
#include "middle/thir/lower.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/patterns/parts.h"
#include "frontend/typed/printed_type.h"
#include "frontend/typed/value_operators.h"
#include "middle/thir/lowering.h"

namespace gpuc::thir {
namespace {

bool is_inline_never(const ast::Program& program, const ast::Item& item) {
  const ast::Attr* attribute = program.find(item.attrs, "inline");
  return attribute != nullptr && program.find(attribute->arguments, "never") != nullptr;
}

}  // namespace

Function declaration(std::span<const TypeId> parameters, TypeId result, Span span) {
  Function function;
  function.span = span;
  function.result = result;
  for (const TypeId type : parameters) {
    function.parameters.push_back(function.patterns.add({type, span, Wildcard{}}));
  }
  return function;
}

Template lower_function(const ast::Program& program, const TypedProgram& typed,
                        const TypedFunction& source, Context& cx) {
  const ast::Item& item = program[source.item];
  Template code;
  const bool has_body = source.body.root && !source.body.has_error &&
                        !cx.diagnostics.is_past_limit() &&
                        Lowering(program, typed, source.body, code, cx).lower_function(source);
  if (!has_body) code = {declaration(source.parameters, source.result, item.name.span)};
  code.is_abstract = source.is_generic || (source.body.contents & kAbstract) != 0 ||
                     cx.types.holds(source.result, kAbstract);
  Function& function = code.function;
  function.span = item.name.span;
  function.result = source.result;
  function.intrinsic = source.intrinsic;
  function.is_library = source.is_library;
  function.is_inline = source.is_library && !is_inline_never(program, item);
  function.is_generator = source.is_library && program.find(item.attrs, "generator") != nullptr;
  function.maximal_reconvergence = source.maximal_reconvergence;
  function.is_precise = source.is_precise;
  function.is_relaxed = source.is_relaxed;
  return code;
}

Template lower_constant(const ast::Program& program, const TypedProgram& typed, const Body& body,
                        Context& cx) {
  Template code;
  if (!Lowering(program, typed, body, code, cx).lower_body()) return {};
  code.is_abstract = (body.contents & kAbstract) != 0;
  code.function.span = program[body.root].span;
  code.function.result = code.function.exprs[code.function.body].type;
  return code;
}

Lowering::Lowering(const ast::Program& program, const TypedProgram& typed, const Body& body,
                   Template& code, Context& cx)
    : program_(program),
      typed_(typed),
      body_(body),
      uses_(code.uses),
      out_(code.function),
      cx_(cx) {}

bool Lowering::lower_function(const TypedFunction& source) {
  const ast::Item& item = program_[source.item];
  maximal_reconvergence_ = source.maximal_reconvergence;
  const auto is_branch = [&](ast::ExprId id) {
    return !std::holds_alternative<ast::Block>(program_[id].kind);
  };
  if (body_.constructs.size() > limits::kBranchesInFunction &&
      std::cmp_greater(std::ranges::count_if(body_.constructs, is_branch),
                       limits::kBranchesInFunction)) {
    cx_.diagnostics
        .report(Code::limit_exceeded, item.name.span,
                fmt::format("`{}` has more than {} branches and loops", program_[item.name],
                            limits::kBranchesInFunction))
        .help("split it into several functions");
    return false;
  }
  // Each `let` and each adjustment is a node that the syntax tree does not have.
  out_.exprs.reserve(item.exprs.size() + item.exprs.size() / 4 + item.pats.size());
  out_.patterns.reserve(item.pats.size());
  out_.variables.reserve(body_.locals.size());
  declare_locals(0, body_.locals.size());
  for (const ast::Param& parameter : program_[std::get<ast::Function>(item.kind).params]) {
    out_.parameters.push_back(lower_pattern(parameter.pattern));
  }
  out_.body = lower(body_.root);
  return !failed_;
}

bool Lowering::lower_body() {
  declare_locals(0, body_.locals.size());
  out_.body = lower(body_.root);
  return !failed_;
}

/// The user's variables keep their order, and ours follow them.
void Lowering::declare_locals(uint32_t first, uint32_t end) {
  first_local_ = first;
  for (LocalId id(first); id.index < end; ++id.index) {
    const Local& local = body_[id];
    out_.variables.add({program_[local.name], local.type, local.name.span, local.is_mutable});
  }
}

ExprId Lowering::generic_constant(TypeId type, Span span, TypeId item) {
  return add_use(type, span, item, Template::Use::Kind::Constant, [] { return List<ExprId>(); });
}

ExprId Lowering::call_on_place(TypeId target, Span span, TypeId method, ExprId base,
                               ast::ExprId index) {
  const bool is_mutable = std::ranges::count(body_.mutable_methods, method) != 0;
  const auto arguments = [&] {
    const size_t mark = pending_.size();
    pending_.push_back(add(cx_.types.reference(type_of(base), is_mutable), span, Borrow{base}));
    if (index) pending_.push_back(lower(index));
    return take_pending(mark);
  };
  const TypeId reference = cx_.types.reference(target, is_mutable);
  return add(target, span,
             Deref{add_use(reference, span, method, Template::Use::Kind::Call, arguments)});
}

ExprId Lowering::literal(ConstId value, Span span) {
  return add(cx_.constants[value].type, span, Literal{value});
}

ExprId Lowering::use(VariableId variable, Span span) {
  return add(out_.variables[variable].type, span, Use{variable});
}

List<ExprId> Lowering::take_pending(size_t mark) {
  return take_list(pending_, mark, out_.expr_lists);
}

VariableId Lowering::declare(std::string_view name, ExprId value, bool is_mutable) {
  const TypeId type = type_of(value);
  const Span span = out_.exprs[value].span;
  const VariableId variable = out_.variables.add({name, type, span, is_mutable});
  pending_.push_back(add(ty::kUnit, span, Let{add_pattern(type, span, Binding{variable}), value}));
  return variable;
}

ExprId Lowering::after_pending(size_t mark, ExprId result) {
  if (pending_.size() == mark) return result;
  return add(type_of(result), out_.exprs[result].span, Block{take_pending(mark), result});
}

ExprId Lowering::lower_unadjusted(ast::ExprId id) {
  const ExprInfo& info = body_[id];
  prefetch_after(info);
  prefetch_after(program_[id]);
  const Site at{id, info.type, program_[id].span};
  if (const ExprId place = closure_ != nullptr ? captured(at) : ExprId()) return place;
  if (const auto* local = std::get_if<LocalId>(&info.meaning)) {
    return add(at, Use{variable_of(*local)});
  }
  if (const auto* constant = std::get_if<ConstId>(&info.meaning))
    return add(at, Literal{*constant});
  if (const auto* variant = std::get_if<meaning::Variant>(&info.meaning)) {
    return lower_variant(at, *variant);
  }
  return lower_node(at, info.meaning);
}

ExprId Lowering::lower(ast::ExprId id) {
  const ExprInfo& info = body_[id];
  const Span span = program_[id].span;
  ExprId value = lower_unadjusted(id);
  const auto steps =
      info.adjustment.derefs == 0 ? body_.deref_steps.end() : body_.deref_steps.find(id);
  for (uint32_t i = 0; i < info.adjustment.derefs; ++i) {
    const DerefStep step = steps != body_.deref_steps.end() && i < steps->second.size()
                               ? steps->second[i]
                               : DerefStep();
    value = step.method ? call_on_place(step.target, span, step.method, value, {})
                        : add(cx_.types[type_of(value)].element, span, Deref{value});
  }
  if (info.adjustment.unpads) return add(cx_.types.vector(ty::kF32, 3), span, Cast{value});
  if (info.adjustment.borrow == Adjustment::Borrow::None) return value;
  const bool is_mutable = info.adjustment.borrow == Adjustment::Borrow::Mutable;
  return add(cx_.types.reference(type_of(value), is_mutable), span, Borrow{value});
}

/// It is neither a variable nor a constant.
ExprId Lowering::lower_node(const Site& at, const ExprMeaning& meaning) {
  const auto member = [&](ast::ExprId base) {
    return add(at, Member{lower(base), std::get<meaning::Member>(meaning).index});
  };
  const auto no_value = []() -> ExprId {
    throw InternalError("an expression that has no meaning reached THIR");
  };
  return visit_inline(
      Overloaded{
          [&](const ast::Error&) { return no_value(); },
          [&](const ast::IntLit&) { return no_value(); },
          [&](const ast::FloatLit&) { return no_value(); },
          [&](const ast::BoolLit&) { return no_value(); },
          [&](const ast::Underscore&) { return no_value(); },
          [&](const ast::Range& e) { return lower_range(at, e); },
          [&](const ast::Path&) {
            if (std::holds_alternative<meaning::Construct>(meaning)) return lower_closure(at);
            return generic_constant(at.type, at.span, std::get<meaning::Constant>(meaning).item);
          },
          [&](const ast::Unary& e) { return lower_unary(at, e); },
          [&](const ast::Borrow& e) { return add(at, Borrow{lower(e.operand)}); },
          [&](const ast::Binary& e) { return lower_binary(at, e); },
          [&](const ast::Assign& e) { return lower_assign(at, e); },
          [&](const ast::CompoundAssign& e) { return lower_compound(at, e); },
          [&](const ast::Cast& e) {
            const ExprId operand = lower(e.operand);
            const TypeId from = type_of(operand);
            const bool converts = from != at.type && from != ty::kNever &&
                                  Types::is_scalar(cx_.types.scalar_of(at.type));
            return converts ? add(at, Cast{operand}) : as_value(at, operand);
          },
          [&](const ast::Call& e) {
            return body_[e.callee].type ? lower_value_call(at, e) : lower_call(at, {}, e.arguments);
          },
          [&](const ast::Closure&) { return lower_closure(at); },
          [&](const ast::MethodCall& e) { return lower_call(at, e.receiver, e.arguments); },
          [&](const ast::Field& e) { return member(e.base); },
          [&](const ast::TupleField& e) { return member(e.base); },
          [&](const ast::Index& e) {
            const auto* call = std::get_if<meaning::Instance>(&meaning);
            if (call != nullptr)
              return call_on_place(at.type, at.span, call->item, lower(e.base), e.index);
            return add(at, Index{lower(e.base), lower(e.index)});
          },
          [&](const ast::Tuple& e) {
            if (e.elements.empty()) return literal(Constants::kUnit, at.span);
            return add(at, Construct{lower_all({}, e.elements)});
          },
          [&](const ast::Array& e) { return add(at, Construct{lower_all({}, e.elements)}); },
          [&](const ast::Repeat& e) { return add(at, Repeat{lower(e.value)}); },
          [&](const ast::StructLit& e) { return lower_struct(at, e); },
          [&](const ast::Block& e) { return lower_block(at, e); },
          [&](const ast::If& e) { return lower_if(at, e); },
          [&](const ast::LetTest& e) { return lower_test(e.pattern, e.value); },
          [&](const ast::StringLit&) { return no_value(); },
          [&](const ast::Panic& e) {
            const TypeId format =
                cx_.types.named(TypeKind::Text, e.format.index, program_[e.format], {});
            return add(at, Panic{format, lower_all({}, e.arguments)});
          },
          [&](const ast::Print& e) { return lower_print(at, e); },
          [&](const ast::Try& e) { return lower_try(at, e); },
          [&](const ast::Match& e) { return lower_match(at, e); },
          [&](const ast::Loop& e) { return lower_loop(at, e); },
          [&](const ast::While& e) { return lower_while(at, e); },
          [&](const ast::For& e) { return lower_for(at, e); },
          [&](const ast::Break& e) {
            return add(at, Break{target_of(at), lower_optional(e.value)});
          },
          [&](const ast::Continue&) { return add(at, Continue{target_of(at)}); },
          [&](const ast::Return& e) { return add(at, Return{lower_optional(e.value)}); },
      },
      program_[at.id].kind);
}

ExprId Lowering::lower_print(const Site& at, const ast::Print& print) {
  const std::string_view text = program_[print.format];
  const size_t mark = pending_.size();
  for (size_t i = 0; const auto& specifier : syntax::read_print_format(text).specifiers) {
    const ast::ExprId argument = program_[print.arguments][i++];
    const ExprId value = lower(argument);
    const TypeId type = printed_type(specifier, cx_.types);
    const bool widens = type_of(value) != type && type_of(value) != ty::kNever;
    pending_.push_back(widens ? add(type, program_[argument].span, Cast{value}) : value);
  }
  const TypeId format = cx_.types.named(TypeKind::Text, print.format.index, text, {});
  return add(at, Print{format, take_pending(mark)});
}

List<ExprId> Lowering::lower_all(ast::ExprId receiver, List<ast::ExprId> others) {
  const size_t mark = pending_.size();
  if (receiver) pending_.push_back(lower(receiver));
  for (const ast::ExprId other : program_[others]) pending_.push_back(lower(other));
  return take_pending(mark);
}

ExprId Lowering::lower_unary(const Site& at, const ast::Unary& unary) {
  const auto* call = std::get_if<meaning::Instance>(&body_[at.id].meaning);
  const bool is_deref = unary.op == ast::UnaryOp::Deref;
  if (call != nullptr && !is_deref) return lower_call(at, unary.operand, {});
  const ExprId operand = lower(unary.operand);
  if (call != nullptr) return call_on_place(at.type, at.span, call->item, operand, {});
  return is_deref ? add(at, Deref{operand}) : add(at, Unary{value_operator(unary.op), operand});
}

ExprId Lowering::lower_operator_call(const Site& at, ast::ExprId left, ast::ExprId right) {
  const TypeId method = std::get<meaning::Instance>(body_[at.id].meaning).item;
  return add_use(at.type, at.span, method, Template::Use::Kind::Call,
                 [&] { return out_.expr_lists.add({lower(left), lower(right)}); });
}

ExprId Lowering::lower_compound(const Site& at, const ast::CompoundAssign& assign) {
  if (std::holds_alternative<meaning::Instance>(body_[at.id].meaning)) {
    return lower_operator_call(at, assign.target, assign.value);
  }
  const size_t mark = pending_.size();
  ExprId place = lower(assign.target);
  // With a reference on its right it is a method in Rust, so its left side is evaluated first.
  if (body_[assign.value].adjustment.derefs != 0 && Types::is_scalar(type_of(place)) &&
      !std::holds_alternative<Use>(out_.exprs[place].node)) {
    const TypeId type = type_of(place);
    const Span span = out_.exprs[place].span;
    const ExprId reference = add(cx_.types.reference(type, true), span, Borrow{place});
    place = add(type, span, Deref{use(declare("place", reference), span)});
  }
  return after_pending(
      mark, add(at, CompoundAssign{value_operator(assign.op), place, lower(assign.value)}));
}

ExprId Lowering::lower_binary(const Site& at, const ast::Binary& binary) {
  if (std::holds_alternative<meaning::Instance>(body_[at.id].meaning)) {
    return lower_operator_call(at, binary.left, binary.right);
  }
  const ExprId left = lower(binary.left);
  const ExprId right = lower(binary.right);
  if (is_logical(binary.op)) return add(at, Logical{binary.op == ast::BinaryOp::And, left, right});
  return add(at, Binary{value_operator(binary.op), left, right});
}

ExprId Lowering::lower_call(const Site& at, ast::ExprId receiver, List<ast::ExprId> arguments) {
  const ExprMeaning& meaning = body_[at.id].meaning;
  if (const auto* function = std::get_if<meaning::Instance>(&meaning)) {
    return add_use(at.type, at.span, function->item, Template::Use::Kind::Call,
                   [&] { return lower_all(receiver, arguments); });
  }
  return add(at, Construct{lower_all({}, arguments)});
}

ExprId Lowering::lower_range(const Site& at, const ast::Range& range) {
  const size_t mark = pending_.size();
  for (const ast::ExprId end : {range.low, range.high}) {
    if (end) pending_.push_back(lower(end));
  }
  if (range.low && range.inclusive) pending_.push_back(literal(Constants::kFalse, at.span));
  return add(at, Construct{take_pending(mark)});
}

// `Construct` evaluates in the order of declaration, and Rust in the order written, with `..base`
// last. Where the two differ, the values wait in variables.
ExprId Lowering::lower_struct(const Site& at, const ast::StructLit& written) {
  const auto fields = program_[written.fields];
  const auto positions = body_.positions[std::get<meaning::Fields>(body_[at.id].meaning).positions];
  const bool in_order = !written.base && std::ranges::is_sorted(positions);
  const size_t mark = pending_.size();
  const uint32_t count = cx_.types.member_count(at.type);
  pending_.resize(mark + count);
  for (size_t i = 0; i < fields.size(); ++i) {
    ExprId value = lower(fields[i].value);
    if (!in_order && !std::holds_alternative<Literal>(out_.exprs[value].node)) {
      value = use(declare(program_[fields[i].name], value), fields[i].name.span);
    }
    pending_[mark + positions[i]] = value;
  }
  if (written.base) {
    const Span span = program_[written.base].span;
    const VariableId base = declare("base", lower(written.base));
    for (uint32_t i = 0; i < count; ++i) {
      if (pending_[mark + i]) continue;
      pending_[mark + i] = add(cx_.types.member(at.type, i), span, Member{use(base, span), i});
    }
  }
  const List<ExprId> statements = take_pending(mark + count);
  const ExprId value = add(at, Construct{take_pending(mark)});
  return statements.empty() ? value : add(at, Block{statements, value});
}

ExprId Lowering::lower_block(const Site& at, const ast::Block& block) {
  const ast::Name label = program_[block.head].label;
  const ScopeId scope = label ? open_scope(at.id, label, std::nullopt) : ScopeId();
  const size_t mark = pending_.size();
  for (const ast::Stmt& statement : program_[block.statements]) {
    if (const auto* let = std::get_if<ast::Let>(&statement.kind)) {
      pending_.push_back(lower_let(*let, statement.span));
      const bool is_precise = typed_.precise_lets.contains(let->pattern);
      if (is_precise || typed_.relaxed_lets.contains(let->pattern)) {
        const Block around{take_pending(pending_.size() - 1), {}, is_precise, !is_precise};
        pending_.push_back(add(ty::kUnit, statement.span, around));
      }
    } else if (const auto* expression = std::get_if<ast::ExprStmt>(&statement.kind)) {
      pending_.push_back(lower(expression->expr));
    }
  }
  const ExprId result = lower_optional(block.tail);
  const ExprId body = add(at, Block{take_pending(mark), result});
  if (!scope) return body;
  scopes_.pop_back();
  return add(at, LabelledBlock{scope, body});
}

ExprId Lowering::lower_test(ast::PatId pattern, ast::ExprId value) {
  const ExprId subject = lower(value);
  return add(ty::kBool, program_[pattern].span.to(program_[value].span),
             Matches{lower_pattern(pattern), subject});
}

ExprId Lowering::lower_if(const Site& at, const ast::If& chain) {
  const size_t mark = pending_branches_.size();
  for (const ast::Branch& branch : program_[chain.branches]) {
    pending_branches_.push_back({lower(branch.condition), lower(branch.body)});
  }
  const ExprId otherwise = lower_optional(chain.otherwise);
  return add(at, If{take_list(pending_branches_, mark, out_.branches), otherwise});
}

ExprId Lowering::lower_match(const Site& at, const ast::Match& match) {
  const ExprId value = lower(match.scrutinee);
  const size_t mark = pending_arms_.size();
  for (const ast::Arm& arm : program_[match.arms]) {
    pending_arms_.push_back(
        {lower_pattern(arm.pattern), lower_optional(arm.guard), lower(arm.value)});
  }
  return add(at, Match{value, take_list(pending_arms_, mark, out_.arms)});
}

ScopeId Lowering::open_scope(ast::ExprId written, ast::Name label, std::optional<LoopMerge> merge) {
  const ScopeId scope = out_.scopes.add({label ? program_[label].substr(1) : "", merge});
  scopes_.push_back({written, scope});
  return scope;
}

ScopeId Lowering::target_of(const Site& jump) const {
  const ast::ExprId target = std::get<meaning::Jump>(body_[jump.id].meaning).target;
  const auto open = std::ranges::find(scopes_, target, &OpenScope::written);
  if (open == scopes_.end()) throw InternalError("a jump's target is not around it");
  return open->scope;
}

}  // namespace gpuc::thir
