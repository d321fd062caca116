#include <fmt/format.h>

#include <cmath>

#include "frontend/check/body.h"
#include "frontend/typed/value_operators.h"
#include "frontend/types/formula.h"

namespace gpuc::sema {
namespace {

class FinalTypes : BodyPart {
 public:
  using BodyPart::BodyPart;

  void run() {
    // Parents first, so that `-2147483648` is taken as a whole.
    const auto exprs = body_.exprs.ids();
    for (uint32_t i = exprs.end; i-- > exprs.first;) {
      const ast::ExprId id(i);
      const ExprMeaning& meaning = body_[id].meaning;
      if (std::holds_alternative<LocalId>(meaning) || std::holds_alternative<ConstId>(meaning)) {
        continue;
      }
      if (is_good(id)) check_expr(id);
    }
    const auto pats = body_.pats.ids();
    for (ast::PatId id(pats.first); id.index < pats.end; ++id.index) {
      if (body_[id].type && body_[id].type != ty::kError) check_pattern(id);
    }
  }

 private:
  bool is_good(ast::ExprId id) const { return body_[id].type && body_[id].type != ty::kError; }
  bool is_call(ast::ExprId id) const {
    return std::holds_alternative<meaning::Instance>(body_[id].meaning);
  }
  std::string name(TypeId type) const { return cx_.types.name(type); }

  /// An operand whose type was learnt late may have turned out to be a reference.
  TypeId operand_type(ast::ExprId id) {
    ExprInfo& info = body_.exprs.at(id);
    TypeId type = info.type;
    for (info.adjustment.derefs = 0; cx_.types.kind(type) == TypeKind::Reference;
         ++info.adjustment.derefs) {
      type = cx_.types[type].element;
    }
    return type;
  }

  void check_expr(ast::ExprId id) {
    const ast::Expr expr = tree_[id];
    if (const auto* unary = std::get_if<ast::Unary>(&expr.kind)) {
      if (unary->op != ast::UnaryOp::Deref && !is_call(id)) check_unary(id, *unary);
    } else if (const auto* binary = std::get_if<ast::Binary>(&expr.kind)) {
      if (binary->op >= ast::BinaryOp::Eq && binary->op <= ast::BinaryOp::Ge)
        check_comparison(id, *binary);
    } else if (const auto* cast = std::get_if<ast::Cast>(&expr.kind)) {
      if (is_good(cast->operand)) check_cast(id, body_[cast->operand].type, body_[id].type);
    } else if (is_literal(id)) {
      set_literal(id, id);
    } else if (!tree_.is<ast::Path>(id) && !tree_.is<ast::Field>(id) && !tree_.is<ast::Index>(id)) {
      check_value(id);
    }
  }

  /// What is no place is a value, which a slice or an array of images cannot be.
  void check_value(ast::ExprId id) {
    const TypeId type = body_[id].type;
    if (type <= ty::kUnit || !checker_.validity.validate_value(type, tree_.span(id))) return;
    if (cx_.types.kind(type) == TypeKind::Array && cx_.types.is_opaque(type)) {
      cx_.diagnostics.report(
          Code::stored_reference, tree_.span(id),
          "an array of images or samplers can only be an entry point's parameter");
    }
  }

  // ---- Literals ----

  bool is_literal(ast::ExprId id) const {
    return tree_.is<ast::IntLit>(id) || tree_.is<ast::FloatLit>(id);
  }

  /// `whole` is the literal, or its negation.
  void set_literal(ast::ExprId whole, ast::ExprId literal) {
    const TypeId type = body_[whole].type;
    const bool is_negated = whole != literal;
    ConstId value;
    if (const auto integer = tree_.as<ast::IntLit>(literal)) {
      const uint32_t bits = Types::bits(type) - (Types::is_signed(type) ? 1 : 0);
      const uint64_t largest = UINT64_MAX >> (64 - bits);
      if (integer->value > largest + (is_negated ? 1 : 0))
        report_range(whole, integer->value, largest);
      value = cx_.constants.scalar(type, is_negated ? 0 - integer->value : integer->value);
    } else {
      const auto real = tree_.get<ast::FloatLit>(literal);
      const double magnitude = type == ty::kF32 ? real.f32 : real.f64;
      value = cx_.constants.real(type, is_negated ? -magnitude : magnitude);
      if (std::isinf(cx_.constants.real(value))) {
        cx_.diagnostics
            .report(Code::literal_out_of_range, tree_.span(whole),
                    fmt::format("this number is too large for `{}`", name(type)))
            .help(fmt::format("for infinity, write `{}::INFINITY`", name(type)));
      }
    }
    body_.exprs.at(literal).meaning = value;
    if (is_negated) body_.exprs.at(whole).meaning = value;
  }

