// One parameter of an entry point: what kind of global it is, and whether its type and its other
// attributes suit that kind. Only its first fault is reported, as the rest tend to follow from it.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/interface/entry_point.h"
#include "frontend/interface/stage_rules.h"
#include "frontend/types/formula.h"

namespace gpuc {
namespace {

enum class Shape : uint8_t {
  Int,
  F32,
  Bool,
  Vec2,
  Vec4,
  UVec3,
  UVec4,
  F32Array,
  IntArray,
  Vec3,
  UVec2,
  F32x2,
  F32x4,
  Transform
};

struct BuiltInRule {
  std::string_view name;
  Shape shape;
  std::string_view readers;
  std::string_view writers;
};

constexpr BuiltInRule kBuiltIns[] = {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same_across) \
  {#name, Shape::type, inputs, outputs},
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

bool is_int32(TypeId type) { return Types::is_integer(type) && Types::bits(type) == 32; }

bool has_shape(const Types& types, TypeId id, Shape shape) {
  const Type type = types[id];
  const auto is_vector = [&](uint32_t count) {
    return type.kind == TypeKind::Vector && type.count == count;
  };
  const bool is_array = type.kind == TypeKind::Array && type.count != 0;
  switch (shape) {
    case Shape::Int: return is_int32(id);
    case Shape::F32: return id == ty::kF32;
    case Shape::Bool: return id == ty::kBool;
    case Shape::Vec2: return is_vector(2) && type.element == ty::kF32;
    case Shape::Vec4: return is_vector(4) && type.element == ty::kF32;
    case Shape::UVec3: return is_vector(3) && is_int32(type.element);
    case Shape::UVec4: return is_vector(4) && is_int32(type.element);
    case Shape::F32Array: return is_array && type.element == ty::kF32;
    case Shape::Vec3: return is_vector(3) && type.element == ty::kF32;
    case Shape::UVec2: return is_vector(2) && is_int32(type.element);
    case Shape::F32x2: return is_array && type.count == 2 && type.element == ty::kF32;
    case Shape::F32x4: return is_array && type.count == 4 && type.element == ty::kF32;
    case Shape::Transform:
      return types.member_count(id) == 4 && std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int i) {
               return has_shape(types, types.member(id, i), Shape::Vec3);
             });
    case Shape::IntArray: break;
  }
  return is_array && is_int32(type.element);
}

std::string_view describe(Shape shape) {
  constexpr std::string_view kShapes[] = {"`u32` or `i32`", "`f32`",
                                          "`bool`",         "`Vec2`",
                                          "`Vec4`",         "`UVec3`",
                                          "`UVec4`",        "`[f32; N]`",
                                          "`[u32; N]`",     "`Vec3`",
                                          "`UVec2`",        "`[f32; 2]`",
                                          "`[f32; 4]`",     "`Matrix4x3`, or any four `Vec3`s"};
  return kShapes[static_cast<size_t>(shape)];
}

bool ends_in_list(const Types& types, TypeId type) {
  while (const uint32_t count = types.member_count(type)) type = types.member(type, count - 1);
  return types.kind(type) == TypeKind::Slice || types.kind(type) == TypeKind::RuntimeArray;
}

/// To rust-gpu a `RuntimeArray` that is or ends a storage buffer is a slice without a `len`, so the
/// buffer is given that type. One of slices can only be an array of descriptors, and stays one.
TypeId as_one_buffer(Types& types, TypeId id) {
  const Type type = types[id];
  if (type.kind == TypeKind::Struct && types.member_count(id) != 0) {
    TypeId& last = types.fill_struct(id).fields.back().type;
    last = as_one_buffer(types, last);
  }
  const bool is_slice = type.kind == TypeKind::RuntimeArray && !ends_in_list(types, type.element) &&
                        !types.has_role(type.element, StructRole::Descriptor);
  return is_slice ? types.slice(type.element) : id;
}

/// The first enum with fields in a type, if there is one.
TypeId enum_with_fields_in(const Types& types, TypeId type) {
  if (types.has_payloads(type)) return type;
  if (const TypeId element = types[type].element) return enum_with_fields_in(types, element);
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    if (const TypeId found = enum_with_fields_in(types, types.member(type, i))) return found;
  }
  return {};
}

/// What the type of an input or an output is made of.
struct Contents {
  /// It stops counting once it is past `kMostLocations`.
  uint64_t locations = 0;
  /// The first part that cannot pass between stages.
  TypeId unfit;
  bool has_integer = false;
  bool has_64_bits = false;
  bool has_matrix = false;

