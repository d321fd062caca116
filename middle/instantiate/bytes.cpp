#include "middle/instantiate/bytes.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/types/formula.h"
#include "middle/offsets/layout.h"

namespace gpuc::thir {
namespace {

constexpr uint64_t kWordBytes = 4;

/// A reference, an image or an enum with fields inside the type, if it has one.
TypeId part_without_bytes(const Types& types, TypeId type) {
  const TypeKind kind = types.kind(type);
  if (types.is_static(type) || type == ty::kNever) return type;
  if (kind == TypeKind::Struct && types.struct_info(type).is_enum) return type;
  if (types[type].element) return part_without_bytes(types, types[type].element);
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    if (const TypeId part = part_without_bytes(types, types.member(type, i))) return part;
  }
  return {};
}

class ByteFunction {
 public:
  ByteFunction(sema::Checker& checker, Template& code)
      : checker_(checker),
        types_(checker.cx.types),
        layouts_(types_, EnumSizes::AsRustc),
        code_(code),
        out_(code.function) {}

  ExprId write(Intrinsic which, std::span<const TypeId> arguments);

 private:
  /// A vector or a scalar inside the value that is read, or a word of the buffer that is.
  struct Piece {
    uint64_t offset;
    uint64_t size;
    TypeId type;
    std::vector<uint32_t> path;
  };

  template <class Kind>
  ExprId add(TypeId type, Kind node) {
    return out_.exprs.add({type, out_.span, node});
  }
  ExprId number(TypeId type, uint64_t bits) {
    return add(type, Literal{checker_.cx.constants.scalar(type, bits)});
  }
  ExprId parameter(uint32_t index) {
    return add(out_.variables[VariableId(index)].type, Use{VariableId(index)});
  }
  ExprId cast(ExprId value, TypeId to) {
    return out_.exprs[value].type == to ? value : add(to, Cast{value});
  }
  ExprId bit_cast(ExprId value, TypeId to);
  ExprId shift(BinaryOp op, ExprId value, uint64_t bytes);

  /// Reports a type that has no plain bytes.
  bool has_bytes(TypeId type);
  bool has_known_size(TypeId type);
  bool is_small(TypeId type);
  LayoutId layout_of(TypeId type) { return layouts_.of(type, Rules::Rust); }
  uint64_t size_of(TypeId type) { return layouts_[layout_of(type)].size; }
  /// The layout of a member, and where it lies in the whole.
  MemberLayout part(LayoutId whole, uint32_t index);

  ExprId zero(TypeId type);
  ExprId transmute(TypeId from, TypeId to, bool may_shrink);
  ExprId store(TypeId type);
  void add_pieces(LayoutId id, uint64_t offset, std::vector<uint32_t>& path);
  void take_apart(uint32_t source);
  ExprId read(const Piece& piece);
  ExprId word(uint64_t index);
  /// The source's bytes at this place as an unsigned integer, in which its padding is 0.
  ExprId gather(uint64_t offset, uint64_t size);
  ExprId build(LayoutId id, uint64_t offset);

