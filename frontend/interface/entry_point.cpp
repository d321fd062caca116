// An entry point as a whole: its stage and modes, its name, and what its parameters may not share.
#include "frontend/interface/entry_point.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/interface/aliases.h"
#include "frontend/interface/float_modes.h"
#include "frontend/interface/groups.h"
#include "frontend/interface/stage_rules.h"
#include "frontend/types/formula.h"

namespace gpuc {
namespace {

/// Of a workgroup. Devices allow about a thousand.
constexpr uint64_t kMostThreads = 65'536;

void read_threads(const EntryReader& reader, const ast::Attr& threads, EntryPoint& entry) {
  Diagnostics& diagnostics = reader.cx.diagnostics;
  const auto sizes = reader.program[threads.arguments];
  if (sizes.size() == 0 || sizes.size() > entry.threads.size()) {
    diagnostics.report(Code::invalid_attribute, threads.span, "`threads` takes one to three sizes")
        .help("write it as `threads(64)`, `threads(8, 8)` or `threads(4, 4, 4)`");
    return;
  }
  uint64_t total = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const Constants& constants = reader.cx.constants;
    if (const ConstId size = reader.attributes.size(sizes[axis], reader.id);
        constants.is_open(size)) {
      entry.open_threads[axis] = constants.formula(size);
      entry.threads[axis] = default_bits(reader.cx.types, constants.formula(size));
    } else if (size) {
      entry.threads[axis] = constants[size].bits;
    }
    if (entry.threads[axis] == 0) {
      diagnostics.report(Code::invalid_attribute, sizes[axis].span,
                         "a workgroup's size must be at least 1 each way");
    }
    total = std::min(total * entry.threads[axis], kMostThreads + 1);
  }
  if (total <= kMostThreads) return;
  diagnostics
      .report(Code::limit_exceeded, threads.span,
              fmt::format("a workgroup has more than {} invocations", kMostThreads))
      .note("most devices allow 1024; dispatch more workgroups instead");
}

void read_name(const EntryReader& reader, const ast::Attr& attr, EntryPoint& entry) {
  if (const auto* text = std::get_if<ast::StringLit>(&attr.value)) {
    entry.name = reader.program[text->text];
  }
  if (!entry.name.empty() && entry.name.find('\0') == std::string::npos) return;
  reader.cx.diagnostics.report(
      Code::invalid_attribute, attr.span,
      "`entry_point_name` takes a string that is not empty and has no NUL");
}

void read_modes(const EntryReader& reader, const Setting& stage, EntryPoint& entry) {
  Diagnostics& diagnostics = reader.cx.diagnostics;
  const uint32_t errors = diagnostics.error_count();
  Settings modes = reader.attributes.read_stage(stage.written);
  take_float_modes(reader, modes, entry);
  const bool lacks_threads = has_workgroup(entry.stage) && !modes.find(Word::threads);
  if (lacks_threads && diagnostics.error_count() == errors) {
    diagnostics
        .report(Code::invalid_attribute, stage.span(),
                fmt::format("{} needs a workgroup size", a_shader(entry.stage)))
        .help(fmt::format("write it as `{}(threads(64))`", reader.program[stage.written.name]));
  }
  for (const Setting& mode : modes.all) {
    const std::string_view home = stages_with_mode(mode.word);
    if (mode.word == Word::entry_point_name) {
      read_name(reader, mode.written, entry);
    } else if (!is_among(entry.stage, home)) {
      diagnostics.report(Code::misplaced_attribute, mode.span(),
                         fmt::format("`{}` is only for {}", reader.program[mode.written.name],
                                     a_shader_among(home)));
    } else if (mode.word == Word::threads) {
      read_threads(reader, mode.written, entry);
    }
  }
  if (diagnostics.error_count() == errors) read_primitive_modes(reader, stage.span(), modes, entry);
  // Vulkan's origin is always the upper left, and writing `frag_depth` is what replaces the depth.
  entry.early_fragment_tests = modes.find(Word::early_fragment_tests) != nullptr;
  if (const Setting* depth = reader.attributes.one_of(
          modes, {Word::depth_greater, Word::depth_less, Word::depth_unchanged})) {
    entry.depth = depth->word == Word::depth_greater ? DepthMode::Greater
                  : depth->word == Word::depth_less  ? DepthMode::Less
                                                     : DepthMode::Unchanged;
  }
}

void check_signature(const EntryReader& reader, const ast::Item& item) {
  const TypedFunction& function = reader.function;
  if (function.is_associated) {
    reader.cx.diagnostics
        .report(Code::invalid_entry_point, item.name.span, "an entry point cannot be in an `impl`")
        .help("make it a free function");
  } else if (function.is_generic) {
    reader.cx.diagnostics
        .report(Code::invalid_entry_point, item.name.span, "an entry point cannot be generic")
        .help("call the generic function from one that is not");
  }
  if (function.result != ty::kUnit && function.result != ty::kError) {
    const ast::TypeId written = std::get<ast::Function>(item.kind).result;
    reader.cx.diagnostics
        .report(Code::invalid_entry_point, reader.program[written].span,
                "an entry point cannot return a value")
        .help("write the result to an output or a buffer, which is a `&mut` parameter");
  }
}

/// Gives each slot of an interface to the first parameter that asks for it.
class Slots {
 public:
  explicit Slots(Context& cx) : cx_(cx) {}
  void claim(EntryParameter& parameter);