  void add(const Types& types, TypeId id) {
    const Type type = types[id];
    const TypeId scalar = types.scalar_of(id);
    if (Types::is_integer(scalar) || Types::is_float(scalar) || id == ty::kError) {
      if (Types::bits(scalar) == 8) unfit = id;
      has_integer |= Types::is_integer(scalar);
      has_64_bits |= Types::bits(scalar) == 64;
      has_matrix |= type.kind == TypeKind::Matrix;
      const uint32_t rows = type.kind == TypeKind::Matrix ? types[type.element].count : type.count;
      const bool is_long = type.element && Types::bits(scalar) * rows > 128;
      locations += uint64_t{type.kind == TypeKind::Matrix ? type.count : 1} * (is_long ? 2 : 1);
      return;
    }
    if (types.member_count(id) == 0) unfit = id;
    for (uint32_t i = 0; i < types.member_count(id) && !unfit && locations <= kMostLocations; ++i) {
      add(types, types.member(id, i));
    }
  }
};

/// The parameters that a word applies to.
std::string_view home_of(Word word) {
  switch (word) {
    case Word::descriptor_set:
    case Word::aliased:
    case Word::binding: return "a buffer, an image or a sampler";
    case Word::input_attachment_index: return "a subpass image";
    case Word::std140:
    case Word::std430: return "a buffer or push constants";
    case Word::relaxed_precision: return "an input, an output or an image";
    case Word::index: return "a fragment shader's output";
    case Word::per_vertex: return "a fragment shader's input that is no built-in";
    case Word::xfb_buffer:
    case Word::xfb_offset:
    case Word::xfb_stride: return "an output of a vertex, geometry or evaluation shader";
    case Word::volatile_access:
    case Word::coherent: return "a storage buffer or an image";
    case Word::component:
    case Word::location: return "an input or an output that is no built-in";
    case Word::patch:
      return "a tessellation control shader's output or an evaluation shader's input";
    case Word::per_primitive_ext: return "a mesh shader's output or a fragment shader's input";
    case Word::invariant: return "an output";
    default: return "a vertex shader's output or a fragment shader's input";
  }
}

TypeId without_arrays(const Types& types, TypeId type) {
  while (types.kind(type) == TypeKind::Array) type = types[type].element;
  return type;
}

class ParameterReader {
 public:
  ParameterReader(const EntryReader& entry, Stage stage, const WrittenParameter& written);
  std::optional<EntryParameter> read();

 private:
  bool choose_storage();
  bool check_settings_apply();
  bool check_has_layout();
  bool check_open_parts();
  bool applies(Word word) const;
  bool read_arrayed();
  bool read_builtin();
  bool read_varying();
  bool read_place_in_location();
  bool read_feedback();
  bool read_buffer();
  bool read_opaque();
  bool read_binding();
  bool read_workgroup();
  bool check_stage_has(const StageStorage& rule);
  bool read_payload();
  bool read_spec_constant();
  bool read_number(Word word, uint32_t& value);

  /// These give false, for the caller to return.
  bool fail(Code code, Span span, std::string message, std::string help = {});
  bool fail_type(std::string message, std::string help = {}) {
    return fail(Code::invalid_interface, type_span_, std::move(message), std::move(help));
  }
  bool has(Word word) const { return settings_.find(word) != nullptr; }
  std::string type_name() const { return types_.name(global_.type); }
  /// The type that one vertex or primitive has of an input or an output.
  TypeId own_type() const {
    return global_.is_arrayed ? types_[global_.type].element : global_.type;
  }

  const EntryReader& entry_;
  const Types& types_;
  const Stage stage_;
  const Span type_span_;
  const bool is_reference_;
  Settings settings_;
  EntryParameter result_;
  Global& global_ = result_.global;
};

ParameterReader::ParameterReader(const EntryReader& entry, Stage stage,
                                 const WrittenParameter& written)
    : entry_(entry),
      types_(entry.cx.types),
      stage_(stage),
      type_span_(written.type_span),
      is_reference_(types_.kind(written.type) == TypeKind::Reference),
      settings_(written.settings) {
  global_.name = written.name;
  global_.span = written.span;
  global_.type = is_reference_ ? types_[written.type].element : written.type;
  global_.writable = is_reference_ && types_[written.type].is_mutable;
}

