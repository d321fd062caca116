// The text is Rust with two additions, `break 'a unless condition` and a loop's `step`, and with
// each loop's merge written where its lanes meet again:
//
//     'for_1: loop {
//       break 'for_1 unless counter < 4;
//       let i: u32 = counter;
//     } step {
//       counter += 1;
//     }
//     LoopMerge('for_1, unroll: default)
#include "middle/thir/dump.h"

#include <fmt/format.h>

#include <unordered_map>

namespace gpuc::thir {
namespace {

/// Tells apart things of one name: the second `x` is `x#2`.
class UniqueNames {
 public:
  std::string next(std::string_view name) {
    const uint32_t count = ++counts_[name];
    return count == 1 ? std::string(name) : fmt::format("{}#{}", name, count);
  }

 private:
  std::unordered_map<std::string_view, uint32_t> counts_;
};

class Printer {
 public:
  Printer(const Module& module, const Function& function, const Context& cx, Listing& listing)
      : module_(module), function_(function), cx_(cx), listing_(listing) {}

  void print_function();

 private:
  void name_variables_and_scopes();
  void write(std::string_view text) { line_ += text; }
  void end_line();
  void open_brace();
  void close_brace(Span whole);

  /// Sees through a block that only makes a copy.
  const Expr& at(ExprId id) const;
  void statement(ExprId id, bool is_result);
  void contents(ExprId id);
  void braced(ExprId id);
  void expression(ExprId id);
  void operand(ExprId id);
  void infix(ExprId left, std::string_view op, ExprId right);
  void comma_separated(std::string_view open, List<ExprId> items, std::string_view close);
  void jump(std::string_view keyword, ScopeId scope, ExprId value);
  void construct(TypeId type, List<ExprId> members);
  void binding(PatternId bound, ExprId value);
  void if_chain(const If& chain);
  void match(const Match& match, Span span);
  void loop(const Loop& loop, Span span);
  void loop_merge(ScopeId scope);
  void pattern(PatternId id);
  void variant(TypeId type, ConstId tag, const std::function<void(uint32_t)>& write_member);
  void members_pattern(TypeId type, List<PatternId> members);