 private:
  enum class Kind : uint8_t {
    BuiltIn,
    Location,
    Component,
    FeedbackBuffer,
    FeedbackWord,
    Binding,
    SharedBinding,
    Attachment,
    SpecId,
    Payload,
    PushConstant
  };
  using Slot = std::tuple<Kind, uint32_t, uint32_t>;

  /// Null if the slot was free.
  Diagnostic* take(Slot slot, const Global& global, std::string_view what);
  void claim_locations(EntryParameter& parameter);
  /// False after an error.
  bool claim_components(const Global& global, uint32_t location);
  void claim_feedback(const Global& global);
  void claim_binding(const Global& global);
  void claim_attachments(const Global& global);
  bool combine(const Global& a, const Global& b) const;

  Context& cx_;
  std::map<Slot, const Global*> owners_;
  /// For inputs, then outputs.
  std::array<uint32_t, 2> next_location_ = {};
};

Diagnostic* Slots::take(Slot slot, const Global& global, std::string_view what) {
  const auto [entry, is_free] = owners_.try_emplace(slot, &global);
  if (is_free) return nullptr;
  const Global& owner = *entry->second;
  return &cx_.diagnostics
              .report(Code::interface_clash, global.span,
                      fmt::format("`{}` and `{}` both use {}", owner.name, global.name, what))
              .label(owner.span, "used first here");
}

void Slots::claim(EntryParameter& parameter) {
  const Global& global = parameter.global;
  switch (global.storage) {
    case Storage::Input:
    case Storage::Output:
      if (global.builtin) {
        take({Kind::BuiltIn, static_cast<uint32_t>(*global.builtin), global.writable}, global,
             "the same built-in");
      } else {
        claim_locations(parameter);
      }
      if (global.feedback) claim_feedback(global);
      break;
    case Storage::StorageBuffer:
    case Storage::Uniform: claim_binding(global); break;
    case Storage::Opaque:
      claim_binding(global);
      claim_attachments(global);
      break;
    case Storage::PushConstant:
      if (Diagnostic* error = take({Kind::PushConstant, 0, 0}, global, "the push constants")) {
        error->help("an entry point has one block of them: put both in one struct");
      }
      break;
    case Storage::SpecConstant:
      take({Kind::SpecId, global.spec_id, 0}, global,
           fmt::format("specialisation id {}", global.spec_id));
      break;
    case Storage::ShaderRecord:
    case Storage::TaskPayload:
    case Storage::RayPayload:
    case Storage::IncomingRayPayload:
    case Storage::HitAttribute:
    case Storage::CallableData:
    case Storage::IncomingCallableData:
      if (const StageStorage& rule = *find_stage_storage(global.storage); rule.is_single) {
        take({Kind::Payload, static_cast<uint32_t>(global.storage), 0}, global,
             fmt::format("the one `{}` of an entry point", rule.name));
      }
      break;
    case Storage::Address:
    case Storage::Workgroup: break;
  }
}

void Slots::claim_locations(EntryParameter& parameter) {
  Global& global = parameter.global;
  const bool is_output = global.storage == Storage::Output;
  uint32_t& next = next_location_[is_output ? 1 : 0];
  if (!parameter.has_location) global.location = next;
  if (uint64_t{global.location} + global.location_count > kMostLocations) {
    cx_.diagnostics.report(
        Code::limit_exceeded, global.span,
        fmt::format("`{}` needs a location past the last, {}", global.name, kMostLocations - 1));
    next = 0;
    std::erase_if(owners_, [](const auto& owner) {
      return get<0>(owner.first) == Kind::Location || get<0>(owner.first) == Kind::Component;
    });
    return;
  }
  next = global.location + global.location_count;
  for (uint32_t location = global.location; location < next; ++location) {
    if (!claim_components(global, location)) return;
  }
}

bool Slots::claim_components(const Global& global, uint32_t location) {
  const bool is_output = global.storage == Storage::Output;
  const uint32_t side = is_output ? 1 + global.blend_index : 0;
  const std::string what = fmt::format("{} location {}", is_output ? "output" : "input", location);
  const uint32_t end = global.component + components_in_location(cx_.types, global.type);
  for (uint32_t component = global.component; component < end; ++component) {
    if (Diagnostic* error = take({Kind::Component, 4 * location + component, side}, global, what)) {
      error->note(
          "a parameter without `location` follows the one before it, and a matrix, an "
          "array or a struct takes several");
      return false;
    }
  }
  const auto manner = [&](const Global& each) {
    TypeId type = each.type;
    while (cx_.types.kind(type) == TypeKind::Array) type = cx_.types[type].element;
    const TypeId scalar = cx_.types.scalar_of(type);
    return std::tuple(Types::is_float(scalar), Types::bits(scalar), each.flat, each.no_perspective,
                      each.centroid, each.sample, each.of_each_vertex);
  };
  const Slot whole{Kind::Location, location, side};
  if (manner(*owners_.try_emplace(whole, &global).first->second) == manner(global)) return true;
  take(whole, global, what)
      ->note("those that share a location have one kind of number, and one interpolation");
  return false;
}

void Slots::claim_feedback(const Global& global) {
  const auto [buffer, offset, stride] = *global.feedback;
  const std::string what = fmt::format("transform feedback buffer {}", buffer);
  const Slot whole{Kind::FeedbackBuffer, buffer, 0};
  if (owners_.try_emplace(whole, &global).first->second->feedback->stride != stride) {
    take(whole, global, what)->note("the outputs in one buffer have one `xfb_stride`");
    return;
  }
  const uint64_t end = offset + feedback_bytes(cx_.types, global.type);
  for (uint32_t byte = offset; byte < end; byte += 4) {
    if (take({Kind::FeedbackWord, buffer, byte}, global, fmt::format("byte {} of {}", byte, what)))
      return;
  }
}

/// Whether the two are an image and a sampler, or equal arrays of them, that can be one descriptor.
bool Slots::combine(const Global& a, const Global& b) const {
  Type first = cx_.types[a.type];
  Type second = cx_.types[b.type];
  TypeId image = a.type;
  if (first.kind == TypeKind::Array || first.kind == TypeKind::RuntimeArray) {
    if (first.kind != second.kind || first.count != second.count) return false;
    image = first.element;
    first = cx_.types[first.element];
    second = cx_.types[second.element];
  }
  if (first.kind != TypeKind::Image || second.kind != TypeKind::Sampler) return false;
  const ImageInfo& info = cx_.types.image_info(image);
  return info.sampled != Known::No && info.dim != ImageDim::Subpass && info.dim != ImageDim::Buffer;
}

void Slots::claim_binding(const Global& global) {
  const Slot slot{Kind::Binding, global.descriptor_set, global.binding};
  const auto owner = owners_.find(slot);
  const bool are_aliased = owner != owners_.end() && owner->second->aliased && global.aliased;
  if (are_aliased && take_one_descriptor(cx_.types, *owner->second, global)) return;
  const bool pairs = owner != owners_.end() &&
                     (combine(*owner->second, global) || combine(global, *owner->second));
  // The second of a pair takes a slot of its own, so that a third finds that one taken.
  const Slot second{Kind::SharedBinding, global.descriptor_set, global.binding};
  const std::string what =
      fmt::format("binding {} of descriptor set {}", global.binding, global.descriptor_set);
  if (Diagnostic* error = take(pairs ? second : slot, global, what)) {
    error->note(are_aliased ? "a binding has one type of descriptor, and these need two"
                            : "only a sampled image and its sampler may share a binding, or else "
                              "buffers or images that are all marked `aliased`");
  }
}

void Slots::claim_attachments(const Global& global) {
  const Type outer = cx_.types[global.type];
  const bool is_array = outer.kind == TypeKind::Array || outer.kind == TypeKind::RuntimeArray;
  const TypeId one = is_array ? outer.element : global.type;
  if (cx_.types.kind(one) != TypeKind::Image) return;
  const ImageInfo& image = cx_.types.image_info(one);
  if (image.dim != ImageDim::Subpass) return;
  // An attachment's stencil is read as `u32`, and may be an input beside its depth.
  const bool may_be_stencil = image.scalar == ty::kU32;
  const uint32_t count =
      outer.kind == TypeKind::Array ? std::min<uint64_t>(outer.count, kMostLocations) : 1;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t index = global.input_attachment_index + i;
    const std::string what = fmt::format("input attachment {}", index);
    if (Diagnostic* error = take({Kind::Attachment, index, may_be_stencil}, global, what)) {
      error->note("an attachment has one variable, and an array takes an index for each element");
      return;
    }
  }
}

}  // namespace