bool ParameterReader::fail(Code code, Span span, std::string message, std::string help) {
  Diagnostic& error = entry_.cx.diagnostics.report(code, span, std::move(message));
  if (!help.empty()) error.help(std::move(help));
  return false;
}

std::optional<EntryParameter> ParameterReader::read() {
  const uint32_t errors = entry_.cx.diagnostics.error_count();
  const auto is_clean = [&] { return entry_.cx.diagnostics.error_count() == errors; };
  const TypeId element = types_[global_.type].element;
  if (global_.type == ty::kError || element == ty::kError) return std::nullopt;
  if (!choose_storage() || !is_clean() || !check_settings_apply()) return std::nullopt;
  if (!check_has_layout() || !check_open_parts()) return std::nullopt;
  const StageStorage* of_stage = find_stage_storage(global_.storage);
  if (of_stage != nullptr && !check_stage_has(*of_stage)) return std::nullopt;

  global_.patch = has(Word::patch);
  global_.per_primitive = has(Word::per_primitive_ext);
  global_.flat = has(Word::flat);
  global_.no_perspective = has(Word::no_perspective);
  global_.centroid = has(Word::centroid);
  global_.sample = has(Word::sample);
  global_.invariant = has(Word::invariant);
  global_.of_each_vertex = has(Word::per_vertex);
  global_.relaxed_precision = has(Word::relaxed_precision);
  global_.is_volatile = has(Word::volatile_access);
  global_.coherent = has(Word::coherent) || global_.is_volatile;
  if (const Setting* rules = entry_.attributes.one_of(settings_, {Word::std140, Word::std430})) {
    global_.packing = rules->word == Word::std140 ? BlockPacking::Std140 : BlockPacking::Std430;
  }
  global_.aliased = has(Word::aliased);
  entry_.attributes.one_of(settings_, {Word::flat, Word::no_perspective});
  entry_.attributes.one_of(settings_, {Word::centroid, Word::sample});

  bool is_read = false;
  switch (global_.storage) {
    case Storage::Input:
    case Storage::Output:
      is_read = (global_.builtin ? read_builtin() : read_varying()) && read_feedback();
      break;
    case Storage::StorageBuffer:
    case Storage::Uniform:
    case Storage::ShaderRecord:
    case Storage::PushConstant: is_read = read_buffer(); break;
    case Storage::TaskPayload:
    case Storage::RayPayload:
    case Storage::IncomingRayPayload:
    case Storage::HitAttribute:
    case Storage::CallableData:
    case Storage::IncomingCallableData: is_read = read_payload(); break;
    case Storage::Workgroup: is_read = read_workgroup(); break;
    case Storage::SpecConstant: is_read = read_spec_constant(); break;
    case Storage::Address: break;
    case Storage::Opaque: is_read = read_opaque(); break;
  }
  return is_read && is_clean() ? std::optional(result_) : std::nullopt;
}

bool ParameterReader::choose_storage() {
  const Setting* kind = entry_.attributes.one_of(
      settings_, {Word::storage_buffer, Word::uniform, Word::push_constant, Word::workgroup,
                  Word::spec_constant, Word::uniform_constant, Word::input, Word::output,
                  Word::builtin, Word::shader_record_buffer, Word::task_payload_workgroup_ext,
                  Word::ray_payload, Word::incoming_ray_payload, Word::hit_attribute,
                  Word::callable_data, Word::incoming_callable_data});
  if (types_.holds_role(global_.type, StructRole::RayQuery)) {
    return fail_type("an entry point cannot be given a `RayQuery`",
                     "declare one in its body: `ray_query!(let mut query);`");
  }
  if (types_.holds_reference(global_.type)) {
    return fail_type(
        types_.kind(global_.type) == TypeKind::Reference
            ? "a parameter of an entry point cannot be a reference to a reference"
            : fmt::format("`{}` holds a reference, so an entry point cannot be given one",
                          type_name()),
        types_.kind(global_.type) == TypeKind::Struct && settings_.all.empty()
            ? "to make it a struct of descriptors, give each field the attributes of a parameter"
            : "");
  }
  const bool is_opaque = types_.is_opaque(global_.type);
  if (kind != nullptr && is_opaque != (kind->word == Word::uniform_constant) &&
      kind->word != Word::builtin) {
    return fail_type(
        fmt::format("`{}` cannot be `{}`", type_name(), entry_.program[kind->written.name]),
        is_opaque ? "an image or a sampler takes only `descriptor_set` and `binding`" : "");
  }
  global_.storage = global_.writable ? Storage::Output : Storage::Input;
  if (has(Word::builtin)) {
    global_.builtin = settings_.find(Word::builtin)->builtin;
    return true;
  }
  if (is_opaque) global_.storage = Storage::Opaque;
  if (has(Word::storage_buffer)) global_.storage = Storage::StorageBuffer;
  if (has(Word::uniform)) global_.storage = Storage::Uniform;
  if (has(Word::push_constant)) global_.storage = Storage::PushConstant;
  if (has(Word::workgroup)) global_.storage = Storage::Workgroup;
  if (has(Word::spec_constant)) global_.storage = Storage::SpecConstant;
  for (const StageStorage& rule : stage_storages()) {
    if (has(rule.word)) global_.storage = rule.storage;
  }
  if (has(global_.writable ? Word::input : Word::output)) {
    return fail_type("an input is taken by value, and an output by `&mut`");
  }
  if (kind == nullptr && !is_opaque && (has(Word::descriptor_set) || has(Word::binding))) {
    return fail(
        Code::invalid_attribute, global_.span,
        fmt::format("`{}` has a binding, but does not say what kind of buffer it is", global_.name),
        global_.writable ? "add `storage_buffer`" : "add `storage_buffer` or `uniform`");
  }
  return true;
}

