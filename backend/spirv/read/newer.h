// Enumerators that older SPIRV-Headers, such as Debian 12's, lack. A `switch` over one of their
// enums draws a warning for these, so they are tested with `==`.
#pragma once

#include <cstdint>
#include <spirv/unified1/spirv.hpp>

namespace gpuc::spirv {

inline constexpr auto kOpFma = static_cast<spv::Op>(4427);
inline constexpr auto kOpTypeCooperativeMatrix = static_cast<spv::Op>(4456);
inline constexpr auto kOpCooperativeMatrixLoad = static_cast<spv::Op>(4457);
inline constexpr auto kOpCooperativeMatrixStore = static_cast<spv::Op>(4458);
inline constexpr auto kOpCooperativeMatrixMulAdd = static_cast<spv::Op>(4459);
inline constexpr auto kOpCooperativeMatrixLength = static_cast<spv::Op>(4460);
inline constexpr auto kOpConstantCompositeReplicate = static_cast<spv::Op>(4461);
inline constexpr auto kOpSpecConstantCompositeReplicate = static_cast<spv::Op>(4462);
inline constexpr auto kOpCompositeConstructReplicate = static_cast<spv::Op>(4463);
inline constexpr auto kOpGroupNonUniformQuadAll = static_cast<spv::Op>(5110);
inline constexpr auto kOpGroupNonUniformQuadAny = static_cast<spv::Op>(5111);
inline constexpr auto kOpFDot2MixAcc32 = static_cast<spv::Op>(6916);
inline constexpr auto kOpFDot2MixAcc16 = static_cast<spv::Op>(6917);

inline constexpr auto kCapabilityFloat8Matrix = static_cast<spv::Capability>(4213);
inline constexpr auto kCapabilityBFloat16Dot = static_cast<spv::Capability>(5117);
inline constexpr auto kCapabilityBFloat16Matrix = static_cast<spv::Capability>(5118);
inline constexpr auto kCapabilityCooperativeMatrix = static_cast<spv::Capability>(6022);

inline constexpr auto kSaturatedToLargestFloat8 = static_cast<spv::Decoration>(4216);

/// The last operand of an `OpTypeFloat` that is not IEEE 754's.
inline constexpr uint32_t kEncodingBFloat16 = 0;
inline constexpr uint32_t kEncodingE4M3 = 4214;
inline constexpr uint32_t kEncodingE5M2 = 4215;

/// The operands of `OpCooperativeMatrixMulAddKHR`.
inline constexpr uint32_t kMatrixASigned = 1;
inline constexpr uint32_t kMatrixBSigned = 2;
inline constexpr uint32_t kMatrixCSigned = 4;
inline constexpr uint32_t kMatrixResultSigned = 8;
inline constexpr uint32_t kMatrixSaturates = 16;

}  // namespace gpuc::spirv