void read_entry_point(const EntryReader& reader, const Setting& stage, TypedProgram& typed) {
  const ast::Item item = reader.program[reader.function.item];
  const uint32_t errors = reader.cx.diagnostics.error_count();
  EntryPoint entry{.span = item.name.span, .function = reader.id};
  entry.stage = stage_of(stage);
  read_modes(reader, stage, entry);
  check_signature(reader, item);
  if (reader.function.is_associated || reader.function.is_generic) return;

  const auto written = reader.program[std::get<ast::Function>(item.kind).params];
  std::vector<EntryParameter> parameters;
  bool is_whole = written.size() == reader.function.parameters.size();
  for (size_t i = 0; i < written.size() && i < reader.function.parameters.size(); ++i) {
    is_whole &= read_parameter_or_group(reader, entry.stage, written[i],
                                        reader.function.parameters[i], parameters);
  }
  note_writable_aliases(reader.cx.types, parameters);
  Slots slots(reader.cx);
  for (EntryParameter& parameter : parameters) {
    if (parameter.fields != 0 || parameter.is_empty) continue;
    // With one missing, the locations in order are not those that the user meant.
    if (is_whole || parameter.global.location_count == 0 || parameter.has_location) {
      slots.claim(parameter);
    }
  }
  if (!is_whole || reader.cx.diagnostics.error_count() != errors) return;
  check_array_lengths(parameters, entry, reader.cx);
  if (reader.cx.diagnostics.error_count() != errors) return;
  add_globals(parameters, entry, typed);
  typed.entry_points.push_back(std::move(entry));
}

void name_entry_points(const ast::Program& program, TypedProgram& typed, Convention convention,
                       Context& cx) {
  const auto own_name = [&](const EntryPoint& entry) {
    return program[program[typed[entry.function].item].name];
  };
  std::map<std::string_view, uint32_t> uses;
  for (const EntryPoint& entry : typed.entry_points) {
    if (entry.name.empty()) ++uses[own_name(entry)];
  }
  std::map<std::pair<Stage, std::string_view>, Span> taken;
  for (EntryPoint& entry : typed.entry_points) {
    if (entry.name.empty()) {
      const bool is_short = convention == Convention::Glsl && uses[own_name(entry)] == 1;
      entry.name = is_short ? own_name(entry) : typed[entry.function].name;
    }
    const auto [first, is_new] = taken.try_emplace({entry.stage, entry.name}, entry.span);
    if (is_new) continue;
    cx.diagnostics
        .report(
            Code::invalid_entry_point, entry.span,
            fmt::format("two {} entry points are called `{}`", name_of(entry.stage), entry.name))
        .label(first->second, "the first is here")
        .help("give one another `entry_point_name`");
  }
}

}  // namespace gpuc