bool ParameterReader::applies(Word word) const {
  const Storage storage = global_.storage;
  switch (word) {
    case Word::descriptor_set:
    case Word::aliased:
    case Word::binding:
      return storage == Storage::StorageBuffer || storage == Storage::Uniform ||
             storage == Storage::Opaque;
    case Word::input_attachment_index: return storage == Storage::Opaque;
    case Word::std140:
    case Word::std430:
      return storage == Storage::StorageBuffer || storage == Storage::Uniform ||
             storage == Storage::PushConstant;
    case Word::relaxed_precision:
      return storage == Storage::Input || storage == Storage::Output || storage == Storage::Opaque;
    case Word::index:
      return stage_ == Stage::Fragment && storage == Storage::Output && !global_.builtin;
    case Word::per_vertex:
      return stage_ == Stage::Fragment && storage == Storage::Input && !global_.builtin;
    case Word::xfb_buffer:
    case Word::xfb_offset:
    case Word::xfb_stride: return is_among(stage_, "vge") && storage == Storage::Output;
    case Word::volatile_access:
    case Word::coherent: return storage == Storage::StorageBuffer || storage == Storage::Opaque;
    case Word::component:
    case Word::location:
      return (storage == Storage::Input || storage == Storage::Output) && !global_.builtin;
    case Word::invariant: return storage == Storage::Output;
    case Word::flat:
    case Word::no_perspective:
    case Word::centroid:
    case Word::sample:
      return (is_among(stage_, "vgtem") && storage == Storage::Output) ||
             (is_among(stage_, "fgte") && storage == Storage::Input);
    case Word::patch:
      return (stage_ == Stage::TessellationControl && storage == Storage::Output) ||
             (stage_ == Stage::TessellationEvaluation && storage == Storage::Input);
    case Word::per_primitive_ext:
      return (stage_ == Stage::Mesh && storage == Storage::Output) ||
             (stage_ == Stage::Fragment && storage == Storage::Input);
    default: return true;
  }
}

bool ParameterReader::check_settings_apply() {
  std::erase_if(settings_.all,
                [&](const Setting& each) { return each.is_optional && !applies(each.word); });
  const auto stray =
      std::ranges::find_if(settings_.all, [&](const Setting& each) { return !applies(each.word); });
  if (stray == settings_.all.end()) return true;
  return fail(
      Code::misplaced_attribute, stray->span(),
      fmt::format("`{}` means nothing on `{}`", entry_.program[stray->written.name], global_.name),
      fmt::format("it belongs on {}", home_of(stray->word)));
}

/// Only shaders see workgroup memory and payloads, so those may hold any enum.
bool ParameterReader::check_has_layout() {
  const TypeId found = enum_with_fields_in(types_, global_.type);
  if (!found || global_.storage == Storage::Workgroup || is_payload(global_.storage)) return true;
  const bool is_buffer =
      global_.storage == Storage::StorageBuffer || global_.storage == Storage::Uniform ||
      global_.storage == Storage::ShaderRecord || global_.storage == Storage::PushConstant;
  entry_.cx.diagnostics
      .report(
          is_buffer ? Code::invalid_buffer_type : Code::invalid_interface, type_span_,
          fmt::format("`{}` holds `{}`, an enum with fields, which cannot {}", global_.name,
                      types_.name(found), is_buffer ? "be in a buffer" : "enter or leave a shader"))
      .note("on the host its variants overlap in memory, and SPIR-V gives each word one type")
      .help("pass a struct of a `u32` tag and the fields, and make the enum from that");
  return false;
}

