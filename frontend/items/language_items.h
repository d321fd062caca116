// The items of the standard library that the language itself relies on: `a + b` calls `Add::add`,
// and `#[derive(Clone)]` writes `Clone::clone`. The compiler knows no other by name.
#pragma once

#include <cstdint>
#include <string_view>

#include "frontend/types/operators.h"

namespace gpuc::sema {

// clang-format off
/// The first three rows are in the order of `BinaryOp`.
enum class Lang : uint8_t {
  Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr,
  Eq, Ne, Lt, Le, Gt, Ge,
  AddAssign, SubAssign, MulAssign, DivAssign, RemAssign,
  BitAndAssign, BitOrAssign, BitXorAssign, ShlAssign, ShrAssign,
  Neg, Not, Index, IndexMut, IndexOutput, Deref, DerefMut, DerefTarget,
  Some, None, Ok, Err, Message,
  PartialCmp, Cmp, Clone, Copy, Default, From, Into, Sized, AnyImage,
  Fn, FnMut, FnOnce, FnOutput, Closure, ForLoop, IntoItem,
  RangeFull, RangeFrom, RangeTo, Range, RangeToInclusive, RangeInclusive,
};

/// A variant has its enum for a `trait`.
struct LangName {
  std::string_view trait;
  std::string_view member;
};

inline constexpr LangName kLangNames[] = {
    {"Add", "add"}, {"Sub", "sub"}, {"Mul", "mul"}, {"Div", "div"}, {"Rem", "rem"},
    {"BitAnd", "bitand"}, {"BitOr", "bitor"}, {"BitXor", "bitxor"}, {"Shl", "shl"}, {"Shr", "shr"},
    {"PartialEq", "eq"}, {"PartialEq", "ne"},
    {"PartialOrd", "lt"}, {"PartialOrd", "le"}, {"PartialOrd", "gt"}, {"PartialOrd", "ge"},
    {"AddAssign", "add_assign"}, {"SubAssign", "sub_assign"}, {"MulAssign", "mul_assign"},
    {"DivAssign", "div_assign"}, {"RemAssign", "rem_assign"}, {"BitAndAssign", "bitand_assign"},
    {"BitOrAssign", "bitor_assign"}, {"BitXorAssign", "bitxor_assign"},
    {"ShlAssign", "shl_assign"}, {"ShrAssign", "shr_assign"},
    {"Neg", "neg"}, {"Not", "not"}, {"Index", "index"}, {"IndexMut", "index_mut"}, {"Index", "Output"},
    {"Deref", "deref"}, {"DerefMut", "deref_mut"}, {"Deref", "Target"},
    {"Option", "Some"}, {"Option", "None"}, {"Result", "Ok"}, {"Result", "Err"}, {"Message"},
    {"PartialOrd", "partial_cmp"}, {"Ord", "cmp"}, {"Clone", "clone"}, {"Copy"}, {"Default", "default"}, {"From", "from"}, {"Into", "into"},
    {"Sized"}, {"AnyImage"},
    {"Fn", "__call"}, {"FnMut", "__call_mut"}, {"FnOnce", "__call_once"}, {"FnOnce", "Output"}, {"Closure"},
    {"IntoIterator", "__for_loop"}, {"IntoIterator", "Item"},
    {"RangeFull"}, {"RangeFrom"}, {"RangeTo"}, {"Range"}, {"RangeToInclusive"}, {"RangeInclusive"},
};
// clang-format on

constexpr const LangName& name_of(Lang item) { return kLangNames[static_cast<size_t>(item)]; }
constexpr Lang method_of(BinaryOp op) { return static_cast<Lang>(op); }
constexpr Lang method_of(UnaryOp op) { return op == UnaryOp::Neg ? Lang::Neg : Lang::Not; }
constexpr Lang assigning_method_of(BinaryOp op) {
  return static_cast<Lang>(static_cast<int>(Lang::AddAssign) + static_cast<int>(op));
}

static_assert(method_of(BinaryOp::Ge) == Lang::Ge);
static_assert(assigning_method_of(BinaryOp::Shr) == Lang::ShrAssign);
static_assert(name_of(Lang::AnyImage).trait == "AnyImage");

}  // namespace gpuc::sema
