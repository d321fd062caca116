#include "backend/emit/images.h"

#include <fmt/format.h>

#include <vector>

#include "backend/emit/aggregates.h"
#include "backend/emit/operators.h"

namespace gpuc::backend {
namespace {

using namespace spv;

/// Why Vulkan has no such image, or nothing.
std::string_view fault_in(const ImageInfo& image) {
  const ImageDim dim = image.dim;
  if (dim == ImageDim::Rect)
    return "Vulkan has no `rect` images: use `2D`, and a sampler with unnormalised coordinates";
  if (Types::bits(image.scalar) == 64) return "a texel's components have 32 bits";
  if (image.multisampled && dim != ImageDim::D2 && dim != ImageDim::Subpass) {
    return "only a 2D image or an input attachment can be multisampled";
  }
  if (image.arrayed && dim != ImageDim::D1 && dim != ImageDim::D2 && dim != ImageDim::Cube) {
    return "only a 1D, 2D or cube image can have layers";
  }
  return {};
}

bool is_projective(Op op) {
  return OpImageSampleProjImplicitLod <= op && op <= OpImageSampleProjDrefExplicitLod;
}

bool compares_depth(Op op) {
  return op == OpImageSampleDrefImplicitLod || op == OpImageSampleDrefExplicitLod ||
         op == OpImageSampleProjDrefImplicitLod || op == OpImageSampleProjDrefExplicitLod ||
         op == OpImageDrefGather;
}

bool is_gather(Op op) { return op == OpImageGather || op == OpImageDrefGather; }
bool takes_sampler(Op op) { return op < OpImageFetch || is_gather(op) || op == OpImageQueryLod; }
bool takes_texel_coordinate(Op op) {
  return op == OpImageFetch || op == OpImageRead || op == OpImageWrite;
}

/// One image operation: its checks, and then its instruction.
class ImageOperation {
 public:
  ImageOperation(Body& body, const IntrinsicCall& call)
      : body_(body),
        call_(call),
        op_(call.opcode),
        held_(without_idle_sampler(body.cx.types, call.places[0].shape.type)),
        is_combined_(body.cx.types.kind(held_) == TypeKind::SampledImage),
        type_(is_combined_ ? body.cx.types[held_].element : held_),
        image_(body.cx.types.image_info(type_)),
        values_(call.values.begin(), call.values.end()) {}

  Value emit() {
    if (const std::string_view needed = needed_image(); !needed.empty()) {
      report(fmt::format("`{}` needs {}", call_.name, needed));
    } else if (check_coordinate() && check_texel() && check_constants()) {
      return instruction();
    }
    return no_result(body_, call_.result);
  }

 private:
  bool reads_subpass() const {
    return info(call_.which).stages == Stages::Fragment && op_ == OpImageRead;
  }
  bool has_levels() const {
    return is_sampled(image_) && !image_.multisampled && image_.dim != ImageDim::Buffer;
  }

  /// The operands that come before the mask of optional ones.
  size_t own_operands() const {
    if (op_ >= OpImageQuerySizeLod) return values_.size();
    return compares_depth(op_) || op_ == OpImageGather || op_ == OpImageWrite ? 2 : 1;
  }
  bool has_offset() const {
    const size_t named = call_.form == Form::Image ? 0 : call_.form == Form::ImageGrad ? 2 : 1;
    return values_.size() > own_operands() + named;
  }

  /// The kind of image that the operation needs and this is not, or nothing.
  std::string_view needed_image() const {
    const ImageDim dim = image_.dim;
    if (reads_subpass() != (dim == ImageDim::Subpass)) {
      return reads_subpass() ? "an input attachment" : "an image other than an input attachment";
    }
    if (takes_texel_coordinate(op_)) return needed_for_texel();
    if (op_ == OpImageQuerySize) return {};
    if (op_ == OpImageQuerySamples) return image_.multisampled ? "" : "a multisampled image";
    if (!is_sampled(image_)) return "a `sampled` image";
    if (!has_levels()) return "an image that is neither multisampled nor a buffer";
    if (is_gather(op_) && dim != ImageDim::D2 && dim != ImageDim::Cube) return "a 2D or cube image";
    if (is_projective(op_) && (dim == ImageDim::Cube || image_.arrayed)) {
      return "an image that is neither a cube nor an array";
    }
    if (compares_depth(op_) && (dim == ImageDim::D3 || image_.scalar != ty::kF32)) {
      return "a 1D, 2D or cube image of `f32`";
    }
    return has_offset() && dim == ImageDim::Cube ? "an image other than a cube" : "";
  }

