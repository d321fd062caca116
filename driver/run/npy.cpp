#include "driver/run/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "backend/spirv/interface/data.h"
#include "frontend/base/error.h"

namespace gpuc::run {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kNpyAlignment = 64;
constexpr uint64_t kMaxArrayBytes = uint64_t{1} << 30;
constexpr uint32_t kMaxNpyDepth = 32;
constexpr size_t kMaxNpyHeader = 1 << 20;

struct SizedType {
  DataType type;
  uint64_t bytes;
};

/// Reads the header, which is a Python dictionary:
///
///     {'descr': [('id', '<u4'), ('at', '<f4', (3,))], 'fortran_order': False, 'shape': (8,), }
class NpyHeader {
 public:
  NpyHeader(const std::string& path, std::string_view text) : path_(path), rest_(text) {
    std::set<std::string_view> keys;
    each_in('{', '}', [&] {
      const std::string_view key = *keys.insert(string()).first;
      expect(':');
      if (key == "descr") {
        auto [item, bytes] = descriptor(0);
        type.item = std::move(item);
        type.item_bytes = bytes;
      } else if (key == "shape") {
        type.shape = shape();
      } else if (key == "fortran_order") {
        is_fortran_order = take("True");
        if (!is_fortran_order && !take("False")) damaged();
      } else {
        damaged();
      }
    });
    if (keys.size() != 3 || type.item_bytes == 0) damaged();
    data_bytes = times(type.item_bytes, type.shape);
  }

  ArrayType type;
  uint64_t data_bytes = 0;
  bool is_fortran_order = false;
  bool is_big_endian = false;

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw Failure(fmt::format("{}: {}", path_, why));
  }
  [[noreturn]] void damaged() const { refuse("the header of this NumPy file is damaged"); }

  bool take(std::string_view text) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool take(char mark) { return take({&mark, 1}); }
  void expect(char mark) {
    if (!take(mark)) damaged();
  }

  void each_in(char open, char close, const std::function<void()>& item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(',')) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = take('"') ? '"' : '\'';
    if (quote == '\'') expect(quote);
    const size_t end = rest_.find(quote);
    if (end == rest_.npos) damaged();
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  uint64_t number(std::string_view& text) const {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc()) damaged();
    text = {end, text.end()};
    return value;
  }

  std::vector<uint64_t> shape() {
    std::vector<uint64_t> sizes;
    each_in('(', ')', [&] {
      if (sizes.size() == 2 * size_t{kMaxNpyDepth}) damaged();
      sizes.push_back(number(rest_));
      // Python 2 wrote its long integers so.
      take('L');
    });
    return sizes;
  }

  uint64_t times(uint64_t bytes, const std::vector<uint64_t>& shape) const {
    if (std::ranges::count(shape, 0) != 0) return 0;
    for (const uint64_t size : shape) {
      if (bytes > kMaxArrayBytes / size)
        refuse(fmt::format("the array has more than {} bytes", kMaxArrayBytes));
      bytes *= size;
    }
    return bytes;
  }

  SizedType scalar(std::string_view code, uint32_t depth) {
    const bool has_order = code.find_first_of("<>|=") == 0;
    std::string_view size = code.substr(has_order ? 1 : 0);
    const char kind = size.empty() ? ' ' : size[0];
    const bool is_known = std::string_view("biufcV").find(kind) != code.npos;
    if (is_known) size.remove_prefix(1);
    const uint64_t bytes = is_known ? number(size) : 0;
    if (kind == 'V' && bytes <= kMaxArrayBytes) return {{.kind = DataType::Kind::Struct}, bytes};
    const uint32_t count = kind == 'c' ? 2 : 1;
    const bool is_float = kind == 'f' || kind == 'c';
    const uint64_t each = bytes / count;
    if (!size.empty() || (each != 2 && each != 4 && each != 8 && (each != 1 || is_float)))
      refuse(fmt::format("a shader has no type like NumPy's `{}`", code));
    if (code[0] == '>') {
      if (depth != 0) refuse("the fields of a structured array must be little-endian");
      is_big_endian = true;
    }
    const Number number = is_float ? Number::Float : kind == 'i' ? Number::Int : Number::Uint;
    return {vector_of({number, static_cast<uint32_t>(each)}, count), each * count};
  }

  SizedType field(uint32_t depth) {
    expect('(');
    const std::string_view name = string();
    expect(',');
    SizedType field = descriptor(depth);
    if (take(',') && (take(""), rest_.starts_with('('))) {
      std::vector<uint64_t> sizes = shape();
      std::ranges::reverse(sizes);
      for (const uint64_t size : sizes) {
        const uint64_t bytes = times(field.bytes, {size});
        const DataType array{.kind = DataType::Kind::Array,
                             .count = static_cast<uint32_t>(size),
                             .stride = static_cast<uint32_t>(field.bytes),
                             .parts = {field.type}};
        field = {array, bytes};
      }
    }
    expect(')');
    field.type.name = name;
    return field;
  }

  SizedType descriptor(uint32_t depth) {
    if (depth > kMaxNpyDepth) damaged();
    if (take(""); !rest_.starts_with('[')) return scalar(string(), depth);
    SizedType record{{.kind = DataType::Kind::Struct}, 0};
    each_in('[', ']', [&] {
      auto [member, bytes] = field(depth + 1);
      member.offset = record.bytes;
      record.bytes = times(1, {record.bytes + bytes});
      // A field with no name is padding.
      if (bytes != 0 && fixed_size(member) != 0) record.type.parts.push_back(std::move(member));
    });
    return record;
  }

  const std::string& path_;
  std::string_view rest_;
};

