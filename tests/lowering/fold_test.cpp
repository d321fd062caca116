// The expected values are those that Rust gives in release mode.
#include "frontend/values/fold.h"

#include <doctest/doctest.h>

#include <cmath>

namespace gpuc {
namespace {

struct Fixture {
  Types types;
  Constants constants;
  Folder fold{types, constants};

  ConstId i32(int32_t value) { return constants.scalar(ty::kI32, value); }
  ConstId u32(uint32_t value) { return constants.scalar(ty::kU32, value); }
  ConstId i64(int64_t value) { return constants.scalar(ty::kI64, value); }
  ConstId u64(uint64_t value) { return constants.scalar(ty::kU64, value); }
  ConstId f32(float value) { return constants.real(ty::kF32, value); }
  ConstId vector(std::vector<ConstId> parts) {
    return constants.aggregate(types.vector(constants[parts[0]].type, parts.size()), parts);
  }
  ConstId vec2(float x, float y) { return vector({f32(x), f32(y)}); }
  ConstId mat2(ConstId x, ConstId y) {
    return constants.aggregate(types.matrix(types.vector(ty::kF32, 2), 2), {{x, y}});
  }
  ConstId same(BinaryOp op, ConstId a, ConstId b) {
    return fold.binary(op, a, b, constants[a].type);
  }
  ConstId call(Intrinsic which, std::vector<ConstId> operands, TypeId result) {
    return fold.intrinsic(which, operands, result);
  }
};

TEST_CASE_FIXTURE(Fixture, "integers wrap, shifts are masked, and a panic gives nothing") {
  CHECK(same(BinaryOp::Add, i32(INT32_MAX), i32(1)) == i32(INT32_MIN));
  CHECK(same(BinaryOp::Mul, i64(INT64_MIN), i64(-1)) == i64(INT64_MIN));
  CHECK(fold.unary(UnaryOp::Neg, i32(INT32_MIN)) == i32(INT32_MIN));
  CHECK(same(BinaryOp::Shl, u32(1), u64(33)) == u32(2));
  CHECK(same(BinaryOp::Shr, i64(-8), i32(-63)) == i64(-4));
  CHECK(same(BinaryOp::Shr, u32(0x8000'0000), u32(31)) == u32(1));
  CHECK(same(BinaryOp::Rem, i32(-7), i32(3)) == i32(-1));
  CHECK(same(BinaryOp::Div, u64(UINT64_MAX), u64(UINT64_MAX)) == u64(1));
  CHECK_FALSE(same(BinaryOp::Div, u32(1), u32(0)));
  CHECK_FALSE(same(BinaryOp::Rem, i64(INT64_MIN), i64(-1)));
  CHECK_FALSE(same(BinaryOp::Div, vector({u32(1), u32(1)}), vector({u32(1), u32(0)})));
}

TEST_CASE_FIXTURE(Fixture, "casts saturate, extend by the source's sign, and round once") {
  CHECK(fold.cast(f32(NAN), ty::kI32) == i32(0));
  CHECK(fold.cast(f32(-1.5F), ty::kU32) == u32(0));
  CHECK(fold.cast(f32(-1.5F), ty::kI32) == i32(-1));
  CHECK(fold.cast(f32(INFINITY), ty::kU64) == u64(UINT64_MAX));
  CHECK(fold.cast(f32(-1e30F), ty::kI64) == i64(INT64_MIN));
  CHECK(fold.cast(i32(-1), ty::kU64) == u64(UINT64_MAX));
  CHECK(fold.cast(u32(UINT32_MAX), ty::kI64) == i64(UINT32_MAX));
  CHECK(fold.cast(u64(0x1000'0010'0000'0001), ty::kF32) == f32(0x1.000002p60F));
}

TEST_CASE_FIXTURE(Fixture, "aggregates compare by value, and matrices multiply by columns") {
  const auto equal = [&](ConstId a, ConstId b) {
    return fold.binary(BinaryOp::Eq, a, b, ty::kBool);
  };
  CHECK(equal(vec2(0.0F, 0.0F), vec2(0.0F, -0.0F)) == Constants::kTrue);
  CHECK(equal(vec2(NAN, 1), vec2(NAN, 1)) == Constants::kFalse);
  const ConstId m = mat2(vec2(1, 2), vec2(3, 4));
  CHECK(fold.binary(BinaryOp::Mul, m, vec2(5, 6), types.vector(ty::kF32, 2)) == vec2(23, 34));
  CHECK(same(BinaryOp::Mul, m, mat2(vec2(5, 6), vec2(7, 8))) == mat2(vec2(23, 34), vec2(31, 46)));
  CHECK(same(BinaryOp::Mul, m, f32(2)) == mat2(vec2(2, 4), vec2(6, 8)));
  CHECK(call(Intrinsic::transpose, {m}, types.matrix(types.vector(ty::kF32, 2), 2)) ==
        mat2(vec2(1, 3), vec2(2, 4)));
}

TEST_CASE_FIXTURE(Fixture, "an intrinsic folds only where it has one right answer") {
  const ConstId mixed = vector({Constants::kTrue, Constants::kFalse});
  CHECK(call(Intrinsic::any, {mixed}, ty::kBool) == Constants::kTrue);
  CHECK(call(Intrinsic::all, {mixed}, ty::kBool) == Constants::kFalse);
  CHECK(call(Intrinsic::select, {mixed, vec2(1, 2), vec2(3, 4)}, types.vector(ty::kF32, 2)) ==
        vec2(1, 4));
  CHECK(call(Intrinsic::bit_cast, {vector({u32(1), u32(2)})}, ty::kU64) == u64(0x2'0000'0001));
  CHECK(call(Intrinsic::n_min, {f32(NAN), f32(2)}, ty::kF32) == f32(2));
  CHECK(call(Intrinsic::s_min, {i32(-1), i32(1)}, ty::kI32) == i32(-1));
  CHECK(call(Intrinsic::find_msb, {u32(0)}, ty::kU32) == u32(UINT32_MAX));
  CHECK(call(Intrinsic::round_even, {f32(2.5F)}, ty::kF32) == f32(2));
  CHECK_FALSE(call(Intrinsic::u_clamp, {u32(1), u32(3), u32(2)}, ty::kU32));
  CHECK_FALSE(call(Intrinsic::sin, {f32(1)}, ty::kF32));
}

}  // namespace
}  // namespace gpuc