  const Module& module_;
  const Function& function_;
  const Context& cx_;
  Listing& listing_;
  Store<VariableId, std::string> variables_;
  Store<ScopeId, std::string> labels_;
  std::string line_;
  Span span_;
  uint32_t depth_ = 0;
};

void Printer::print_function() {
  name_variables_and_scopes();
  span_ = function_.span;
  if (function_.maximal_reconvergence) listing_.add(0, "#[spirv(maximal_reconvergence)]", span_);
  write(fmt::format("fn {}(", function_.name));
  for (std::string_view separator; const PatternId parameter : function_.parameters) {
    write(std::exchange(separator, ", "));
    pattern(parameter);
    write(": " + cx_.types.name(function_.patterns[parameter].type));
  }
  write(function_.result == ty::kUnit ? ") " : ") -> " + cx_.types.name(function_.result) + " ");
  if (function_.body) {
    braced(function_.body);
  } else {
    write("{ /* has errors */ }");
  }
  end_line();
}

void Printer::name_variables_and_scopes() {
  UniqueNames variables;
  for (const Variable& variable : function_.variables) {
    variables_.add(variables.next(variable.name));
  }
  constexpr std::string_view kKeywords[] = {"loop", "while", "for"};
  UniqueNames labels;
  for (const Scope& scope : function_.scopes) {
    if (scope.label.empty() && scope.merge) {
      const std::string_view keyword = kKeywords[static_cast<size_t>(scope.merge->written_as)];
      labels_.add(fmt::format("'{}_{}", keyword, labels_.size() + 1));
    } else {
      labels_.add("'" + labels.next(scope.label));
    }
  }
}

void Printer::end_line() {
  listing_.add(depth_, line_, span_);
  line_.clear();
}

void Printer::open_brace() {
  write("{");
  end_line();
  ++depth_;
}

void Printer::close_brace(Span whole) {
  --depth_;
  span_ = whole ? Span{whole.end - 1, whole.end} : Span();
  write("}");
}

const Expr& Printer::at(ExprId id) const {
  const Expr& expr = function_.exprs[id];
  const auto* block = std::get_if<Block>(&expr.node);
  return block != nullptr && block->statements.empty() && block->result ? at(block->result) : expr;
}

void Printer::statement(ExprId id, bool is_result) {
  const Expr& expr = at(id);
  // With every name made unique, a block that is a whole statement needs no braces.
  if (std::holds_alternative<Block>(expr.node) && (is_result || expr.type == ty::kUnit)) {
    contents(id);
    return;
  }
  span_ = expr.span;
  expression(id);
  const bool ends_in_brace =
      std::holds_alternative<Block>(expr.node) || std::holds_alternative<If>(expr.node) ||
      std::holds_alternative<Match>(expr.node) || std::holds_alternative<Loop>(expr.node) ||
      std::holds_alternative<LabelledBlock>(expr.node);
  const bool is_value = is_result && expr.type != ty::kUnit && expr.type != ty::kNever;
  if (!ends_in_brace && !is_value) write(";");
  end_line();
}

void Printer::contents(ExprId id) {
  const auto* block = std::get_if<Block>(&at(id).node);
  if (block == nullptr) {
    statement(id, true);
    return;
  }
  for (const ExprId inner : function_.expr_lists[block->statements]) statement(inner, false);
  if (block->result) statement(block->result, true);
}

void Printer::braced(ExprId id) {
  open_brace();
  contents(id);
  close_brace(function_.exprs[id].span);
}

/// In parentheses unless it binds as tightly as anything can.
void Printer::operand(ExprId id) {
  const auto& node = at(id).node;
  const bool is_tight =
      std::holds_alternative<Literal>(node) || std::holds_alternative<Use>(node) ||
      std::holds_alternative<Member>(node) || std::holds_alternative<Index>(node) ||
      std::holds_alternative<Call>(node) || std::holds_alternative<Swizzle>(node) ||
      std::holds_alternative<Construct>(node) || std::holds_alternative<Repeat>(node);
  if (!is_tight) write("(");
  expression(id);
  if (!is_tight) write(")");
}

void Printer::infix(ExprId left, std::string_view op, ExprId right) {
  const auto side = [&](ExprId id) {
    const auto& node = at(id).node;
    if (std::holds_alternative<Deref>(node) || std::holds_alternative<Unary>(node)) {
      expression(id);
    } else {
      operand(id);
    }
  };
  side(left);
  write(fmt::format(" {} ", op));
  side(right);
}

void Printer::comma_separated(std::string_view open, List<ExprId> items, std::string_view close) {
  write(open);
  for (std::string_view separator; const ExprId item : function_.expr_lists[items]) {
    write(std::exchange(separator, ", "));
    expression(item);
  }
  write(close);
}

void Printer::jump(std::string_view keyword, ScopeId scope, ExprId value) {
  write(keyword);
  if (scope) write(" " + labels_[scope]);
  if (!value) return;
  write(" ");
  expression(value);
}

void Printer::expression(ExprId id) {
  const Expr& expr = at(id);
  const auto prefix = [&](std::string_view op, ExprId inner) {
    write(op);
    operand(inner);
  };
  const auto suffix = [&](ExprId inner, std::string_view op) {
    operand(inner);
    write(op);
  };
  const auto assignment = [&](ExprId place, std::string_view op, ExprId value) {
    expression(place);
    write(fmt::format(" {}= ", op));
    expression(value);
  };
  std::visit(Overloaded{
                 [&](const Literal& e) { write(cx_.constants.text(e.value, cx_.types)); },
                 [&](const Use& e) { write(variables_[e.variable]); },
                 [&](const Deref& e) { prefix("*", e.reference); },
                 [&](const Member& e) {
                   suffix(e.base, "." + cx_.types.member_name(at(e.base).type, e.index));
                 },
                 [&](const Index& e) {
                   suffix(e.base, "[");
                   expression(e.index);
                   write("]");
                 },
                 [&](const Borrow& e) {
                   prefix(cx_.types[expr.type].is_mutable ? "&mut " : "&", e.place);
                 },
                 [&](const Unary& e) { prefix(spelling(e.op), e.operand); },
                 [&](const Binary& e) { infix(e.left, spelling(e.op), e.right); },
                 [&](const Logical& e) { infix(e.left, e.is_and ? "&&" : "||", e.right); },
                 [&](const Cast& e) { suffix(e.operand, " as " + cx_.types.name(expr.type)); },
                 [&](const Construct& e) { construct(expr.type, e.members); },
                 [&](const Repeat& e) {
                   write("[");
                   expression(e.value);
                   write(fmt::format("; {}]", cx_.types.name(cx_.types.arguments(expr.type)[1])));
                 },
                 [&](const Swizzle& e) {
                   suffix(e.vector, ".");
                   for (uint32_t i = 0; i < cx_.types[expr.type].count; ++i) {
                     line_ += "xyzw"[e.components[i]];
                   }
                   write("()");
                 },
                 [&](const Call& e) {
                   comma_separated(module_.functions[e.function].name + "(", e.arguments, ")");
                 },
                 [&](const Assign& e) { assignment(e.place, "", e.value); },
                 [&](const CompoundAssign& e) { assignment(e.place, spelling(e.op), e.value); },
                 [&](const Let& e) { binding(e.pattern, e.value); },
                 [&](const Matches& e) { binding(e.pattern, e.value); },
                 [&](const Block& e) {
                   if (e.is_precise) write("#[precise] ");
                   if (e.is_relaxed) write("#[relaxed_precision] ");
                   braced(id);
                 },
                 [&](const LabelledBlock& e) {
                   write(labels_[e.scope] + ": ");
                   braced(e.body);
                 },
                 [&](const If& e) { if_chain(e); },
                 [&](const Match& e) { match(e, expr.span); },
                 [&](const Loop& e) { loop(e, expr.span); },
                 [&](const For& e) {
                   write(fmt::format("{}: for {} in ", labels_[e.scope], variables_[e.item]));
                   expression(e.items);
                   write(" ");
                   braced(e.body);
                   loop_merge(e.scope);
                 },
                 [&](const BreakUnless& e) {
                   write(fmt::format("break {} unless ", labels_[e.scope]));
                   expression(e.condition);
                 },
                 [&](const Break& e) { jump("break", e.scope, e.value); },
                 [&](const Continue& e) { jump("continue", e.scope, {}); },
                 [&](const Panic& e) {
                   write(fmt::format("panic!({:?}", cx_.types.text_of(e.format)));
                   comma_separated(e.arguments.empty() ? "" : ", ", e.arguments, ")");
                 },
                 [&](const Print& e) {
                   write(fmt::format("debug_printf!({:?}", cx_.types.text_of(e.format)));
                   comma_separated(e.arguments.empty() ? "" : ", ", e.arguments, ")");
                 },
                 [&](const Return& e) { jump("return", {}, e.value); },
             },
             expr.node);
}

void Printer::construct(TypeId type, List<ExprId> members) {
  const TypeKind kind = cx_.types.kind(type);
  if (kind == TypeKind::Array) {
    comma_separated("[", members, "]");
  } else if (kind == TypeKind::Tuple) {
    comma_separated("(", members, members.size == 1 ? ",)" : ")");
  } else if (cx_.types.has_payloads(type)) {
    const auto all = function_.expr_lists[members];
    variant(type, std::get<Literal>(at(all[0]).node).value,
            [&](uint32_t member) { expression(all[member]); });
  } else {
    write(cx_.types.name(type) + " {");
    for (uint32_t i = 0; i < members.size; ++i) {
      write(fmt::format("{} {}: ", i == 0 ? "" : ",", cx_.types.member_name(type, i)));
      expression(function_.expr_lists[members][i]);
    }
    write(" }");
  }
}

void Printer::binding(PatternId bound, ExprId value) {
  write("let ");
  pattern(bound);
  write(": " + cx_.types.name(function_.patterns[bound].type));
  if (!value) return;
  write(" = ");
  expression(value);
}

void Printer::if_chain(const If& chain) {
  for (bool is_first = true; const Branch& branch : function_.branches[chain.branches]) {
    if (!is_first) span_ = function_.exprs[branch.condition].span;
    write(std::exchange(is_first, false) ? "if " : " else if ");
    expression(branch.condition);
    write(" ");
    braced(branch.body);
  }
  if (!chain.otherwise) return;
  write(" else ");
  braced(chain.otherwise);
}

void Printer::match(const Match& match, Span span) {
  write("match ");
  expression(match.value);
  write(" ");
  open_brace();
  for (const Arm& arm : function_.arms[match.arms]) {
    span_ = function_.patterns[arm.pattern].span.to(function_.exprs[arm.body].span);
    pattern(arm.pattern);
    if (arm.guard) {
      write(" if ");
      expression(arm.guard);
    }
    write(" => ");
    expression(arm.body);
    write(",");
    end_line();
  }
  close_brace(span);
}

void Printer::loop(const Loop& loop, Span span) {
  write(labels_[loop.scope] + ": loop ");
  braced(loop.body);
  if (loop.step) {
    write(" step ");
    open_brace();
    contents(loop.step);
    close_brace(span);
  }
  loop_merge(loop.scope);
}

void Printer::loop_merge(ScopeId scope) {
  const LoopMerge& merge = *function_.scopes[scope].merge;
  end_line();
  span_ = merge.keyword;
  write(fmt::format("LoopMerge({}, {})", labels_[scope], settings_text(merge)));
}

void Printer::pattern(PatternId id) {
  const Pattern& whole = function_.patterns[id];
  std::visit(Overloaded{
                 [&](const Wildcard&) { write("_"); },
                 [&](const Binding& p) {
                   const Variable& variable = function_.variables[p.variable];
                   if (p.by_reference) {
                     write(cx_.types[variable.type].is_mutable ? "ref mut " : "ref ");
                   } else if (variable.is_mutable) {
                     write("mut ");
                   }
                   write(variables_[p.variable]);
                   if (!p.inner) return;
                   write(" @ ");
                   pattern(p.inner);
                 },
                 [&](const Range& p) {
                   write(cx_.constants.text(p.low, cx_.types));
                   if (p.high == p.low) return;
                   write((p.excludes_high ? ".." : "..=") + cx_.constants.text(p.high, cx_.types));
                 },
                 [&](const Members& p) { members_pattern(whole.type, p.members); },
                 [&](const Elements& p) {
                   write("[");
                   for (uint32_t i = 0; i < p.parts.size; ++i) {
                     write(i == 0 ? "" : ", ");
                     write(i == p.rest ? ".." : "");
                     pattern(function_.pattern_lists[p.parts][i]);
                   }
                   write("]");
                 },
                 [&](const Pointee& p) {
                   write(cx_.types[whole.type].is_mutable ? "&mut " : "&");
                   pattern(p.inner);
                 },
                 [&](const Alternatives& p) {
                   for (std::string_view bar;
                        PatternId option : function_.pattern_lists[p.options]) {
                     write(std::exchange(bar, " | "));
                     pattern(option);
                   }
                 },
             },
             whole.node);
}

void Printer::variant(TypeId type, ConstId tag, const std::function<void(uint32_t)>& write_member) {
  const uint32_t index = cx_.types.variant_of(cx_.constants[tag].type, cx_.constants[tag].bits);
  const Payload& payload = cx_.types.struct_info(type).payloads[index];
  write(cx_.constants.text(tag, cx_.types));
  for (std::string_view before = payload.is_named ? " { " : "(";
       const Payload::Slot& slot : payload.slots) {
    write(std::exchange(before, ", "));
    if (payload.is_named) write(fmt::format("{}: ", slot.name));
    write_member(slot.member);
  }
  if (!payload.slots.empty()) write(payload.is_named ? " }" : ")");
}

void Printer::members_pattern(TypeId type, List<PatternId> members) {
  if (cx_.types.has_payloads(type)) {
    const auto all = function_.pattern_lists[members];
    return variant(type, std::get<Range>(function_.patterns[all[0]].node).low,
                   [&](uint32_t member) { pattern(all[member]); });
  }
  const TypeKind kind = cx_.types.kind(type);
  const bool is_named = kind != TypeKind::Array && kind != TypeKind::Tuple;
  write(is_named ? cx_.types.name(type) + " { " : kind == TypeKind::Array ? "[" : "(");
  for (uint32_t i = 0; i < members.size; ++i) {
    if (i != 0) write(", ");
    if (is_named) write(cx_.types.member_name(type, i) + ": ");
    pattern(function_.pattern_lists[members][i]);
  }
  write(is_named ? " }" : kind == TypeKind::Array ? "]" : members.size == 1 ? ",)" : ")");
}

}  // namespace

Listing dump(const Module& module, const Context& cx) {
  Listing listing;
  for (const FunctionId id : module.functions.ids()) {
    const Function& function = module.functions[id];
    if (function.is_library) continue;
    if (!listing.lines.empty()) listing.add(0, "");
    for (const EntryPoint& entry : module.entry_points) {
      if (entry.function != id) continue;
      listing.add(0, fmt::format("#[spirv({})]", name_of(entry.stage)), entry.span);
    }
    Printer(module, function, cx, listing).print_function();
  }
  return listing;
}

}  // namespace gpuc::thir