bool ParameterReader::read_arrayed() {
  if (global_.builtin && global_.writable && stage_ == Stage::Mesh) {
    global_.per_primitive = belongs_to_primitive(*global_.builtin);
  }
  if (global_.builtin && is_among(stage_, "te")) {
    global_.patch = global_.builtin == BuiltIn::tess_level_outer ||
                    global_.builtin == BuiltIn::tess_level_inner;
  }
  global_.is_arrayed = is_arrayed(stage_, global_);
  if (!global_.is_arrayed) return true;
  if (types_.kind(global_.type) == TypeKind::Array) {
    return types_[global_.type].count <= kMostVertices ||
           fail(Code::limit_exceeded, type_span_,
                fmt::format("`{}` has more than {} elements", global_.name, kMostVertices));
  }
  const bool may_be_patch = !global_.builtin && applies(Word::patch);
  return fail_type(
      fmt::format("in {}, `{}` has an element for each {}", a_shader(stage_), global_.name,
                  global_.per_primitive ? "primitive" : "vertex"),
      fmt::format("make it an array, `[{}; N]`{}", type_name(),
                  may_be_patch ? ", or give the patch one value with `#[spirv(patch)]`" : ""));
}

bool ParameterReader::check_open_parts() {
  if (const TypeId matrix = matrix_in(types_, global_.type)) {
    return fail_type(fmt::format("`{}` is shared out among lanes, so only a variable can hold it",
                                 types_.name(matrix)),
                     "take an array of its elements, and use `load` and `store`");
  }
  const TypeId open = open_part(types_, global_.type);
  if (!open || global_.storage == Storage::Workgroup) return true;
  return fail(Code::not_specialisable, type_span_,
              fmt::format("the host can specialise the length of `{}`, which only workgroup memory "
                          "and variables allow",
                          types_.name(open)),
              global_.storage == Storage::Opaque ? "use a `RuntimeArray`"
              : global_.storage == Storage::StorageBuffer
                  ? "use a slice, `[T]`"
                  : "give it the largest length that it needs");
}

bool ParameterReader::read_builtin() {
  const BuiltInRule& rule = kBuiltIns[static_cast<size_t>(*global_.builtin)];
  const bool is_read = is_among(stage_, rule.readers);
  const bool is_written = is_among(stage_, rule.writers);
  if (!is_read && !is_written) {
    return fail(Code::invalid_builtin, settings_.find(Word::builtin)->span(),
                fmt::format("{} has no `{}`", a_shader(stage_), rule.name),
                global_.builtin == BuiltIn::position && stage_ == Stage::Fragment
                    ? "a fragment's position is `frag_coord`"
                    : "");
  }
  if (global_.writable ? !is_written : !is_read) {
    return fail(Code::invalid_builtin, type_span_,
                fmt::format("`{}` is an {} of {}", rule.name, is_read ? "input" : "output",
                            a_shader(stage_)),
                fmt::format("take it as `{}{}`", is_read ? "" : "&mut ", type_name()));
  }
  if (!read_arrayed()) return false;
  if (!has_shape(types_, own_type(), rule.shape)) {
    return fail(Code::invalid_builtin, type_span_,
                fmt::format("{}`{}` is {}, not `{}`", global_.is_arrayed ? "an element of " : "",
                            rule.name, describe(rule.shape), types_.name(own_type())));
  }
  if (types_.member_count(own_type()) > kMostLocations) {
    return fail(Code::limit_exceeded, type_span_,
                fmt::format("`{}` has more than {} elements", rule.name, kMostLocations));
  }
  // Vulkan asks this even of a built-in, where there is no choice to make.
  if (stage_ == Stage::Fragment && !global_.writable &&
      Types::is_integer(types_.scalar_of(global_.type))) {
    global_.flat = true;
  }
  return true;
}