  sema::Checker& checker_;
  Types& types_;
  Layouts layouts_;
  Template& code_;
  Function& out_;
  /// The scalars are in the order of their offsets.
  std::vector<Piece> scalars_;
  std::vector<Piece> vectors_;
  /// The parameter that the pieces are parts of. Without one, they are words of the buffer.
  std::optional<uint32_t> source_;
  bool checks_indices_ = false;
};

ExprId ByteFunction::write(Intrinsic which, std::span<const TypeId> arguments) {
  const TypeId type = arguments[0];
  if (!has_bytes(type)) return {};
  if (which != Intrinsic::zeroed && !has_known_size(type)) return {};
  if (which == Intrinsic::stride_of) {
    const bool is_rust = convention_of(checker_.cx.sources) == Convention::RustGpu;
    Layouts in_buffer(types_);
    const LayoutId list = in_buffer.of(types_.slice(type), is_rust ? Rules::Rust : Rules::Std430);
    return number(ty::kUsize, in_buffer[list].stride);
  }
  if (which == Intrinsic::size_of) return number(ty::kUsize, size_of(type));
  if (which == Intrinsic::align_of) return number(ty::kUsize, layouts_[layout_of(type)].align);
  if (which == Intrinsic::zeroed) return zero(type);
  if (which == Intrinsic::transmute || which == Intrinsic::transmute_start) {
    return transmute(type, arguments[1], which == Intrinsic::transmute_start);
  }
  if (!is_small(type)) return {};
  checks_indices_ = types_.tag(arguments[1]) != 0;
  if (which == Intrinsic::store_words) return store(type);
  for (uint64_t at = 0; at < size_of(type); at += kWordBytes) {
    scalars_.push_back({at, kWordBytes, ty::kU32});
  }
  return build(layout_of(type), 0);
}

bool ByteFunction::has_bytes(TypeId type) {
  if (!checker_.validity.validate_value(type, out_.span)) return false;
  const TypeId part = part_without_bytes(types_, type);
  if (!part) return true;
  Diagnostic& error = checker_.cx.diagnostics.report(
      Code::unsupported, out_.span,
      fmt::format("`{}` has no bytes in a shader", types_.name(part)));
  if (types_.kind(part) == TypeKind::Struct) {
    error.note("an enum with fields is not laid out as rustc would")
        .help("keep its tag and its fields in a `#[repr(C)]` struct");
  } else {
    error.note("only numbers, and the types that are made of them, have a size")
        .help("in place of a reference, convert the value that it refers to");
  }
  return false;
}

bool ByteFunction::has_known_size(TypeId type) {
  const TypeId open = open_part(types_, type);
  if (!open) return true;
  checker_.cx.diagnostics
      .report(
          Code::not_specialisable, out_.span,
          fmt::format("the size of `{}` is not known until a pipeline is made", types_.name(open)))
      .help("multiply its length by the size of an element");
  return false;
}

bool ByteFunction::is_small(TypeId type) {
  if (size_of(type) <= limits::kTransmutedBytes) return true;
  checker_.cx.diagnostics
      .report(Code::limit_exceeded, out_.span,
              fmt::format("`{}` is too large to convert at once", types_.name(type)))
      .note(fmt::format("the limit is {} bytes", limits::kTransmutedBytes))
      .help("convert its elements in a loop");
  return false;
}

MemberLayout ByteFunction::part(LayoutId whole, uint32_t index) {
  const Layout layout = layouts_[whole];
  if (is_struct(types_.kind(layout.type))) return layouts_.member(whole, index);
  if (layout.element) return {layout.element, index * layout.stride};
  const TypeId scalar = types_[layout.type].element;
  return {layout_of(scalar), index * size_of(scalar)};
}

ExprId ByteFunction::zero(TypeId type) {
  if (types_.kind(type) == TypeKind::Enum) {
    const auto& variants = types_.enum_info(type).variants;
    if (std::ranges::count(variants, 0U, &EnumInfo::Variant::value) == 0) {
      checker_.cx.diagnostics.report(
          Code::invalid_cast, out_.span,
          fmt::format("`{}` cannot be zeroed, as none of its variants is 0", types_.name(type)));
    }
  }
  if (types_.kind(type) == TypeKind::Array) return add(type, Repeat{zero(types_[type].element)});
  if (Types::is_scalar(type) || types_.kind(type) == TypeKind::Enum) return number(type, 0);
  std::vector<ExprId> members(types_.member_count(type));
  if (members.empty()) return add(type, Literal{checker_.cx.constants.aggregate(type, {})});
  for (uint32_t i = 0; i < members.size(); ++i) members[i] = zero(types_.member(type, i));
  return add(type, Construct{out_.expr_lists.add(members)});
}

ExprId ByteFunction::transmute(TypeId from, TypeId to, bool may_shrink) {
  if (!has_bytes(to) || !has_known_size(to)) return {};
  if (from == to) return parameter(0);
  if (may_shrink ? size_of(from) < size_of(to) : size_of(from) != size_of(to)) {
    checker_.cx.diagnostics
        .report(Code::invalid_cast, out_.span,
                fmt::format("`{}` and `{}` differ in size", types_.name(from), types_.name(to)))
        .note(fmt::format("the first has {} bytes, and the second {}", size_of(from), size_of(to)));
    return {};
  }
  if (!is_small(from)) return {};
  take_apart(0);
  return build(layout_of(to), 0);
}

/// A word that is all padding is left as it is.
ExprId ByteFunction::store(TypeId type) {
  if (size_of(type) % kWordBytes != 0 && types_.holds_narrow(type)) {
    checker_.cx.diagnostics
        .report(Code::invalid_cast, out_.span,
                fmt::format("`{}` does not fill whole words", types_.name(type)))
        .note("storing it would overwrite the bytes after it")
        .help("take the buffer as a slice of that type");
    return {};
  }
  take_apart(2);
  std::vector<ExprId> statements;
  for (uint64_t at = 0; at < size_of(type); at += kWordBytes) {
    const auto next =
        std::ranges::upper_bound(scalars_, at, {}, [](auto& p) { return p.offset + p.size; });
    if (next == scalars_.end() || next->offset >= at + kWordBytes) continue;
    statements.push_back(add(ty::kUnit, Assign{word(at / kWordBytes), gather(at, kWordBytes)}));
  }
  return add(ty::kUnit, Block{out_.expr_lists.add(statements), {}});
}

// ---- Reading the source ----

void ByteFunction::take_apart(uint32_t source) {
  source_ = source;
  std::vector<uint32_t> path;
  add_pieces(layout_of(out_.variables[VariableId(source)].type), 0, path);
  std::ranges::sort(scalars_, {}, &Piece::offset);
}

void ByteFunction::add_pieces(LayoutId id, uint64_t offset, std::vector<uint32_t>& path) {
  const Layout layout = layouts_[id];
  const uint32_t count = types_.member_count(layout.type);
  if (layout.size == 0) return;
  if (count == 0 || types_.kind(layout.type) == TypeKind::Vector) {
    (count == 0 ? scalars_ : vectors_).push_back({offset, layout.size, layout.type, path});
  }
  for (uint32_t i = 0; i < count; ++i) {
    const MemberLayout member = part(id, i);
    path.push_back(i);
    add_pieces(member.layout, offset + member.offset, path);
    path.pop_back();
  }
}

ExprId ByteFunction::read(const Piece& piece) {
  if (!source_) return word(piece.offset / kWordBytes);
  ExprId value = parameter(*source_);
  for (const uint32_t index : piece.path) {
    const TypeId whole = out_.exprs[value].type;
    const TypeId type = types_.member(whole, index);
    value = types_.kind(whole) == TypeKind::Array
                ? add(type, Index{value, number(ty::kUsize, index), true})
                : add(type, Member{value, index});
  }
  return value;
}

/// The buffer is the first parameter, and the index of the value's first word is the second.
ExprId ByteFunction::word(uint64_t index) {
  const ExprId words = add(types_.slice(ty::kU32), Deref{parameter(0)});
  ExprId at = parameter(1);
  if (index != 0) at = add(ty::kUsize, Binary{BinaryOp::Add, at, number(ty::kUsize, index), true});
  return add(ty::kU32, Index{words, at, !checks_indices_});
}

ExprId ByteFunction::bit_cast(ExprId value, TypeId to) {
  const TypeId from = out_.exprs[value].type;
  // Between integers, and between two types of one scalar, `as` keeps the bits.
  if (Types::is_float(types_.scalar_of(from)) == Types::is_float(types_.scalar_of(to))) {
    return cast(value, to);
  }
  // The bits of an `f16` are held in a word.
  if (from == ty::kF16 && !Types::is_narrow(to)) return cast(bit_cast(value, ty::kU16), to);
  if (to == ty::kF16 && !Types::is_narrow(from)) return bit_cast(cast(value, ty::kU16), to);
  const ExprId call = add(to, Call{{}, out_.expr_lists.add({value})});
  const sema::DefId function =
      checker_.names.find(sema::Names::kLibrary, {checker_.program.symbols.intern("bit_cast")},
                          sema::Namespace::Values);
  code_.uses.push_back({call, checker_.items.instance(function, std::array{from, to})});
  return call;
}

ExprId ByteFunction::shift(BinaryOp op, ExprId value, uint64_t bytes) {
  if (bytes == 0) return value;
  return add(out_.exprs[value].type, Binary{op, value, number(ty::kU32, 8 * bytes), true});
}

ExprId ByteFunction::gather(uint64_t offset, uint64_t size) {
  const auto holder = [](uint64_t bytes) { return bytes > kWordBytes ? ty::kU64 : ty::kU32; };
  const auto keep = [&](ExprId bits, uint64_t bytes) {
    if (bytes >= kWordBytes) return bits;
    const TypeId type = out_.exprs[bits].type;
    return add(type, Binary{BinaryOp::BitAnd, bits, number(type, (1U << 8 * bytes) - 1)});
  };
  const TypeId type = holder(size);
  ExprId all;
  auto piece =
      std::ranges::upper_bound(scalars_, offset, {}, [](auto& p) { return p.offset + p.size; });
  for (; piece != scalars_.end() && piece->offset < offset + size; ++piece) {
    ExprId bits = keep(bit_cast(read(*piece), holder(piece->size)), piece->size);
    bits = cast(shift(BinaryOp::Shr, bits, offset - std::min(offset, piece->offset)), type);
    bits = shift(BinaryOp::Shl, bits, piece->offset - std::min(offset, piece->offset));
    all = all ? add(type, Binary{BinaryOp::BitOr, all, bits}) : bits;
  }
  return all ? keep(all, size) : number(type, 0);
}

// ---- Making the result ----

ExprId ByteFunction::build(LayoutId id, uint64_t offset) {
  const Layout layout = layouts_[id];
  const TypeId type = layout.type;
  const uint32_t count = types_.member_count(type);
  const bool is_enum = types_.kind(type) == TypeKind::Enum;
  if (is_enum && layout.size == 0) return number(type, types_.enum_info(type).variants.at(0).value);
  if (layout.size == 0) return zero(type);

  // A number or a vector that lies where another of its shape does is converted whole.
  const auto is_number = [&](TypeId id) {
    return types_.kind(id) != TypeKind::Enum && types_.scalar_of(id) != ty::kBool;
  };
  const std::vector<Piece>& pieces = count == 0 ? scalars_ : vectors_;
  const auto same = count != 0 ? std::ranges::find(pieces, offset, &Piece::offset)
                               : std::ranges::lower_bound(pieces, offset, {}, &Piece::offset);
  if (same != pieces.end() && same->offset == offset && is_number(type) && is_number(same->type) &&
      types_.kind(type) <= TypeKind::Vector && types_.kind(type) != TypeKind::Tuple &&
      types_.member_count(same->type) == count &&
      Types::bits(types_.scalar_of(same->type)) == Types::bits(types_.scalar_of(type))) {
    return bit_cast(read(*same), type);
  }
  if (count != 0) {
    std::vector<ExprId> members(count);
    for (uint32_t i = 0; i < count; ++i) {
      const MemberLayout member = part(id, i);
      members[i] = build(member.layout, offset + member.offset);
    }
    return add(type, Construct{out_.expr_lists.add(members)});
  }
  ExprId bits = gather(offset, layout.size);
  if (type == ty::kBool) return add(type, Binary{BinaryOp::Ne, bits, number(ty::kU32, 0)});
  const auto is_negative = [](const EnumInfo::Variant& each) { return each.value > INT32_MAX; };
  if (is_enum && std::ranges::any_of(types_.enum_info(type).variants, is_negative)) {
    const uint64_t above = kWordBytes - layout.size;
    bits = shift(BinaryOp::Shr, cast(shift(BinaryOp::Shl, bits, above), ty::kI32), above);
  }
  return bit_cast(bits, type);
}

}  // namespace

void write_byte_function(sema::Checker& checker, Intrinsic which, std::span<const TypeId> arguments,
                         Template& code) {
  code.function.body = ByteFunction(checker, code).write(which, arguments);
}

}  // namespace gpuc::thir