  void report_range(ast::ExprId id, uint64_t magnitude, uint64_t largest) {
    const TypeId type = body_[id].type;
    Diagnostic& error =
        cx_.diagnostics.report(Code::literal_out_of_range, tree_.span(id),
                               fmt::format("this number does not fit `{}`", name(type)));
    error.note(fmt::format("`{}` holds {} to {}", name(type),
                           Types::is_signed(type) ? fmt::format("-{}", largest + 1) : "0",
                           largest));
    if (type == ty::kI32 && is_literal(id)) {
      error.help(fmt::format(
          "an integer is an `i32` unless something says otherwise, as the suffix `{}` would",
          magnitude <= UINT32_MAX ? "u32" : "u64"));
    }
  }

  // ---- Operators and casts ----

  void check_unary(ast::ExprId id, const ast::Unary& node) {
    const TypeId type = body_[id].type;
    const TypeKind kind = cx_.types.kind(type);
    const TypeId scalar = kind == TypeKind::Enum ? type : cx_.types.scalar_of(type);
    const bool is_negation = node.op == ast::UnaryOp::Neg;
    const bool applies = is_negation ? Types::is_signed(scalar) || Types::is_float(scalar)
                                     : Types::is_integer(scalar) || scalar == ty::kBool;
    if (applies) {
      if (is_negation && is_literal(node.operand)) set_literal(id, node.operand);
      return;
    }
    Diagnostic& error = cx_.diagnostics.report(
        Code::invalid_operator, tree_.span(id),
        fmt::format("`{}` does not apply to `{}`", spelling(node.op), name(type)));
    if (is_negation && Types::is_integer(type)) {
      error.note("an unsigned integer cannot be negative")
          .help(fmt::format("write `{}::MAX`, `.wrapping_neg()`, or convert it with `as i32`",
                            name(type)));
    }
  }

  void check_comparison(ast::ExprId id, const ast::Binary& node) {
    if (!is_good(node.left) || !is_good(node.right) || is_call(id)) return;
    const TypeId type = operand_type(node.left);
    if (operand_type(node.right) != type || type == ty::kNever) return;
    const bool is_equality = node.op == ast::BinaryOp::Eq || node.op == ast::BinaryOp::Ne;
    const TypeKind kind = cx_.types.kind(type);
    const bool has_parts =
        kind == TypeKind::Tuple || kind == TypeKind::Array || kind == TypeKind::Struct;
    if ((has_parts && !is_equality) ||
        (type > ty::kUnit &&
         !checker_.validity.is_plain(method_of(value_operator(node.op)), type))) {
      walk_.operators.compare_by_trait(id, node, type, type);
      return;
    }
    if (is_equality ? !cx_.types.is_opaque(type) && !checker_.validity.is_unsized(type)
                    : Types::is_scalar(type) || kind == TypeKind::Enum) {
      return;
    }
    Diagnostic& error = cx_.diagnostics.report(
        Code::invalid_operator, tree_.span(id),
        fmt::format("`{}` does not apply to `{}`", spelling(node.op), name(type)));
    if (kind == TypeKind::Vector) {
      error.help("compare the components with `cmplt` or its kin, then ask `.all()` or `.any()`");
    }
  }

