// Brings the many image instructions and their optional operands down to one kind of step.
#include <cmath>
#include <span>
#include <string>

#include "backend/device/sim/decode/decoder.h"

namespace gpuc::sim {
namespace {

struct Form {
  ImageVerb verb;
  bool has_coordinate = true;
  /// A depth reference, or the texel to write.
  bool has_value = false;
  bool is_projective = false;
  bool has_implicit_level = false;
};

std::optional<Form> form_of(spv::Op opcode) {
  using enum ImageVerb;
  switch (opcode) {
    case spv::OpImageSampleImplicitLod: return Form{.verb = Sample, .has_implicit_level = true};
    case spv::OpImageSampleExplicitLod: return Form{.verb = Sample};
    case spv::OpImageSampleDrefImplicitLod:
      return Form{.verb = Sample, .has_value = true, .has_implicit_level = true};
    case spv::OpImageSampleDrefExplicitLod: return Form{.verb = Sample, .has_value = true};
    case spv::OpImageSampleProjImplicitLod:
      return Form{.verb = Sample, .is_projective = true, .has_implicit_level = true};
    case spv::OpImageSampleProjExplicitLod: return Form{.verb = Sample, .is_projective = true};
    case spv::OpImageSampleProjDrefImplicitLod:
      return Form{
          .verb = Sample, .has_value = true, .is_projective = true, .has_implicit_level = true};
    case spv::OpImageSampleProjDrefExplicitLod:
      return Form{.verb = Sample, .has_value = true, .is_projective = true};
    case spv::OpImageGather: return Form{.verb = Gather};
    case spv::OpImageDrefGather: return Form{.verb = Gather, .has_value = true};
    case spv::OpImageQueryLod: return Form{.verb = QueryLod, .has_implicit_level = true};
    case spv::OpImageFetch:
    case spv::OpImageRead: return Form{.verb = Read};
    case spv::OpImageWrite: return Form{.verb = Write, .has_value = true};
    case spv::OpImageTexelPointer: return Form{.verb = Point};
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: return Form{.verb = QuerySize, .has_coordinate = false};
    case spv::OpImageQueryLevels: return Form{.verb = QueryLevels, .has_coordinate = false};
    case spv::OpImageQuerySamples: return Form{.verb = QuerySamples, .has_coordinate = false};
    default: return std::nullopt;
  }
}

/// The instruction that a sparse one does, beside telling whether its texels are resident.
spv::Op without_residency(spv::Op opcode) {
  constexpr uint32_t kToPlain = spv::OpImageSparseSampleImplicitLod - spv::OpImageSampleImplicitLod;
  if (opcode == spv::OpImageSparseRead) return spv::OpImageRead;
  const bool is_sparse =
      opcode >= spv::OpImageSparseSampleImplicitLod && opcode <= spv::OpImageSparseDrefGather;
  return is_sparse ? static_cast<spv::Op>(opcode - kToPlain) : opcode;
}

/// Of an image, a sampled image or a pointer to an image.
ImageShape shape_of(const Decoder& decoder, uint32_t id) {
  const Instruction* type = &decoder.module.type_of(id);
  if (type->opcode == spv::OpTypePointer) type = &decoder.module.def(type->operand(1));
  if (type->opcode == spv::OpTypeSampledImage) type = &decoder.module.def(type->operand(0));
  const Type& texel = decoder.types[type->operand(0)];
  if (texel.format == Format::Wide) lacks("images of 64-bit integers");
  return {.dim = static_cast<spv::Dim>(type->operand(1)),
          .format = static_cast<spv::ImageFormat>(type->operand(6)),
          .is_arrayed = type->operand(3) != 0,
          .is_integer = !texel.is_float};
}

/// SPIR-V lets nothing but a copy stand between an `OpSampledImage` and its use.
Reg sampler_of(Decoder& decoder, uint32_t id) {
  const Instruction* source = &decoder.module.def(id);
  while (source->opcode == spv::OpCopyObject) source = &decoder.module.def(source->operand(0));
  return decoder.value(source->opcode == spv::OpSampledImage ? source->operand(1) : id)[0];
}

class ImageDecoder {
 public:
  ImageDecoder(Decoder& decoder, const Instruction& in, Form form)
      : decoder_(decoder), builder_(decoder.builder), in_(in), form_(form), rest_(in.operands) {}

