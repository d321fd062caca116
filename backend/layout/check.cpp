#include "backend/layout/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>

namespace gpuc::backend {
namespace {

constexpr uint64_t kLargestBuffer = INT32_MAX;

/// The field that a message is about, or the buffer itself if there is no struct around the fault.
struct Site {
  TypeId owner;
  uint32_t index = 0;

  Site inside(const Types& types, TypeId type, uint32_t member) const {
    return types.kind(type) == TypeKind::Struct ? Site{type, member} : *this;
  }
};

Diagnostic& report_at(Context& cx, Code code, const Global& global, Site site,
                      std::string_view fault) {
  if (!site.owner) {
    return cx.diagnostics.report(code, global.span, fmt::format("`{}` {}", global.name, fault));
  }
  const StructInfo& owner = cx.types.struct_info(site.owner);
  const Field& field = owner.fields[site.index];
  const bool in_library = cx.sources.file_of(field.span).is_library();
  return cx.diagnostics
      .report(code, in_library ? global.span : field.span,
              fmt::format("field `{}` of `{}` {}", field.name, owner.name, fault))
      .label(global.span, "in this buffer");
}

/// Finds the parts of a type that have no bytes in a buffer.
class ContentCheck {
 public:
  ContentCheck(const Global& global, Context& cx) : global_(global), cx_(cx) {}

  bool run() {
    const TypeId type = descriptor_type(cx_.types, global_);
    visit(type, {}, /*may_be_slice=*/true, /*in_host_struct=*/false);
    return ok_;
  }

 private:
  void visit(TypeId type, Site site, bool may_be_slice, bool in_host_struct) {
    const Types& types = cx_.types;
    const TypeKind kind = types.kind(type);
    if (types.scalar_of(type) == ty::kBool) {
      reject(site, type, "which has no layout in a buffer")
          .help(kind == TypeKind::Vector ? "use a vector of `u32`"
                                         : "use a `u32`, and test it with `!= 0`");
    } else if (kind == TypeKind::Slice) {
      if (global_.storage != Storage::StorageBuffer) {
        reject(site, type, "but only a storage buffer can have a length that the host chooses")
            .help("use an array of fixed length, or a `storage_buffer`");
      } else if (!may_be_slice) {
        reject(site, type, "but a slice can only be the last part of its buffer");
      }
      visit(types[type].element, site, false, in_host_struct);
    } else if (types.open_length(type) || types.has_role(type, StructRole::Matrix)) {
      reject(site, type, "whose size is not known until a pipeline is made");
    } else if (types.has_payloads(type)) {
      reject(site, type, "an enum with fields, which cannot be in a buffer");
    } else if (kind == TypeKind::Never || kind == TypeKind::RuntimeArray || types.is_static(type)) {
      reject(site, type, "which cannot be in a buffer");
    } else if (types.is_empty(type) || (kind == TypeKind::Array && types.member_count(type) == 0)) {
      reject(site, type, "which has no size, and so cannot be in a buffer");
    } else if (kind == TypeKind::Array) {
      visit(types[type].element, site, false, in_host_struct);
    } else if (is_struct(kind)) {
      visit_members(type, site, in_host_struct);
    } else {
      check_host_size(type, site);
    }
  }

  /// An enum without a `repr` is an `isize` here, and on the host as small as it can be.
  void check_host_size(TypeId type, Site site) {
    const TypeId scalar = cx_.types.scalar_of(type);
    if (scalar != ty::kUsize && scalar != ty::kIsize) return;
    unspecified(site, type, "which has 4 bytes here but may not on the host",
                scalar == type ? "use a `u32` or an `i32`" : "give the enum `#[repr(u32)]`");
  }