bool ParameterReader::read_varying() {
  const std::string_view role = global_.writable ? "output" : "input";
  if (!is_among(stage_, global_.writable ? "vfgtem" : "vfgte")) {
    const std::string_view builtin = is_ray_tracing(stage_) ? "launch_id" : "global_invocation_id";
    return fail(
        Code::invalid_interface, global_.span,
        fmt::format("{} has no {}s but built-ins", a_shader(stage_), role),
        fmt::format("say where `{}` comes from, as in `#[spirv({})]`", global_.name,
                    is_reference_ ? "storage_buffer, descriptor_set = 0, binding = 0" : builtin));
  }
  if (is_reference_ && !global_.writable) {
    return fail_type(
        fmt::format("`{}` is a reference, but not to a buffer", global_.name),
        "take an input by value; or add `uniform`, `storage_buffer` or `push_constant`");
  }
  const Type outer = types_[global_.type];
  if (global_.of_each_vertex &&
      (outer.kind != TypeKind::Array || outer.count < 1 || outer.count > 3)) {
    return fail_type("a `per_vertex` input is an array with an element for each vertex, up to 3",
                     "for a triangle, write `[T; 3]`");
  }
  if (!read_arrayed()) return false;
  Contents contents;
  contents.add(types_, own_type());
  if (contents.unfit) {
    return fail_type(fmt::format("an {} cannot hold `{}`", role, types_.name(contents.unfit)),
                     contents.unfit == ty::kBool ? "pass a `u32` instead"
                     : types_.holds_narrow(contents.unfit)
                         ? "Vulkan passes only numbers of at least 16 bits"
                         : "it must be made of numbers");
  }
  if (stage_ == Stage::Fragment && global_.writable &&
      (contents.has_64_bits || contents.has_matrix)) {
    return fail_type(fmt::format("no attachment can take `{}`", type_name()),
                     "a fragment shader's output is made of 16- or 32-bit scalars and vectors");
  }
  if (stage_ == Stage::Fragment && !global_.writable && !global_.flat && !global_.per_primitive &&
      !global_.of_each_vertex && (contents.has_integer || contents.has_64_bits)) {
    entry_.cx.diagnostics
        .report(Code::invalid_interface, global_.span,
                fmt::format("`{}` must be `flat`, as `{}` cannot be interpolated", global_.name,
                            type_name()))
        .help("put `#[spirv(flat)]` before it")
        .fix("Make it flat", {global_.span.begin, global_.span.begin}, "#[spirv(flat)] ");
    return false;
  }
  global_.location_count = contents.locations;
  result_.has_location = has(Word::location);
  return read_number(Word::location, global_.location) && read_place_in_location();
}

bool ParameterReader::read_place_in_location() {
  for (const Word word : {Word::component, Word::index}) {
    const Setting* setting = settings_.find(word);
    if (setting == nullptr || has(Word::location)) continue;
    return fail(
        Code::invalid_attribute, setting->span(),
        fmt::format("`{}` needs a `location` beside it", entry_.program[setting->written.name]));
  }
  if (!read_number(Word::component, global_.component) ||
      !read_number(Word::index, global_.blend_index)) {
    return false;
  }
  if (global_.blend_index > 1) {
    return fail(Code::invalid_attribute, settings_.find(Word::index)->span(),
                "a blend has two sources, so `index` is 0 or 1");
  }
  const uint64_t end = uint64_t{global_.component} + components_in_location(types_, global_.type);
  const bool is_wide = Types::bits(types_.scalar_of(without_arrays(types_, global_.type))) == 64;
  if (end <= 4 && (!is_wide || global_.component % 2 == 0)) return true;
  return fail(Code::invalid_interface, settings_.find(Word::component)->span(),
              fmt::format("`{}` cannot start at component {}", type_name(), global_.component),
              "a location has four components of 32 bits, which only scalars, vectors and arrays "
              "of them can share; a 64-bit number starts at 0 or 2");
}

