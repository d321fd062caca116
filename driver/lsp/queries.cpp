#include "driver/lsp/queries.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/lsp/outline.h"
#include "frontend/syntax/loop_head.h"
#include "frontend/types/formula.h"

namespace gpuc::lsp {
namespace {

/// The innermost thing at a place. It is one of a name, a variable and a plain expression.
struct Subject {
  Span span;
  const Body* body = nullptr;
  const NameUse* name = nullptr;
  const Local* local = nullptr;
  ast::ExprId expr;
};

/// Whether `span` says more about the offset than `best`: it is under the cursor rather than just
/// before it, or else is shorter.
bool is_closer(Span span, Span best, uint32_t offset) {
  if (!touches(span, offset)) return false;
  const auto rank = [&](Span each) { return std::pair(each.end == offset, each.end - each.begin); };
  return !best || rank(span) < rank(best);
}

Subject find_name(const Compilation& shader, uint32_t offset) {
  Subject best;
  for (const Body* body : bodies_at(shader, offset)) {
    for (const Local& local : body->locals) {
      if (is_closer(local.name.span, best.span, offset)) best = {local.name.span, body, {}, &local};
    }
    const auto [first, end] = body->exprs.ids();
    for (ast::ExprId id(first); id.index < end; ++id.index) {
      const auto* local = std::get_if<LocalId>(&(*body)[id].meaning);
      if (local != nullptr && is_closer(shader.ast[id].span, best.span, offset)) {
        best = {shader.ast[id].span, body, {}, &(*body)[*local], id};
      }
    }
  }
  for (const NameUse& name : shader.typed.names) {
    if (is_closer(name.span, best.span, offset)) best = {name.span, {}, &name};
  }
  return best;
}

/// The innermost expression around a span.
Subject find_expression(const Compilation& shader, Span inside) {
  Subject best;
  for (const Body* body : bodies_at(shader, inside.begin)) {
    const auto [first, end] = body->exprs.ids();
    for (ast::ExprId id(first); id.index < end; ++id.index) {
      const ast::Expr& expr = shader.ast[id];
      if (!(*body)[id].type || !expr.span.contains(inside)) continue;
      if (is_closer(expr.span, best.span, inside.begin)) best = {expr.span, body, {}, {}, id};
    }
  }
  return best;
}

std::optional<Declaration> find_declaration(std::vector<Declaration> all, Span name) {
  for (Declaration& each : all) {
    if (each.kind != Kind::Impl && each.name_span.contains(name)) return std::move(each);
    if (auto inner = find_declaration(std::move(each.children), name)) return inner;
  }
  return std::nullopt;
}

std::optional<Declaration> declaration_at(const Compilation& shader, uint32_t offset) {
  for (const ast::Crate& crate : shader.ast.crates) {
    auto found =
        find_declaration(outline(crate.root, shader.ast, *shader.sources), {offset, offset});
    if (found) return found;
  }
  return std::nullopt;
}

std::string code_block(std::string_view text) { return fmt::format("```rust\n{}\n```", text); }

std::string value_text(const Context& cx, ConstId value) {
  if (!cx.constants.is_open(value) || !Types::is_scalar(cx.constants[value].type)) {
    return cx.constants.text(value, cx.types);
  }
  const Formula formula = formula_of(cx.types, cx.constants.formula(value));
  const std::string by_default = formula_text(cx.types, formula.by_default);
  if (formula.op == FormulaOp::Constant) {
    return fmt::format("{} // unless the host specialises id {}", by_default,
                       cx.types.tag(formula.operands[0]));
  }
  return fmt::format("{} // by default {}", cx.constants.text(value, cx.types), by_default);
}

std::string declaration_text(const Compilation& shader, const Declaration& declaration) {
  std::string code = declaration.signature;
  for (const TypedProgram::Constant& constant : shader.typed.constants) {
    if (constant.item != declaration.item || !constant.value) continue;
    code += " = " + value_text(shader.cx, constant.value);
  }
  const bool has_members = declaration.kind == Kind::Struct || declaration.kind == Kind::Enum;
  if (has_members && !declaration.children.empty() && declaration.children[0].name == "0") {
    code = shader.sources->text(declaration.span);
  } else if (has_members && !declaration.children.empty()) {
    code += " {\n";
    for (const Declaration& member : declaration.children)
      code += "    " + member.signature + ",\n";
    code += "}";
  }
  return code_block(code) + (declaration.doc.empty() ? "" : "\n\n" + declaration.doc);
}

/// A function with the types of one call in place of its generic parameters.
std::string instance_text(const Compilation& shader, const CallUse& function) {
  const auto& written = std::get<ast::Function>(shader.ast[function.item].kind);
  const std::string_view own_name = shader.ast[shader.ast[function.item].name];
  std::string text = fmt::format("fn {}(", written.has_self ? own_name : function.name);
  for (uint32_t i = 0; i < written.params.size; ++i) {
    const auto* binding =
        std::get_if<ast::BindingPat>(&shader.ast[shader.ast[written.params][i].pattern].kind);
    text += fmt::format("{}{}: {}", i == 0 ? "" : ", ",
                        binding != nullptr ? shader.ast[binding->name] : "_",
                        shader.cx.types.name(function.parameters[i]));
  }
  text += ")";
  return function.result == ty::kUnit ? text
                                      : text + " -> " + shader.cx.types.name(function.result);
}

/// `callee` is the function that the name calls, if any.
std::string name_text(const Compilation& shader, const NameUse& name, const CallUse* callee) {
  if (auto item = name.item ? describe(name.item, shader.ast, *shader.sources) : std::nullopt) {
    if (auto named = find_declaration({*item}, name.definition)) item = std::move(named);
    const bool is_library = shader.sources->file_of(item->span).is_library();
    const bool is_generic = !shader.ast[name.item].generics.empty();
    if (callee != nullptr && (is_library || is_generic) && callee->item == name.item) {
      const std::string instance = instance_text(shader, *callee);
      // Constant parameters, as in `f::<N>`, show only where they are declared.
      const bool has_constants =
          item->signature.find("const ", item->signature.find('<')) != std::string::npos;
      item->signature = has_constants || !is_library ? item->signature + "\n" + instance : instance;
    }
    if (item->kind == Kind::Variant && name.type) {
      item->signature = fmt::format("{}::{}", shader.cx.types.name(name.type), item->signature);
    }
    return declaration_text(shader, *item);
  }
  const std::string_view written = shader.sources->text(name.span);
  if (!name.type) return code_block(written);
  const std::string type = shader.cx.types.name(name.type);
  return code_block(
      type.substr(0, type.find('<')) == written ? type : fmt::format("{}: {}", written, type));
}

std::string variation_text(const Variations& variations, Span value) {
  const auto found = variations.find(value);
  if (found == variations.end()) return "";
  if (found->second == SameAcross::Invocation)
    return "\n\n**Varies**: it may differ between lanes.";
  return found->second == SameAcross::Subgroup
             ? "\n\n**Uniform in a subgroup**, but it may differ between subgroups."
             : "\n\n**Uniform**: the same in every lane.";
}

/// Whether the expression gives a value that is worth describing.
bool has_value(const Subject& subject) {
  if (!subject.expr) return false;
  const TypeId type = (*subject.body)[subject.expr].type;
  return type != ty::kUnit && type != ty::kNever && type != ty::kError;
}

/// The call or field access that a name heads, as `sqrt` heads `x.sqrt()`.
Subject expression_headed_by(const Compilation& shader, Span name) {
  const Subject around = find_expression(shader, name);
  if (!around.expr) return {};
  const ExprMeaning& meaning = (*around.body)[around.expr].meaning;
  const bool is_headed = std::holds_alternative<meaning::Instance>(meaning) ||
                         std::holds_alternative<meaning::Member>(meaning);
  return is_headed ? around : Subject();
}

const CallUse* call_of(const Compilation& shader, ast::ExprId expr) {
  const auto found = shader.typed.calls.find(expr);
  return found == shader.typed.calls.end() ? nullptr : &found->second;
}

/// By the span of each loop that has any.
std::map<Span, std::string> loop_settings(const thir::Module& module) {
  std::map<Span, std::string> settings;
  for (const thir::Function& function : module.functions) {
    for (const thir::Expr& expr : function.exprs) {
      const auto* loop = std::get_if<thir::Loop>(&expr.node);
      if (loop == nullptr) continue;
      const auto& merge = function.scopes[loop->scope].merge;
      if (merge && (merge->unroll.span || merge->maximal_reconvergence)) {
        settings[expr.span] = settings_text(*merge);
      }
    }
  }
  return settings;
}

}  // namespace

std::vector<const Body*> bodies_at(const Compilation& shader, uint32_t offset) {
  std::vector<const Body*> bodies;
  const auto add = [&](const auto& owners) {
    for (const auto& owner : owners) {
      if (touches(shader.ast[owner.item].span, offset)) bodies.push_back(&owner.body);
    }
  };
  add(shader.typed.functions);
  add(shader.typed.constants);
  return bodies;
}

std::optional<Hover> hover(const Compilation& shader, const Variations& variations,
                           uint32_t offset) {
  const Types& types = shader.cx.types;
  const Subject subject = find_name(shader, offset);
  if (const Local* local = subject.local) {
    const std::string code = fmt::format("{}{}{}: {}", local->is_parameter ? "" : "let ",
                                         local->is_mutable ? "mut " : "", shader.ast[local->name],
                                         types.name(local->type ? local->type : ty::kError));
    // A use that reads the variable may know more than its declaration, which covers them all.
    const Span value = variations.contains(subject.span) ? subject.span : local->name.span;
    return Hover{subject.span, code_block(code) + variation_text(variations, value)};
  }
  if (subject.name != nullptr) {
    const Subject value = expression_headed_by(shader, subject.span);
    return Hover{subject.span, name_text(shader, *subject.name, call_of(shader, value.expr)) +
                                   (value.expr ? variation_text(variations, value.span) : "")};
  }
  if (const auto item = declaration_at(shader, offset)) {
    return Hover{item->name_span, declaration_text(shader, *item)};
  }
  const Subject value = find_expression(shader, {offset, offset + 1});
  if (!has_value(value) || std::holds_alternative<ast::Block>(shader.ast[value.expr].kind)) {
    return std::nullopt;
  }
  return Hover{value.span, code_block(types.name((*value.body)[value.expr].type)) +
                               variation_text(variations, value.span)};
}

Span definition(const Compilation& shader, uint32_t offset) {
  const Subject subject = find_name(shader, offset);
  if (subject.local != nullptr) return subject.local->name.span;
  if (subject.name != nullptr) {
    const CallUse* call = call_of(shader, expression_headed_by(shader, subject.span).expr);
    if (call != nullptr && call->item == subject.name->item && call->implementation)
      return call->implementation;
  }
  const auto declared = declaration_at(shader, offset);
  if (subject.name == nullptr && !declared) return {};
  const Span name = subject.name != nullptr ? subject.name->definition : declared->name_span;
  // A module is where its items are.
  const ast::ItemId item = subject.name != nullptr ? subject.name->item : declared->item;
  const auto* module = item ? std::get_if<ast::Module>(&shader.ast[item].kind) : nullptr;
  const bool has_file =
      module != nullptr && module->contents && !shader.ast[item].span.contains(module->contents);
  return has_file ? Span{module->contents.begin, module->contents.begin} : name;
}

TypeId type_named_at(const Compilation& shader, uint32_t end) {
  for (const NameUse& name : shader.typed.names) {
    if (name.span.end == end && name.type && name.type != ty::kError) return name.type;
  }
  return {};
}

// A function with an error has no THIR, but its hints must not come and go as the user types.
std::vector<MergeHint> merge_hints(const Compilation& shader) {
  const std::map<Span, std::string> settings = loop_settings(shader.thir);
  std::vector<MergeHint> hints;
  for (const TypedFunction& function : shader.typed.functions) {
    if (function.is_library) continue;
    const auto [first, end] = function.body.exprs.ids();
    for (ast::ExprId id(first); id.index < end; ++id.index) {
      const ast::Expr& expr = shader.ast[id];
      const auto head = function.body[id].type ? ast::head_of_loop(expr) : std::nullopt;
      if (!head) continue;
      std::string text = "LoopMerge";
      if (const ast::Name label = shader.ast[*head].label)
        text += fmt::format(" {}", shader.ast[label]);
      if (const auto found = settings.find(expr.span); found != settings.end()) {
        text += fmt::format(" ({})", found->second);
      }
      hints.push_back({expr.span, std::move(text)});
    }
  }
  return hints;
}

}  // namespace gpuc::lsp