  std::string_view needed_for_texel() const {
    if (op_ != OpImageFetch && is_sampled(image_)) return "a storage image (`sampled=false`)";
    if (op_ == OpImageFetch && !is_sampled(image_)) return "a `sampled` image";
    if (op_ == OpImageFetch && image_.dim == ImageDim::Cube) return "an image other than a cube";
    if (image_.multisampled != (call_.form == Form::ImageSample)) {
      return image_.multisampled ? "the index of a sample, for a multisampled image"
                                 : "a multisampled image";
    }
    return call_.form == Form::ImageLod && !has_levels() ? "an image other than a buffer" : "";
  }

  void report(std::string message) {
    body_.emitter.report(Code::wrong_image_kind, std::move(message))
        .here(fmt::format("the image is `{}`", body_.cx.types.name(type_)));
  }

  bool check_coordinate() {
    if (!takes_texel_coordinate(op_)) return true;
    if (reads_subpass()) return ignore_coordinate();
    // A cube's third component counts both faces and layers.
    constexpr uint32_t kAxes[] = {1, 2, 3, 3, 2, 1, 2};
    const bool has_layer = image_.arrayed && image_.dim != ImageDim::Cube;
    const uint32_t needed = kAxes[static_cast<size_t>(image_.dim)] + (has_layer ? 1 : 0);
    if (body_.width(values_[0].type) == needed) return true;
    report(fmt::format("`{}` needs a coordinate with {} component{} here, and has `{}`", call_.name,
                       needed, needed == 1 ? "" : "s", body_.cx.types.name(values_[0].type)));
    return false;
  }

  bool ignore_coordinate() {
    if (values_[0].constant != body_.integer(values_[0].type, 0).constant) {
      body_.emitter
          .report(Code::subpass_coordinate_ignored,
                  fmt::format("`{}` ignores its coordinate", call_.name))
          .note("Vulkan reads an input attachment only at the fragment's own position")
          .help("pass `IVec2::ZERO`");
    }
    values_[0] = body_.integer(body_.cx.types.vector(ty::kI32, 2), 0);
    return true;
  }

  bool check_texel() {
    if (op_ != OpImageWrite || body_.cx.types.scalar_of(values_[1].type) == image_.scalar)
      return true;
    const Types& types = body_.cx.types;
    report(fmt::format("`{}` needs a texel of `{}` here, and has `{}`", call_.name,
                       types.name(image_.scalar), types.name(values_[1].type)));
    return false;
  }

  bool check_constants() {
    if (has_offset() && !require_constant(body_, call_, values_.back(), "the offset")) return false;
    if (op_ != OpImageGather) return true;
    if (!require_constant(body_, call_, values_[1], "the component")) return false;
    if (body_.cx.constants[values_[1].constant].bits < 4) return true;
    report_invalid(body_, call_, values_[1], "the component", "from 0 to 3");
    return false;
  }

  /// The image, with or without its sampler as the instruction wants it.
  SpvId load_image() {
    Declarations& declarations = body_.declarations;
    const Pointer& image = call_.places[0];
    const SpvId loaded = load(body_, image);
    if (takes_sampler(op_) == is_combined_) return loaded;
    const SpvId image_type = declarations.type(type_);
    SpvId result = 0;
    if (is_combined_) {
      result = body_.raw(OpImage, image_type, {loaded});
    } else {
      const SpvId combined = body_.emitter.writer.intern(OpTypeSampledImage, 0, {image_type});
      result = body_.raw(OpSampledImage, combined, {loaded, load(body_, call_.places[1])});
    }
    if (image.non_uniform || call_.places.back().non_uniform) {
      body_.emitter.writer.decorate(result, DecorationNonUniform);
    }
    return result;
  }

  uint32_t operand_mask() const {
    constexpr uint32_t kMasks[] = {ImageOperandsMaskNone, ImageOperandsBiasMask,
                                   ImageOperandsLodMask, ImageOperandsGradMask,
                                   ImageOperandsSampleMask};
    const uint32_t named =
        kMasks[static_cast<size_t>(call_.form) - static_cast<size_t>(Form::Image)];
    return has_offset() ? named | ImageOperandsConstOffsetMask : named;
  }

  TypeId whole_texel() const { return body_.cx.types.vector(image_.scalar, 4); }