bool ParameterReader::read_feedback() {
  // Devices record at most 2048 bytes for a vertex.
  constexpr uint32_t kLongestStride = 1 << 16;
  const auto is_own = [&](Word word) { return has(word) && !settings_.find(word)->is_optional; };
  if (!has(Word::xfb_offset) && !is_own(Word::xfb_buffer) && !is_own(Word::xfb_stride)) return true;
  if (!has(Word::xfb_offset) || !has(Word::xfb_stride)) {
    return fail(Code::invalid_attribute, global_.span,
                fmt::format("`{}` needs both an `xfb_offset` and an `xfb_stride`", global_.name));
  }
  Feedback& feedback = global_.feedback.emplace();
  if (!read_number(Word::xfb_buffer, feedback.buffer) ||
      !read_number(Word::xfb_offset, feedback.offset) ||
      !read_number(Word::xfb_stride, feedback.stride)) {
    return false;
  }
  Contents contents;
  contents.add(types_, global_.type);
  const uint32_t unit = contents.has_64_bits ? 8 : 4;
  const uint64_t bytes =
      contents.locations > kMostLocations ? kLongestStride : feedback_bytes(types_, global_.type);
  if (feedback.offset % unit == 0 && feedback.stride % unit == 0 &&
      feedback.offset + bytes <= feedback.stride && feedback.stride < kLongestStride) {
    return true;
  }
  return fail(Code::invalid_attribute, settings_.find(Word::xfb_offset)->span(),
              fmt::format("the {} bytes of `{}` cannot be at offset {} in a stride of {}", bytes,
                          global_.name, feedback.offset, feedback.stride),
              fmt::format("both are multiples of {}, and the stride holds the whole output and is "
                          "below {}",
                          unit, kLongestStride));
}

bool ParameterReader::read_buffer() {
  const bool is_push = global_.storage == Storage::PushConstant;
  const bool is_record = global_.storage == Storage::ShaderRecord;
  const std::string_view kind = is_push ? "push constants" : "a uniform buffer";
  if (global_.storage != Storage::StorageBuffer && global_.writable) {
    return fail_type(fmt::format("a shader cannot write to {}", kind),
                     "take it by `&`, or make it a `storage_buffer`");
  }
  if (is_push && types_.kind(global_.type) == TypeKind::RuntimeArray) {
    return fail_type("push constants are one block, not an array of descriptors");
  }
  if (is_record && types_.kind(global_.type) == TypeKind::RuntimeArray) {
    return fail_type("a shader record is one block, not an array of descriptors");
  }
  global_.convention = entry_.convention;
  if (global_.convention == Convention::RustGpu && global_.storage == Storage::StorageBuffer) {
    global_.type = as_one_buffer(entry_.cx.types, global_.type);
  }
  return is_push || is_record || read_binding();
}

bool ParameterReader::read_opaque() {
  const Type outer = types_[global_.type];
  if (outer.kind == TypeKind::Slice) {
    return fail_type("a slice of descriptors has no length that a shader can read",
                     fmt::format("use `RuntimeArray<{}>`", types_.name(outer.element)));
  }
  const bool is_array = outer.kind == TypeKind::Array || outer.kind == TypeKind::RuntimeArray;
  const TypeId one = is_array ? outer.element : global_.type;
  if (outer.kind == TypeKind::Array && outer.count == 0) {
    return fail_type("an array of descriptors cannot be empty");
  }
  const TypeKind kind = types_.kind(one);
  if (types_[one].element && kind != TypeKind::SampledImage) {
    return fail_type("Vulkan has no arrays of arrays of descriptors");
  }
  if ((kind == TypeKind::Sampler || kind == TypeKind::AccelerationStructure) && global_.coherent) {
    const Setting& setting =
        *settings_.find(has(Word::coherent) ? Word::coherent : Word::volatile_access);
    global_.coherent = global_.is_volatile = false;
    if (!setting.is_optional) {
      return fail(
          Code::misplaced_attribute, setting.span(),
          fmt::format("`{}` means nothing on {}", entry_.program[setting.written.name],
                      kind == TypeKind::Sampler ? "a sampler" : "an acceleration structure"));
    }
  }
  const TypeId image = kind == TypeKind::SampledImage ? types_[one].element : one;
  const bool is_subpass =
      types_.kind(image) == TypeKind::Image && types_.image_info(image).dim == ImageDim::Subpass;
  if (is_subpass && stage_ != Stage::Fragment) {
    return fail_type("only a fragment shader can have a subpass image");
  }
  if (is_subpass && !has(Word::input_attachment_index)) {
    return fail(
        Code::invalid_attribute, global_.span,
        fmt::format("the subpass image `{}` needs an `input_attachment_index`", global_.name));
  }
  if (const Setting* index = settings_.find(Word::input_attachment_index); index && !is_subpass) {
    return fail(Code::misplaced_attribute, index->span(),
                "`input_attachment_index` is only for a subpass image");
  }
  return read_number(Word::input_attachment_index, global_.input_attachment_index) &&
         read_binding();
}