  void check_cast(ast::ExprId id, TypeId from, TypeId to) {
    const Type source = cx_.types[from];
    const Type target = cx_.types[to];
    const auto is_number = [](TypeId type) {
      return Types::is_integer(type) || Types::is_float(type);
    };
    const bool is_countable = from == ty::kBool || source.kind == TypeKind::Enum;
    if (from == to || from == ty::kNever || target.kind == TypeKind::Reference) return;
    if (is_number(from) ? is_number(to) : is_countable && Types::is_integer(to)) return;
    if (is_library_ && source.count == target.count && is_number(cx_.types.scalar_of(to))) return;
    Diagnostic& error = cx_.diagnostics.report(
        Code::invalid_cast, tree_.span(id),
        fmt::format("`as` cannot convert `{}` to `{}`", name(from), name(to)));
    if (is_number(from) && to == ty::kBool) {
      error.help("compare it with zero instead");
    } else if (is_countable && Types::is_float(to)) {
      error.help(fmt::format("go through an integer: `as u32 as {}`", name(to)));
    } else if (source.kind == TypeKind::Reference) {
      error.help("put `*` before the reference");
    } else if (source.kind == TypeKind::Vector) {
      error.help("a vector converts with a method, such as `as_vec3()` or `as_uvec2()`");
    } else if (types_.has_payloads(from)) {
      error.help("an enum with fields has no number: give each variant one with a `match`");
    } else if (target.kind == TypeKind::Enum) {
      error.help("choose the variant with a `match`");
    }
  }

  // ---- Patterns ----

  void refuse_generic(ast::ExprId value) {
    const auto* constant = value ? std::get_if<meaning::Constant>(&body_[value].meaning) : nullptr;
    if (constant == nullptr || !types_.holds(constant->item, kParameters | kHiddenTypes)) return;
    error(Code::not_constant, tree_.span(value), "a pattern cannot depend on a generic parameter")
        .help("compare in a guard: `x if x == N`");
  }

  void refuse_open(const ConstId* value, Span span) {
    if (value == nullptr) return;
    if (!cx_.constants.is_open(*value) && !open_part(types_, cx_.constants[*value].type)) return;
    error(Code::not_specialisable, span, "a pattern cannot follow from a specialisation constant")
        .help("compare in a guard: `x if x == N`");
  }

  void check_pattern(ast::PatId id) {
    if (const auto value = tree_.as<ast::ValuePat>(id)) {
      const auto* constant = std::get_if<ConstId>(&body_[value->value].meaning);
      if (constant != nullptr) body_.pats.at(id).meaning = *constant;
      const auto* variant = std::get_if<meaning::Variant>(&body_[value->value].meaning);
      if (variant != nullptr) body_.pats.at(id).meaning = *variant;
      refuse_generic(value->value);
    } else if (const auto range = tree_.as<ast::RangePat>(id)) {
      refuse_generic(range->low);
      refuse_generic(range->high);
      for (const ast::ExprId end : {range->low, range->high}) {
        if (end) refuse_open(std::get_if<ConstId>(&body_[end].meaning), tree_.span(end));
      }
    }
    refuse_open(std::get_if<ConstId>(&body_[id].meaning), tree_.span(id));
    // A variant's name that is not imported would declare a variable, and match everything.
    const auto binding = tree_.as<ast::BindingPat>(id);
    const DefId owner = items_.definition(body_[id].type);
    if (!binding || !owner || !types_.is_enum(body_[id].type) ||
        !std::holds_alternative<meaning::Binding>(body_[id].meaning))
      return;
    const ScopeId variants = checker_.names.inside(owner);
    if (!variants || !checker_.names.find_in(variants, binding->name, Namespace::Values, variants))
      return;
    const std::string path = fmt::format("{}::{}", tree_[names_[owner].name], tree_[binding->name]);
    cx_.diagnostics
        .report(Code::invalid_pattern, binding->name.span,
                fmt::format("`{}` here is a new variable, not the variant", tree_[binding->name]))
        .help(fmt::format("to match the variant, write `{}`", path))
        .fix("match the variant", binding->name.span, path);
  }

  Context& cx_ = checker_.cx;
  bool is_library_ = names_.is_library(walk_.environment.scope);
};

}  // namespace

void check_final_types(BodyChecker& walk) { FinalTypes(walk).run(); }

}  // namespace gpuc::sema