  // The view may have any format, and a write must give each component that it has.
  Value padded(Value texel) {
    if (texel.type == whole_texel()) return texel;
    std::vector<Value> parts(5 - body_.width(texel.type), body_.integer(image_.scalar, 0));
    parts[0] = texel;
    return body_.op(OpCompositeConstruct, whole_texel(), parts);
  }

  void note_offset(Value offset) {
    constexpr int64_t kLeast = -8;
    constexpr int64_t kMost = 7;
    const Constants& constants = body_.cx.constants;
    for (uint32_t i = 0; i < body_.width(offset.type); ++i) {
      const int64_t texels = constants.integer(
          body_.width(offset.type) == 1 ? offset.constant : constants.member(offset.constant, i));
      if (texels == 0) continue;
      const std::string limit = fmt::format("{}Texel{}Offset", texels < 0 ? "min" : "max",
                                            is_gather(op_) ? "Gather" : "");
      body_.emitter.needs.add_limit(limit, texels);
      if (kLeast <= texels && texels <= kMost) continue;
      body_.emitter
          .report(Code::large_texel_offset,
                  fmt::format("an offset of {} texels works only on some devices", texels))
          .here(fmt::format("the device's `{}` must reach {}", limit, texels))
          .help(fmt::format("keep it from {} to {}, or add it to the coordinate", kLeast, kMost));
    }
  }

  void note_use() {
    Needs& needs = body_.emitter.needs;
    if (op_ >= OpImageQuerySizeLod) needs.add(Need::ImageQuery);
    if (reads_subpass() || (op_ != OpImageRead && op_ != OpImageWrite)) return;
    Variable& variable = body_.emitter.variables[call_.places[0].global];
    (op_ == OpImageRead ? variable.is_read : variable.is_written) = true;
    if (image_.format == ImageFormatUnknown) {
      needs.add(op_ == OpImageRead ? Need::ReadWithoutFormat : Need::WriteWithoutFormat);
    }
  }

  Value instruction() {
    if (has_offset()) note_offset(values_.back());
    if (op_ == OpImageQuerySize && has_levels()) {
      op_ = OpImageQuerySizeLod;
      values_.push_back(body_.integer(ty::kU32, 0));
    }
    if (op_ == OpImageWrite) values_[1] = padded(values_[1]);
    note_use();
    std::vector<uint32_t> operands = {load_image()};
    for (size_t i = 0; i < values_.size(); ++i) {
      if (i == own_operands()) operands.push_back(operand_mask());
      operands.push_back(body_.id(values_[i]));
    }
    if (op_ == OpImageWrite) {
      body_.code.add(op_, {}, operands);
      return no_result(body_, call_.result);
    }
    // SPIR-V gives four components, however few the image has.
    const bool gives_texel = op_ < OpImageWrite && !compares_depth(op_);
    const TypeId type = gives_texel ? whole_texel() : call_.result;
    const Value result{type, body_.raw(op_, body_.declarations.type(type), {}, operands)};
    return type == call_.result ? result : swizzle(body_, call_.result, result, 0x03020100);
  }

  Body& body_;
  const IntrinsicCall& call_;
  Op op_;
  TypeId held_;
  bool is_combined_;
  TypeId type_;
  ImageInfo image_;
  std::vector<Value> values_;
};

}  // namespace

bool check_descriptor(Emitter& emitter, TypeId type) {
  const Types& types = emitter.cx.types;
  const TypeKind kind = types.kind(type);
  if (kind == TypeKind::Sampler || kind == TypeKind::AccelerationStructure) return true;
  const TypeId image = kind == TypeKind::SampledImage ? types[type].element : type;
  std::string_view fault = fault_in(types.image_info(image));
  if (kind == TypeKind::SampledImage && !is_sampled(types.image_info(image))) {
    fault = "only a `sampled` image can be combined with a sampler";
  }
  if (fault.empty()) return true;
  emitter
      .report(Code::wrong_image_kind,
              fmt::format("there is no descriptor of `{}`", types.name(type)))
      .note(std::string(fault));
  return false;
}

bool is_storage_image(const Types& types, TypeId type) {
  if (types.kind(type) != TypeKind::Image) return false;
  const ImageInfo& image = types.image_info(type);
  return !is_sampled(image) && image.dim != ImageDim::Subpass;
}

Value emit_image(Body& body, const IntrinsicCall& call) {
  return ImageOperation(body, call).emit();
}

}  // namespace gpuc::backend
