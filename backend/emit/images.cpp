#include "backend/emit/images.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "backend/emit/aggregates.h"
#include "backend/emit/memory_model.h"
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
bool takes_sampler(Op op) {
  return (OpImageSampleImplicitLod <= op && op < OpImageFetch) || is_gather(op) ||
         op == OpImageQueryLod;
}
bool takes_texel_coordinate(Op op) {
  return op == OpImageFetch || op == OpImageRead || op == OpImageWrite || op == OpImageTexelPointer;
}

Op with_depth(Op op) {
  constexpr uint32_t kToSample = OpImageSampleDrefImplicitLod - OpImageSampleImplicitLod;
  return op == OpImageGather ? OpImageDrefGather : static_cast<Op>(op + kToSample);
}

/// SPIR-V numbers the sparse instructions in the order of the plain ones, but for the read.
Op sparse_twin(Op op) {
  constexpr uint32_t kToSparse = OpImageSparseSampleImplicitLod - OpImageSampleImplicitLod;
  return op == OpImageRead ? OpImageSparseRead : static_cast<Op>(op + kToSparse);
}

/// The optional operands, in SPIR-V's order. One that is left out has no type.
struct ImageOptions {
  Value bias, level, dx, dy, offset, sample, least_level;
};

/// One image operation: its checks, and then its instruction.
class ImageOperation {
 public:
  ImageOperation(Body& body, const IntrinsicCall& call)
      : body_(body),
        call_(call),
        op_(call.form == Form::Atomic ? OpImageTexelPointer : call.opcode),
        held_(without_idle_sampler(body.cx.types, call.places[0].shape.type)),
        is_combined_(body.cx.types.kind(held_) == TypeKind::SampledImage),
        type_(is_combined_ ? body.cx.types[held_].element : held_),
        image_(body.cx.types.image_info(type_)),
        values_(call.values.begin(), call.values.end()) {
    take_options();
  }

  Value emit() { return check() ? instruction() : no_result(body_, call_.result); }

  Pointer point() {
    if (!check()) return {};
    const Pointer& image = call_.places[0];
    body_.emitter.variables[image.global].is_read = true;
    Declarations& declarations = body_.declarations;
    const SpvId type = declarations.pointer(StorageClassImage, declarations.type(image_.scalar));
    const SpvId sample = options_.sample.type ? body_.id(options_.sample) : declarations.u32(0);
    const SpvId id = body_.raw(op_, type, {image.id, body_.id(values_[0]), sample});
    if (image.non_uniform) body_.emitter.writer.decorate(id, DecorationNonUniform);
    return {id, {image_.scalar}, StorageClassImage, image.global, image.non_uniform};
  }

 private:
  bool check() {
    if (const std::string_view needed = needed_image(); !needed.empty()) {
      report(fmt::format("`{}` needs {}", call_.name, needed));
      return false;
    }
    return check_coordinate() && check_texel() && check_levels() && check_constants();
  }

  /// Takes the last value, which is nothing if it is `()`.
  Value pop() {
    const Value last = values_.back();
    values_.pop_back();
    return last.type == ty::kUnit ? Value() : last;
  }

  /// Leaves in `values_` the operands that come before the mask of optional ones.
  void take_options() {
    if (call_.form == Form::ImageBias) options_.bias = pop();
    if (call_.form == Form::ImageLod) options_.level = pop();
    if (call_.form == Form::ImageSample) options_.sample = pop();
    if (call_.form == Form::ImageGrad) {
      options_.dy = pop();
      options_.dx = pop();
    }
    if (call_.form == Form::Atomic && body_.cx.types.kind(values_[0].type) == TypeKind::Tuple) {
      options_.sample = extract(body_, values_[0], 1);
      values_[0] = extract(body_, values_[0], 0);
    }
    if (call_.form != Form::ImageWith) return;
    for (Value* option : {&options_.least_level, &options_.sample, &options_.offset, &options_.dy,
                          &options_.dx, &options_.level, &options_.bias}) {
      *option = pop();
    }
    if (values_[1].type == ty::kF32) op_ = with_depth(op_);
    if (values_[1].type == ty::kUnit) values_.pop_back();
  }