  void visit_members(TypeId type, Site site, bool in_host_struct) {
    const Types& types = cx_.types;
    const bool repr_c = is_repr_c(types, type);
    const uint32_t count = types.member_count(type);
    uint32_t stored = 0;
    for (uint32_t i = 0; i < count; ++i) stored += types.is_empty(types.member(type, i)) ? 0 : 1;
    if (in_host_struct && !repr_c && stored > 1) {
      unspecified(site, type, "whose fields Rust may reorder", "make it a `#[repr(C)]` struct");
    }
    const bool is_root = seen_.empty() && type == descriptor_type(types, global_);
    // A tuple has no fields of its own to point at, so it is looked into at each that holds it.
    const Site owner = types.kind(type) == TypeKind::Tuple ? site : Site{};
    if (!seen_.emplace(type, in_host_struct || repr_c, owner.owner, owner.index).second) return;
    for (uint32_t i = 0; i < count; ++i) {
      if (types.is_empty(types.member(type, i))) continue;
      visit(types.member(type, i), site.inside(types, type, i), is_root && i + 1 == count,
            in_host_struct || repr_c);
    }
  }

  /// An `allow` may stand on the field, on the buffer or on the type itself.
  void unspecified(Site site, TypeId type, std::string_view why, std::string help) {
    constexpr Code kCode = Code::unspecified_host_layout;
    const Types& types = cx_.types;
    const Span declared = types.kind(type) == TypeKind::Enum     ? types.enum_info(type).span
                          : types.kind(type) == TypeKind::Struct ? types.struct_info(type).span
                                                                 : global_.span;
    for (const Span span : {global_.span, declared}) {
      if (cx_.diagnostics.level_of(kCode, span) == LintLevel::Allow) return;
    }
    report_at(cx_, kCode, global_, site, fmt::format("holds `{}`, {}", types.name(type), why))
        .help(std::move(help))
        .help("if the host is known to agree, write `#[allow(unspecified_host_layout)]`");
  }

  Diagnostic& reject(Site site, TypeId type, std::string_view why) {
    ok_ = false;
    return report_at(cx_, Code::invalid_buffer_type, global_, site,
                     fmt::format("holds `{}`, {}", cx_.types.name(type), why));
  }

  const Global& global_;
  Context& cx_;
  std::set<std::tuple<TypeId, bool, TypeId, uint32_t>> seen_;
  bool ok_ = true;
};

struct Violation {
  Site site;
  std::string fault;
};

/// Vulkan's "Offset and Stride Assignment", without scalar block layout. `extended` is the rule
/// for uniform blocks, which rounds the alignment of arrays, matrices and structs up to 16.
class OffsetCheck {
 public:
  OffsetCheck(const Layouts& layouts, const Types& types, bool extended)
      : layouts_(layouts), types_(types), extended_(extended) {}

  /// `start` is the offset in the buffer, of which only the place within 16 bytes matters.
  std::optional<Violation> find(LayoutId id, uint64_t start = 0, Site site = {}) {
    const Layout layout = layouts_[id];
    const TypeKind kind = types_.kind(layout.type);
    if (kind == TypeKind::Vector && straddles(start, layout.size)) {
      return Violation{site, "crosses a 16-byte boundary"};
    }
    if (!is_composite(layout) || !passed_.insert(uint64_t{id.index} << 4 | start % 16).second) {
      return std::nullopt;
    }
    return is_struct(kind) ? find_in_struct(id, start, site) : find_in_array(layout, start, site);
  }

 private:
  static bool straddles(uint64_t start, uint64_t size) {
    return size <= 16 ? start % 16 + size > 16 : start % 16 != 0;
  }

  static bool is_composite(const Layout& layout) {
    return layout.element || !layout.members.empty();
  }

  uint64_t alignment(const Layout& layout) const {
    if (!is_composite(layout)) return Types::bits(types_.scalar_of(layout.type)) / 8;
    if (types_.has_role(layout.type, StructRole::Address)) return layout.base_align;
    return extended_ ? round_up(layout.base_align, 16) : layout.base_align;
  }

  std::optional<Violation> find_in_array(const Layout& layout, uint64_t start, Site site) {
    if (const uint64_t align = alignment(layout); layout.stride % align != 0) {
      return Violation{
          site, fmt::format("has a stride of {}, not a multiple of {}", layout.stride, align)};
    }
    // After 16 elements their places within 16 bytes repeat.
    const Type type = types_[layout.type];
    const uint32_t count = type.kind == TypeKind::Slice ? 16 : std::min(type.count, 16U);
    for (uint32_t i = 0; i < count; ++i) {
      if (auto found = find(layout.element, start + i * layout.stride, site)) return found;
    }
    return std::nullopt;
  }