  Value decode() {
    step_.verb = form_.verb;
    step_.shape = shape_of(decoder_, rest_[0]);
    step_.sampler = sampler_of(decoder_, rest_[0]);
    // A pointer to an image ends with its descriptor.
    step_.image = take().back();
    step_.least_level = builder_.real(-INFINITY).low;
    if (form_.has_coordinate) coordinate_ = take();
    if (form_.has_value) value_ = take();
    if (without_residency(in_.opcode) == spv::OpImageGather || form_.verb == ImageVerb::Point)
      step_.part = take()[0];
    if (in_.opcode == spv::OpImageQuerySizeLod) step_.level = take()[0];
    if (form_.is_projective) project();
    if (form_.has_implicit_level) differentiate();
    if (!rest_.empty()) take_optional_operands();

    step_.coordinate = builder_.list(coordinate_);
    step_.value = builder_.list(value_);
    step_.gradients = builder_.list(gradients_);
    if (form_.verb == ImageVerb::Point) {
      step_.result_words = 1;
    } else if (form_.verb != ImageVerb::Write) {
      step_.result_words = decoder_.types[in_.type].words - (is_sparse() ? 1 : 0);
    }
    if (step_.result_words > 4) lacks("image queries of 64 bits");
    step_.result = builder_.allocate(step_.result_words);
    builder_.emit(step_);
    if (form_.verb == ImageVerb::Point) return {step_.result, step_.image};
    const Value texel = in_a_row(step_.result, step_.result_words);
    return is_sparse() ? with_residency(texel) : texel;
  }

 private:
  bool is_sparse() const { return without_residency(in_.opcode) != in_.opcode; }

  /// A residency code is 1 if the texels are there, and 0 if they are not.
  Value with_residency(const Value& texel) {
    step_.verb = ImageVerb::QueryResidency;
    step_.result_words = 1;
    step_.result = builder_.allocate(1);
    builder_.emit(step_);
    Value both = builder_.select({step_.result}, texel, Value(texel.size(), kZero));
    both.insert(both.begin(), step_.result);
    return both;
  }

  const Value& take() {
    const uint32_t id = std::exchange(rest_, rest_.subspan(1))[0];
    if (decoder_.type_of(id).format == Format::Wide &&
        decoder_.type_of(id).kind != spv::OpTypePointer)
      lacks("image operands of 64 bits");
    return decoder_.value(id);
  }

  void project() {
    const uint32_t axes = step_.shape.sampled_axes();
    const Real divisor{&builder_, {coordinate_[axes]}};
    coordinate_.resize(axes);
    for (Value* value : {&coordinate_, &value_}) {
      for (Reg& word : *value) word = (Real{&builder_, {word}} / divisor).scalar.low;
    }
  }

  /// A quad has one level of detail, as on most GPUs.
  void differentiate() {
    for (const uint32_t axis_bit : {kAlongX, kAlongY}) {
      for (uint32_t i = 0; i < step_.shape.sampled_axes(); ++i) {
        gradients_.push_back(builder_.derivative(coordinate_[i], axis_bit, true));
      }
    }
  }

  /// They follow their mask in the order of its bits.
  void take_optional_operands() {
    const uint32_t mask = std::exchange(rest_, rest_.subspan(1))[0];
    for (uint32_t bit = 0; bit < 32; ++bit) {
      if ((mask >> bit & 1) != 0) take_operand(bit);
    }
  }

  void take_operand(uint32_t bit) {
    switch (bit) {
      case spv::ImageOperandsBiasShift:
      case spv::ImageOperandsLodShift:
        if (form_.verb == ImageVerb::Gather) lacks("gathering from a chosen level");
        step_.level = take()[0];
        break;
      case spv::ImageOperandsGradShift:
        gradients_ = take();
        for (const Reg word : take()) gradients_.push_back(word);
        break;
      case spv::ImageOperandsConstOffsetShift:
      case spv::ImageOperandsOffsetShift:
      case spv::ImageOperandsConstOffsetsShift:
      case spv::ImageOperandsOffsetsShift: step_.offsets = builder_.list(take()); break;
      case spv::ImageOperandsSampleShift: step_.part = take()[0]; break;
      case spv::ImageOperandsMinLodShift: step_.least_level = take()[0]; break;
      case spv::ImageOperandsMakeTexelAvailableShift:
      case spv::ImageOperandsMakeTexelVisibleShift: take(); break;
      case spv::ImageOperandsNonPrivateTexelShift:
      case spv::ImageOperandsVolatileTexelShift:
      case spv::ImageOperandsSignExtendShift:
      case spv::ImageOperandsZeroExtendShift:
      case spv::ImageOperandsNontemporalShift: break;
      default: lacks("image operand " + std::to_string(bit));
    }
  }

  Decoder& decoder_;
  Builder& builder_;
  const Instruction& in_;
  Form form_;
  std::span<const uint32_t> rest_;
  ImageOperation step_{};
  Value coordinate_;
  Value value_;
  Value gradients_;
};

}  // namespace

Decoded decode_image(Decoder& decoder, const Instruction& in) {
  if (in.opcode == spv::OpImageSparseTexelsResident) return decoder.value(in.operand(0));
  const auto form = form_of(without_residency(in.opcode));
  if (!form) return std::nullopt;
  return ImageDecoder(decoder, in, *form).decode();
}

}  // namespace gpuc::sim
