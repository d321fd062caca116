#include "frontend/types/formula.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "frontend/types/intrinsics.h"
#include "frontend/types/operators.h"

namespace gpuc {
namespace {

constexpr uint32_t kDetailBits = 16;

/// Formulas share their parts, so the text of one can be exponentially long.
constexpr size_t kLongestFormulaText = 120;

class FormulaPrinter {
 public:
  explicit FormulaPrinter(const Types& types) : types_(types) {}

  void write(TypeId number) {
    if (text.size() > kLongestFormulaText) {
      if (!text.ends_with("...")) text += "...";
      return;
    }
    if (types_.kind(number) != TypeKind::Formula) return write_value(number);
    const Formula formula = formula_of(types_, number);
    switch (formula.op) {
      case FormulaOp::Constant: text += types_.text_of(number); return;
      case FormulaOp::Share: text += '_'; return;
      case FormulaOp::Unary:
        text += spelling(static_cast<UnaryOp>(formula.detail));
        return write_operand(formula.operands[0]);
      case FormulaOp::Binary:
        write_operand(formula.operands[0]);
        text += fmt::format(" {} ", spelling(static_cast<BinaryOp>(formula.detail)));
        return write_operand(formula.operands[1]);
      case FormulaOp::Cast:
        write_operand(formula.operands[0]);
        text += " as " + types_.name(scalar_type_of(types_, number));
        return;
      case FormulaOp::Select: return write_call("select", formula.operands);
      case FormulaOp::Intrinsic:
        return write_call(info(static_cast<Intrinsic>(formula.detail)).name, formula.operands);
    }
  }

  std::string text;

 private:
  void write_value(TypeId value) {
    const TypeId scalar = types_.arguments(value)[0];
    const uint64_t bits = types_.tag(value);
    text += scalar == ty::kF64 ? fmt::format("{}", std::bit_cast<double>(bits))
            : scalar == ty::kF32
                ? fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)))
                : types_.name(value);
  }

  void write_operand(TypeId number) {
    const bool has_operator = types_.kind(number) == TypeKind::Formula &&
                              (formula_of(types_, number).op == FormulaOp::Binary ||
                               formula_of(types_, number).op == FormulaOp::Cast);
    if (has_operator) text += '(';
    write(number);
    if (has_operator) text += ')';
  }

  void write_call(std::string_view name, std::span<const TypeId> operands) {
    text += name;
    for (std::string_view before = "("; const TypeId operand : operands) {
      text += std::exchange(before, ", ");
      write(operand);
    }
    text += ')';
  }

  const Types& types_;
};

template <class Test>
TypeId first_part(const Types& types, TypeId type, Test test) {
  if (!types.has_formulas() || type <= ty::kUnit) return {};
  if (test(type)) return type;
  if (const TypeId element = types[type].element) return first_part(types, element, test);
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    if (const TypeId found = first_part(types, types.member(type, i), test)) return found;
  }
  return {};
}

}  // namespace

Formula formula_of(const Types& types, TypeId formula) {
  const std::span<const TypeId> arguments = types.arguments(formula);
  const uint64_t tag = types.tag(formula);
  return {static_cast<FormulaOp>(tag >> kDetailBits), static_cast<uint16_t>(tag), arguments[0],
          arguments.subspan(1)};
}

TypeId make_formula(Types& types, const Formula& formula, std::string_view name) {
  std::vector<TypeId> arguments{formula.by_default};
  for (const TypeId operand : formula.operands) arguments.push_back(operand);
  const uint32_t tag = static_cast<uint32_t>(formula.op) << kDetailBits | formula.detail;
  return types.named(TypeKind::Formula, tag, name, arguments);
}

TypeId make_spec_constant(Types& types, uint32_t id, std::string_view name, TypeId by_default) {
  const std::array number{types.value(ty::kU32, id)};
  return make_formula(types, {FormulaOp::Constant, 0, by_default, number}, name);
}

TypeId make_share(Types& types, std::span<const TypeId> matrix_arguments) {
  return make_formula(types, {FormulaOp::Share, 0, types.value(ty::kU32, 1), matrix_arguments});
}

TypeId scalar_type_of(const Types& types, TypeId number) {
  const TypeId first = types.arguments(number)[0];
  return types.kind(number) == TypeKind::Formula ? types.arguments(first)[0] : first;
}

uint64_t default_bits(const Types& types, TypeId number) {
  return types.tag(types.kind(number) == TypeKind::Formula ? types.arguments(number)[0] : number);
}

std::string formula_text(const Types& types, TypeId number) {
  FormulaPrinter printer(types);
  printer.write(number);
  return std::move(printer.text);
}

uint32_t default_length(const Types& types, TypeId array) {
  const TypeId length = types.open_length(array);
  return length ? default_bits(types, length) : types[array].count;
}

bool is_share(const Types& types, TypeId type) {
  const TypeId length = types.open_length(type);
  return length && formula_of(types, length).op == FormulaOp::Share;
}

TypeId open_part(const Types& types, TypeId type) {
  return first_part(types, type, [&](TypeId part) {
    return types.open_length(part) || types.has_role(part, StructRole::Matrix);
  });
}

TypeId matrix_in(const Types& types, TypeId type) {
  return first_part(types, type,
                    [&](TypeId part) { return types.has_role(part, StructRole::Matrix); });
}

}  // namespace gpuc