bool ParameterReader::read_binding() {
  if (!has(Word::descriptor_set) || !has(Word::binding)) {
    return fail(Code::invalid_attribute, global_.span,
                fmt::format("`{}` needs both a `descriptor_set` and a `binding`", global_.name),
                "write them as `descriptor_set = 0, binding = 0`");
  }
  return read_number(Word::descriptor_set, global_.descriptor_set) &&
         read_number(Word::binding, global_.binding);
}

bool ParameterReader::read_workgroup() {
  if (!has_workgroup(stage_)) {
    return fail(Code::invalid_interface, settings_.find(Word::workgroup)->span(),
                "only a compute, task or mesh shader has workgroup memory");
  }
  if (ends_in_list(types_, global_.type)) {
    return fail_type("workgroup memory must have a size", "use an array, `[T; N]`");
  }
  return is_reference_ || fail_type("workgroup memory is shared, so it is taken by reference",
                                    fmt::format("take it as `&mut {}`", type_name()));
}

bool ParameterReader::check_stage_has(const StageStorage& rule) {
  if (!is_among(stage_, rule.stages)) {
    return fail(Code::invalid_interface, settings_.find(rule.word)->span(),
                fmt::format("only {} has `{}`", a_shader_among(rule.stages), rule.name));
  }
  return !global_.writable || is_among(stage_, rule.writers) ||
         fail_type(fmt::format("{} cannot write to its `{}`", a_shader(stage_), rule.name),
                   fmt::format("take it as `&{}`", type_name()));
}

bool ParameterReader::read_payload() {
  if (ends_in_list(types_, global_.type)) {
    return fail_type("what passes between shaders must have a size", "use an array, `[T; N]`");
  }
  // spirv-std's `execute_callable` takes a `&` to what the other shader changes.
  global_.writable |=
      global_.storage == Storage::CallableData || global_.storage == Storage::IncomingCallableData;
  return true;
}

bool ParameterReader::read_spec_constant() {
  const TypeId type = global_.type;
  if (is_reference_ || !Types::is_scalar(type)) {
    return fail_type("a specialisation constant is a number or a `bool`, taken by value");
  }
  const ast::Attr& setting = settings_.find(Word::spec_constant)->written;
  const AttributeOwner owner = entry_.owner_of(*settings_.find(Word::spec_constant));
  const std::optional<ast::Attr> id = entry_.program.find(setting.arguments, "id");
  const std::optional<ast::Attr> initial = entry_.program.find(setting.arguments, "default");
  const auto has_value = [](const std::optional<ast::Attr>& each) {
    return each && !std::holds_alternative<std::monostate>(each->value);
  };
  if (!has_value(id) || setting.arguments.size != (has_value(initial) ? 2 : 1)) {
    return fail(Code::invalid_attribute, setting.span,
                "`spec_constant` takes an `id`, and may take a `default`",
                "write it as `spec_constant(id = 0, default = 1)`");
  }
  const auto number = entry_.attributes.number(*id, owner);
  global_.spec_id = number.value_or(0);
  global_.spec_default = initial ? entry_.attributes.value(*initial, type, owner)
                                 : entry_.cx.constants.scalar(type, 0);
  return number && global_.spec_default;
}

/// Leaves `value` as it is if the word is not there.
bool ParameterReader::read_number(Word word, uint32_t& value) {
  const Setting* setting = settings_.find(word);
  if (setting == nullptr) return true;
  const auto number = entry_.attributes.number(setting->written, entry_.owner_of(*setting));
  value = number.value_or(0);
  return number.has_value();
}

}  // namespace

std::optional<EntryParameter> read_parameter(const EntryReader& reader, Stage stage,
                                             const WrittenParameter& written) {
  return ParameterReader(reader, stage, written).read();
}

uint32_t components_in_location(const Types& types, TypeId type) {
  const TypeId one = without_arrays(types, type);
  const TypeId scalar = types.scalar_of(one);
  if (!Types::is_scalar(scalar) || types.kind(one) == TypeKind::Matrix) return 4;
  return std::min(std::max(types.member_count(one), 1U) * (Types::bits(scalar) == 64 ? 2 : 1), 4U);
}

uint64_t feedback_bytes(const Types& types, TypeId type) {
  if (types.member_count(type) == 0) return Types::bits(types.scalar_of(type)) / 8;
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    bytes += feedback_bytes(types, types.member(type, i));
  }
  return bytes;
}

}  // namespace gpuc