  std::optional<Violation> find_in_struct(LayoutId id, uint64_t start, Site around) {
    const TypeId type = layouts_[id].type;
    uint64_t first_free = 0;
    for (const uint32_t i : layouts_.memory_order(id)) {
      const auto [part_id, offset, position] = layouts_.member(id, i);
      const Layout part = layouts_[part_id];
      const Site site = around.inside(types_, type, i);
      const uint64_t align = alignment(part);
      if (offset % align != 0) {
        return Violation{site, fmt::format("is at offset {}, not a multiple of {}", offset, align)};
      }
      if (offset < first_free) {
        return Violation{
            site, fmt::format("is at offset {}, in the padding of the field before it", offset)};
      }
      if (auto found = find(part_id, start + offset, site)) return found;
      first_free = offset + round_up(part.size, align);
    }
    return std::nullopt;
  }

  const Layouts& layouts_;
  const Types& types_;
  bool extended_;
  std::unordered_set<uint64_t> passed_;
};

/// Reports the first field that does not lie where its `offset` asks.
bool check_asked_offsets(const Global& global, const Layouts& layouts, LayoutId id,
                         std::set<LayoutId>& seen, Context& cx) {
  const Layout layout = layouts[id];
  if (!seen.insert(id).second) return true;
  if (layout.element) return check_asked_offsets(global, layouts, layout.element, seen, cx);
  for (uint32_t i = 0; i < layout.members.size; ++i) {
    const MemberLayout member = layouts.member(id, i);
    if (!check_asked_offsets(global, layouts, member.layout, seen, cx)) return false;
    if (cx.types.kind(layout.type) != TypeKind::Struct) continue;
    const Field& field = cx.types.struct_info(layout.type).fields[i];
    if (!field.offset || round_up(*field.offset, field.align) == member.offset) continue;
    report_at(cx, Code::invalid_buffer_type, global, {layout.type, i},
              fmt::format("cannot be at offset {}", *field.offset))
        .note(fmt::format("it must follow the field before it, on a multiple of {} bytes in {}",
                          layouts[member.layout].align, name_of(layout.rules)))
        .help(fmt::format("the next offset that it can have is {}", member.offset));
    return false;
  }
  return true;
}

// A slice's own size is 0, so its stride is looked at instead.
uint64_t least_size(const Layouts& layouts, LayoutId id) {
  const Layout layout = layouts[id];
  if (layout.members.empty()) return std::max(layout.size, layout.stride);
  return std::max(layout.size, layouts[layouts.member(id, layout.members.size - 1).layout].stride);
}

}  // namespace

bool check_buffer(const Global& global, Layouts& layouts, Context& cx,
                  spirv::LayoutFeatures& features) {
  if (!ContentCheck(global, cx).run()) return false;
  const LayoutId layout = layouts.of_buffer(global);
  if (least_size(layouts, layout) > kLargestBuffer) {
    report_at(cx, Code::limit_exceeded, global, {}, "takes 2 GiB or more, which is past the limit");
    return false;
  }
  if (std::set<LayoutId> seen; !check_asked_offsets(global, layouts, layout, seen, cx))
    return false;
  const auto needs = [&](bool extended, std::string_view feature) {
    const auto found = OffsetCheck(layouts, cx.types, extended).find(layout);
    if (!found) return false;
    report_at(cx, Code::layout_needs_feature, global, found->site,
              fmt::format("{}, which needs the Vulkan feature `{}`", found->fault, feature))
        .note(global.packing == BlockPacking::Std430 ? "`std430` does not pad a uniform buffer"
              : global.convention == Convention::RustGpu
                  ? "a `.rs` file keeps the host's offsets and strides, as with rust-gpu"
                  : "`#[repr(C)]` keeps the host's offsets and strides")
        .help("enable the feature, or add padding in both the shader and the host");
    return true;
  };
  if (needs(false, "scalarBlockLayout")) {
    features.scalar_block_layout = true;
  } else if (global.storage == Storage::Uniform && needs(true, "uniformBufferStandardLayout")) {
    features.uniform_buffer_standard_layout = true;
  }
  return true;
}

}  // namespace gpuc::backend
