// What goes from one width to another: lossless conversions, bytes, and wide products.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

using enum Scalar;

/// Whether Rust, or glam for a vector, has a `From` between the two.
bool converts_from(Type to, Type from) {
  const auto is_size = [](Type type) { return type.with_sign(false).scalar == Usize; };
  if (is_size(from) || from.bits() >= to.bits() || to.max() < from.max() || to.min() > from.min()) {
    return false;
  }
  if (is_size(to))
    return !from.is_float() && from.bits() <= 16 && (to.scalar != Isize || from.scalar != U16);
  if (from.is_float()) return to.is_float();
  return !to.is_float() || to.rows == 1 || from.bits() == 32;
}

void lossless_conversions(const Inputs& in, Table& table) {
  for (const Type from : types(all_numbers(), {in.type.rows})) {
    if (!converts_from(in.type, from) || from.is_padded == true) continue;
    const std::string narrowed =
        from.rows == 1 ? "a as " + from.name() : fmt::format("a.as_{}()", from.constructor());
    Value expected = cast(in.type, in.a, from.scalar);
    for (Number& number : expected.numbers) number = from_bits(from, to_bits(from, number));
    table.exact(fmt::format("T::from({})", narrowed), expected.as(Own));
  }
  if (in.type.rows == 1 || in.type.is_float()) return;
  const Type bytes{I8, in.type.rows};
  const auto fits = [&](Number each) { return bytes.min() <= each && each <= bytes.max(); };
  table.exact(fmt::format("{}::try_from(a).is_ok()", bytes.name()),
              std::ranges::all_of(std::span(in.a.numbers).first(in.type.rows), fits));
}

void byte_methods(const Inputs& in, Table& table) {
  const uint64_t bits = to_bits(in.type, in.a[0]);
  const uint32_t count = in.type.bits() / 8;
  const uint32_t at = static_cast<uint32_t>(in.word[0]) % count;
  const auto byte = [&](uint32_t index) {
    return when(!std::isnan(in.a[0]), Value(bits >> 8 * index & 0xff).as(U8));
  };
  const std::string index = fmt::format("[word as usize % {}]", count);
  table.exact("a.to_le_bytes()" + index, byte(at));
  table.exact("a.to_ne_bytes()" + index, byte(at));
  table.exact("a.to_be_bytes()" + index, byte(count - 1 - at));
  table.exact("T::from_le_bytes(a.to_le_bytes())", in.a);
  table.exact("T::from_ne_bytes(a.to_le_bytes())", in.a);
  table.exact("T::from_be_bytes(a.to_be_bytes())", in.a);
}

void half_names(const Inputs& in, Table& table) {
  table.exact("(T::ZERO, T::NEG_ZERO, T::ONE, T::NEG_ONE)", {0, -0.0L, 1, -1});
  table.exact("(a.to_f32(), a.to_f32_const(), a.to_f64())",
              {in.a.as(F32), in.a.as(F32), in.a.as(F64)});
  const Number product = in.a[0] * in.x[0];
  table.exact("T::from_f32(a as f32 * x as f32)", product);
  table.exact("T::from_f32_const(a as f32 * x as f32)", product);
  table.exact("half::f16::from_f64(a as f64 * x as f64)", product);
}

void wide_products(const Inputs& in, Table& table) {
  using Bits = unsigned __int128;
  const auto bits = [](const Value& value) {
    return static_cast<Bits>(static_cast<__int128>(value[0]));
  };
  const Type low = in.type.with_sign(false);
  const Bits exact = bits(in.a) * bits(in.b);
  table.exact("a.widening_mul(b)", {Value(from_bits(low, exact)).as(low.scalar),
                                    from_bits(in.type, exact >> in.type.bits())});
}

void carrying_products(const Inputs& in, Table& table) {
  const auto bits = [](const Value& value) { return static_cast<unsigned __int128>(value[0]); };
  const auto add = [&](std::string_view call, unsigned __int128 exact) {
    table.exact(call, {from_bits(in.type, exact), from_bits(in.type, exact >> in.type.bits())});
  };
  add("a.carrying_mul(b, c)", bits(in.a) * bits(in.b) + bits(in.c));
  add("a.carrying_mul_add(b, c, a)", bits(in.a) * bits(in.b) + bits(in.c) + bits(in.a));
}

/// The rows of one kind of dot product, whose sum starts from `word`.
void add_dot(const Inputs& in, Table& table, const std::string& plain,
             const std::string& saturating, Type type, Number exact) {
  const Number wrapped = from_bits(type, to_bits(type, exact));
  const Number start = from_bits(type, static_cast<uint32_t>(in.word[0]));
  table.exact(plain + ")", Value(wrapped).as(type.scalar));
  table.exact(saturating + ", word as _)",
              Value(std::clamp(wrapped + start, type.min(), type.max())).as(type.scalar));
}

void dot_products(const Inputs& in, Table& table) {
  const bool is_signed = in.type.is_signed();
  const Type result{is_signed ? I32 : U32};
  const bool packs = in.type.bits() == 8 && in.type.rows == 4;
  const auto add_packed = [&](std::string_view kinds, Number exact) {
    const std::string_view words = "(bytemuck::cast(a), bytemuck::cast(b)";
    add_dot(in, table, fmt::format("dot4_{}_packed{}", kinds, words),
            fmt::format("dot4_{}_packed_saturating_add{}", kinds, words), result, exact);
  };
  add_dot(in, table, "a.widening_dot(b", "a.saturating_dot_add(b", result, dot(in.a, in.b));
  if (packs) add_packed(is_signed ? "i8" : "u8", dot(in.a, in.b));
  if (!is_signed) return;
  const Type other = in.type.with_sign(false);
  Value positive = in.b;
  for (Number& number : positive.numbers) number = to_bits(other, number);
  const std::string operand = fmt::format("(b.as_{}()", other.constructor());
  add_dot(in, table, "a.widening_dot_unsigned" + operand, "a.saturating_dot_unsigned_add" + operand,
          result, dot(in.a, positive));
  if (packs) add_packed("i8_u8", dot(in.a, positive));
}

}  // namespace

std::vector<Suite> width_suites() {
  std::vector<Type> holders = types(all_numbers(), {1, 2, 3, 4});
  std::erase_if(holders,
                [](Type type) { return type.rows == 1 ? type.bits() == 8 : type.scalar == F16; });
  return {{"lossless conversions", holders, lossless_conversions},
          {"bytes", types(all_numbers(), {1}), byte_methods},
          {"names of `half`", types({F16}, {1}), half_names},
          {"wide products", types(all_integers(), {1, 2, 3, 4}), wide_products, true},
          {"carrying products", types({U8, U16, U32, Usize, U64}, {1}), carrying_products},
          {"dot products", types({U8, I8, U16, I16}, {2, 3, 4}), dot_products}};
}

}  // namespace gpuc::test::library