std::string in_c_order(const ArrayType& type, const std::string& bytes) {
  std::vector<uint64_t> strides(type.shape.size(), type.item_bytes);
  for (size_t axis = 1; axis < strides.size(); ++axis)
    strides[axis] = strides[axis - 1] * type.shape[axis - 1];
  std::string ordered;
  ordered.reserve(bytes.size());
  while (ordered.size() < bytes.size()) {
    uint64_t from = 0;
    uint64_t index = ordered.size() / type.item_bytes;
    for (size_t axis = strides.size(); axis-- > 0; index /= type.shape[axis])
      from += index % type.shape[axis] * strides[axis];
    ordered.append(bytes, from, type.item_bytes);
  }
  return ordered;
}

std::string tuple_of(const std::vector<uint64_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string code_of(Scalar scalar) {
  // NumPy has only IEEE 754's floats, so the others go as their bits.
  const bool is_float = scalar.number == Number::Float && scalar.encoding == FloatEncoding::Ieee;
  const char kind = is_float ? 'f' : scalar.number == Number::Int ? 'i' : 'u';
  return fmt::format("'{}{}{}'", scalar.bytes == 1 ? '|' : '<', kind, scalar.bytes);
}

/// NumPy has no gaps between the elements of an array, so these become a last axis or a padded
/// struct. What the bytes cannot hold is left out.
struct Subarray {
  const DataType* item;
  uint64_t item_bytes;
  std::vector<uint64_t> shape;

  Subarray(const DataType& type, uint64_t room) : item(&type), item_bytes(room) {
    while (item->kind != DataType::Kind::Scalar && item->kind != DataType::Kind::Struct) {
      // The rows of a row-major matrix lie in memory as the columns of another do.
      const uint64_t stride = std::max(
          {item->stride, item->kind == DataType::Kind::Matrix ? item->parts[0].stride : 0, 1U});
      const bool is_transposed = item->kind == DataType::Kind::Matrix && stride != item->stride;
      const uint64_t count = is_transposed ? item->parts[0].count : item->count;
      shape.push_back(std::min(count == 0 ? UINT64_MAX : count, item_bytes / stride));
      item_bytes = stride;
      item = &item->parts[0];
      if (item->kind == DataType::Kind::Vector) item = &item->parts[0];
      if (item->kind == DataType::Kind::Scalar && item_bytes > item->scalar.bytes)
        shape.push_back(item_bytes / item->scalar.bytes);
    }
    if (item->kind == DataType::Kind::Scalar) item_bytes = item->scalar.bytes;
  }

  uint64_t bytes() const {
    uint64_t total = item_bytes;
    for (const uint64_t size : shape) total *= size;
    return total;
  }
};

/// The name as a Python string, which no other field of the struct has.
std::string field_name(const DataType& member, size_t index, std::set<std::string>& taken) {
  std::string name = member.name;
  std::erase_if(name, [](char c) { return c < ' ' || c > '~' || c == '\'' || c == '\\'; });
  if (name.empty()) name = fmt::format("f{}", index);
  while (!taken.insert(name).second) name += '_';
  return fmt::format("'{}'", name);
}

std::string descriptor_of(const DataType& type, uint64_t bytes) {
  if (type.kind == DataType::Kind::Scalar) return code_of(type.scalar);
  if (type.kind == DataType::Kind::Vector) return fmt::format("'<c{}'", bytes);
  std::vector<DataType> members = type.parts;
  std::ranges::stable_sort(members, {}, &DataType::offset);
  std::erase_if(members, [&](const DataType& member) { return member.offset >= bytes; });
  std::vector<std::string> fields;
  std::set<std::string> names;
  uint64_t end = 0;
  const auto pad_to = [&](uint64_t offset) {
    if (offset > end) fields.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (size_t i = 0; i < members.size(); ++i) {
    const uint64_t room =
        (i + 1 < members.size() ? members[i + 1].offset : bytes) - members[i].offset;
    const Subarray field(members[i], room);
    if (field.bytes() == 0 || field.bytes() > room) continue;
    pad_to(members[i].offset);
    fields.push_back(fmt::format("({}, {}{})", field_name(members[i], i, names),
                                 descriptor_of(*field.item, field.item_bytes),
                                 field.shape.empty() ? "" : ", " + tuple_of(field.shape)));
    end = members[i].offset + field.bytes();
  }
  pad_to(bytes);
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

}  // namespace

bool is_npy(std::string_view contents) { return contents.starts_with(kNpyMagic); }

NumpyArray parse_npy(const std::string& path, std::string contents) {
  if (!is_npy(contents)) throw Failure(path + ": this is not a NumPy file, whatever its name says");
  const auto byte = [&](size_t at) -> size_t {
    if (at >= contents.size()) throw Failure(path + ": this NumPy file is cut short in its header");
    return static_cast<uint8_t>(contents[at]);
  };
  const size_t version = byte(6);
  if (version < 1 || version > 3)
    throw Failure(fmt::format("{}: version {} of NumPy's format is not known", path, version));
  const size_t start = version == 1 ? 10 : 12;
  const size_t length =
      byte(8) | byte(9) << 8 | (version == 1 ? 0 : byte(10) << 16 | byte(11) << 24);
  byte(start + length - 1);
  const NpyHeader header(path,
                         std::string_view(contents).substr(start, std::min(length, kMaxNpyHeader)));
  contents.erase(0, start + length);
  if (contents.size() != header.data_bytes) {
    throw Failure(
        fmt::format("{}: this NumPy file is {}: its shape {} takes {} bytes, and it has {}", path,
                    contents.size() < header.data_bytes ? "cut short" : "too long",
                    tuple_of(header.type.shape), header.data_bytes, contents.size()));
  }
  const auto width = static_cast<ptrdiff_t>(header.type.item.scalar.bytes);
  for (auto at = contents.begin(); header.is_big_endian && at != contents.end(); at += width)
    std::reverse(at, at + width);
  if (header.is_fortran_order) contents = in_c_order(header.type, contents);
  return {header.type, std::move(contents)};
}

std::string encode_npy(const ArrayType& type, std::string_view bytes) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
                                   descriptor_of(type.item, type.item_bytes), tuple_of(type.shape));
  const size_t length_bytes = header.size() + kNpyAlignment > UINT16_MAX ? 4 : 2;
  const size_t before = kNpyMagic.size() + 2 + length_bytes;
  header.append(kNpyAlignment - 1 - (before + header.size()) % kNpyAlignment, ' ') += '\n';
  std::string file(kNpyMagic);
  file += {static_cast<char>(length_bytes / 2), '\0'};
  for (size_t i = 0; i < length_bytes; ++i) file += static_cast<char>(header.size() >> 8 * i);
  return file.append(header).append(bytes);
}