  bool reads_subpass() const {
    return info(call_.which).stages == Stages::Fragment && op_ == OpImageRead;
  }
  bool has_levels() const {
    return is_sampled(image_) && !image_.multisampled && image_.dim != ImageDim::Buffer;
  }
  bool has_offset() const { return static_cast<bool>(options_.offset.type); }
  bool has_four_offsets() const {
    return has_offset() && body_.cx.types.kind(options_.offset.type) == TypeKind::Array;
  }
  bool is_sparse() const { return body_.cx.types.kind(call_.result) == TypeKind::Struct; }

  /// The kind of image that the operation needs and this is not, or nothing.
  std::string_view needed_image() const {
    const ImageDim dim = image_.dim;
    if (reads_subpass() != (dim == ImageDim::Subpass)) {
      return reads_subpass() ? "an input attachment" : "an image other than an input attachment";
    }
    if (is_sparse() && (dim == ImageDim::D1 || dim == ImageDim::Buffer)) {
      return "a 2D, 3D or cube image, as no other can be sparse";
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
    if (image_.multisampled != static_cast<bool>(options_.sample.type)) {
      return image_.multisampled ? "the index of a sample, for a multisampled image"
                                 : "a multisampled image";
    }
    const auto format = static_cast<ImageFormat>(image_.format);
    if (op_ == OpImageTexelPointer && format != ImageFormatR32ui && format != ImageFormatR32i &&
        format != ImageFormatR32f) {
      return "an image with the format `r32ui`, `r32i` or `r32f`";
    }
    if (options_.level.type && image_.multisampled) return "an image that is not multisampled";
    const bool is_moved = options_.level.type || has_offset();
    return is_moved && image_.dim == ImageDim::Buffer ? "an image other than a buffer" : "";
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

  bool check_levels() {
    const int ways = !!options_.bias.type + !!options_.level.type + !!options_.dx.type;
    if (ways <= 1 && !(options_.level.type && options_.least_level.type)) return true;
    body_.emitter
        .report(Code::invalid_argument,
                fmt::format("`{}` is told its level of detail in two ways", call_.name))
        .help("give one of `bias`, `lod` and `grad`; `min_lod` goes with any but `lod`");
    return false;
  }

  bool check_constants() {
    const bool may_vary = is_gather(op_) && !has_four_offsets();
    if (has_offset() && !may_vary && !require_constant(body_, call_, options_.offset, "the offset"))
      return false;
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

  void append_options(std::vector<uint32_t>& operands) {
    const ImageOperandsMask offset = has_four_offsets()         ? ImageOperandsConstOffsetsMask
                                     : options_.offset.constant ? ImageOperandsConstOffsetMask
                                                                : ImageOperandsOffsetMask;
    const std::pair<Value, uint32_t> options[] = {{options_.bias, ImageOperandsBiasMask},
                                                  {options_.level, ImageOperandsLodMask},
                                                  {options_.dx, ImageOperandsGradMask},
                                                  {options_.dy, ImageOperandsGradMask},
                                                  {options_.offset, offset},
                                                  {options_.sample, ImageOperandsSampleMask},
                                                  {options_.least_level, ImageOperandsMinLodMask}};
    const size_t mask = operands.size();
    for (const auto& [value, bit] : options) {
      if (!value.type) continue;
      if (operands.size() == mask) operands.push_back(0);
      operands[mask] |= bit;
      operands.push_back(body_.id(value));
    }
  }

  TypeId whole_texel() const { return body_.cx.types.vector(image_.scalar, 4); }

  // The view may have any format, and a write must give each component that it has.
  Value padded(Value texel) {
    if (texel.type == whole_texel()) return texel;
    std::vector<Value> parts(5 - body_.width(texel.type), body_.integer(image_.scalar, 0));
    parts[0] = texel;
    return body_.op(OpCompositeConstruct, whole_texel(), parts);
  }

  void note_offset(ConstId offset) {
    constexpr int64_t kLeast = -8;
    constexpr int64_t kMost = 7;
    const Constants& constants = body_.cx.constants;
    const uint32_t parts = body_.cx.types.member_count(constants[offset].type);
    for (uint32_t i = 0; i < parts; ++i) note_offset(constants.member(offset, i));
    const int64_t texels = parts == 0 ? constants.integer(offset) : 0;
    if (texels == 0) return;
    const std::string limit =
        fmt::format("{}Texel{}Offset", texels < 0 ? "min" : "max", is_gather(op_) ? "Gather" : "");
    body_.emitter.needs.add_limit(limit, texels);
    if (kLeast <= texels && texels <= kMost) return;
    body_.emitter
        .report(Code::large_texel_offset,
                fmt::format("an offset of {} texels works only on some devices", texels))
        .here(fmt::format("the device's `{}` must reach {}", limit, texels))
        .help(fmt::format("keep it from {} to {}, or add it to the coordinate", kLeast, kMost));
  }

  void note_use() {
    Needs& needs = body_.emitter.needs;
    if (op_ >= OpImageQuerySizeLod) needs.add(Need::ImageQuery);
    if (has_four_offsets() || (has_offset() && !options_.offset.constant))
      needs.add(Need::GatherExtended);
    if (options_.least_level.type) needs.add(Need::MinLod);
    if (is_sparse()) needs.add(Need::SparseResidency);
    if (reads_subpass() || (op_ != OpImageRead && op_ != OpImageWrite)) return;
    Variable& variable = body_.emitter.variables[call_.places[0].global];
    (op_ == OpImageRead ? variable.is_read : variable.is_written) = true;
    if (image_.format == ImageFormatUnknown) {
      needs.add(op_ == OpImageRead ? Need::ReadWithoutFormat : Need::WriteWithoutFormat);
    }
  }

  Value instruction() {
    if (options_.offset.constant) note_offset(options_.offset.constant);
    if (op_ == OpImageQuerySize && has_levels()) {
      op_ = OpImageQuerySizeLod;
      values_.push_back(body_.integer(ty::kU32, 0));
    }
    if (op_ == OpImageWrite) values_[1] = padded(values_[1]);
    note_use();
    std::vector<uint32_t> operands = {load_image()};
    for (const Value& value : values_) operands.push_back(body_.id(value));
    const size_t mask = operands.size();
    append_options(operands);
    if (op_ == OpImageWrite || (op_ == OpImageRead && !reads_subpass())) {
      add_texel_operands(body_.emitter, call_.places[0].global,
                         op_ == OpImageRead ? Access::Read : Access::Write, mask, operands);
    }
    if (op_ == OpImageWrite) {
      body_.code.add(op_, {}, operands);
      return no_result(body_, call_.result);
    }
    return is_sparse() ? sparse_result(operands) : plain_result(operands);
  }

  /// SPIR-V gives four components, however few the image has.
  TypeId as_given(TypeId result) const {
    return op_ < OpImageWrite && !compares_depth(op_) ? whole_texel() : result;
  }
  Value narrowed(Value texel, TypeId type) {
    return texel.type == type ? texel : swizzle(body_, type, texel, 0x03020100);
  }

  Value plain_result(Words operands) {
    const TypeId type = as_given(call_.result);
    const Value result{type, body_.raw(op_, body_.declarations.type(type), {}, operands)};
    body_.is_relaxed |= body_.emitter.module.globals[call_.places[0].global].relaxed_precision;
    return narrowed(body_.relax(result), call_.result);
  }

  /// The library's `SparseResult` is a residency code and a texel, as SPIR-V's result is.
  Value sparse_result(Words operands) {
    Types& types = body_.cx.types;
    const TypeId texel = types.member(call_.result, 1);
    const TypeId type = types.tuple(std::array{ty::kI32, as_given(texel)});
    const Value both{type,
                     body_.raw(sparse_twin(op_), body_.declarations.type(type), {}, operands)};
    const Value fields[] = {extract(body_, both, 0), narrowed(extract(body_, both, 1), texel)};
    return construct(body_, call_.result, fields);
  }

  Body& body_;
  const IntrinsicCall& call_;
  Op op_;
  TypeId held_;
  bool is_combined_;
  TypeId type_;
  ImageInfo image_;
  std::vector<Value> values_;
  ImageOptions options_;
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

Pointer point_at_texel(Body& body, const IntrinsicCall& call) {
  return ImageOperation(body, call).point();
}

}  // namespace gpuc::backend