std::string numpy_name(Scalar scalar) {
  const bool is_signed = scalar.number == Number::Int;
  return fmt::format("{}{}",
                     scalar.number == Number::Float ? "float"
                     : is_signed                    ? "int"
                                                    : "uint",
                     8 * scalar.bytes);
}

std::optional<Scalar> sole_scalar(const DataType& type) {
  if (type.kind == DataType::Kind::Scalar) return type.scalar;
  std::optional<Scalar> sole;
  for (const DataType& part : type.parts) {
    const std::optional<Scalar> own = sole_scalar(part);
    if (!own || (sole && sole != own)) return std::nullopt;
    sole = own;
  }
  return sole;
}

ArrayType array_type_of(const DataType& block, uint64_t bytes) {
  const DataType* inner = &block;
  while (inner->kind == DataType::Kind::Struct && inner->parts.size() == 1 &&
         inner->parts[0].offset == 0) {
    inner = &inner->parts[0];
  }
  Subarray whole(*inner, bytes);
  const std::optional<Scalar> scalar = sole_scalar(block);
  if (scalar && bytes % scalar->bytes == 0) {
    if (whole.item_bytes != scalar->bytes) whole.shape.push_back(whole.item_bytes / scalar->bytes);
    const bool has_shape = whole.item->kind == DataType::Kind::Struct
                               ? Subarray(*inner, bytes).bytes() == bytes
                               : whole.bytes() == bytes;
    return ArrayType::plain(*scalar, has_shape ? whole.shape : std::vector{bytes / scalar->bytes});
  }
  if (bytes == 0) return ArrayType::plain({}, {0});
  if (whole.bytes() == bytes) return {*whole.item, whole.item_bytes, whole.shape};
  return {block, bytes, {}};
}

}  // namespace gpuc::run
