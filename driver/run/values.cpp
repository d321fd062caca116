#include "driver/run/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/spirv/interface/data.h"
#include "driver/command/command.h"

namespace gpuc::run {
namespace {

using cli::UsageError;

/// This is SplitMix64, whose numbers are the same on every machine.
class RandomBits {
 public:
  explicit RandomBits(uint64_t seed) : state_(seed) { state_ = next(); }

  uint64_t next() {
    uint64_t bits = state_ += 0x9e37'79b9'7f4a'7c15;
    bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
    return bits ^ bits >> 31;
  }

 private:
  uint64_t state_;
};

/// The numbers of one type that `random:` chooses among. Without a range a float is from -1 to 1,
/// and an integer is any.
class RandomRange {
 public:
  RandomRange(Scalar scalar, std::string_view text) : scalar_(scalar) {
    if (text.empty() && scalar.number != Number::Float) return;
    if (text.empty()) text = "-1..1";
    const size_t dots = text.find("..");
    if (dots == text.npos) throw UsageError(fmt::format("`{}` is not a range such as 0..10", text));
    std::string_view end = text.substr(dots + 2);
    const bool has_end = take_prefix(end, "=");
    low_ = parse_value(scalar, text.substr(0, dots));
    // A range of bytes may end at 256.
    const bool is_float = scalar.number == Number::Float;
    const Scalar wide = is_float ? scalar : Scalar{scalar.number, has_end ? scalar.bytes : 8};
    high_ = parse_value(wide, end);
    bool is_sound = false;
    if (is_float) {
      const double width = float_value(scalar, high_) - float_value(scalar, low_);
      is_sound = width > 0 && std::isfinite(width);
    } else {
      const __int128_t past = whole(wide, high_) + (has_end ? 1 : 0);
      const uint32_t bits = 8 * scalar.bytes - (scalar.number == Number::Int ? 1 : 0);
      is_sound = past > whole(scalar, low_) && past <= __int128_t{1} << bits;
      count_ = past - whole(scalar, low_);
    }
    if (!is_sound) {
      throw UsageError(
          fmt::format("`{}` is not a range of {} that holds a number", text, name_of(scalar)));
    }
  }

  uint64_t pick(RandomBits& random) const {
    if (scalar_.number != Number::Float) return low_ + (random.next() * count_ >> 64);
    const double low = float_value(scalar_, low_);
    const double high = float_value(scalar_, high_);
    const uint64_t bits = float_bits(
        scalar_, low + static_cast<double>(random.next() >> 11) * 0x1p-53 * (high - low));
    return float_value(scalar_, bits) < high ? bits : low_;
  }

 private:
  static __int128_t whole(Scalar scalar, uint64_t bits) {
    return scalar.number == Number::Int ? __int128_t{signed_value(scalar, bits)} : __int128_t{bits};
  }

  Scalar scalar_;
  uint64_t low_ = 0;
  uint64_t high_ = 0;
  __uint128_t count_ = __uint128_t{1} << 64;
};

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would otherwise spend its time on filling gigabytes.
constexpr uint64_t kMostListedWords = kMaxBufferWords / 4096;
#else
constexpr uint64_t kMostListedWords = kMaxBufferWords;
#endif

class ListReader {
 public:
  ListReader(const DataType* block, uint64_t seed) : block_(block), seed_(seed) {}

  Values read(std::string_view text) {
    for (const std::string_view item : split(text, ',')) add(item);
    values_.words.resize((values_.size + 3) / 4);
    for (const auto& fill : fills_) fill();
    return std::move(values_);
  }

 private:
  void add(std::string_view whole) {
    whole_ = whole;
    std::string_view item = whole;
    if (take_prefix(item, "address:")) return add_address(item);
    const bool says_bits = take_prefix(item, "bits:");
    std::optional<Scalar> named = take_type(item);
    const bool is_random = take_prefix(item, "random:");
    if (is_random && !named) named = take_type(item);
    if (named || says_bits) {
      type_ = named.value_or(Scalar{});
      as_bits_ = says_bits;
    }
    if (is_random) return add_random(named, item);
    if (take_prefix(item, "zeros:")) {
      grow(uint64_t{parse_count(item)} * named.value_or(Scalar{}).bytes);
      return;
    }
    if (!type_) {
      throw UsageError(fmt::format(
          "`{}` must begin with u32:, f32: or another type, or with zeros:, random: or @", whole));
    }
    const uint64_t bits = parse_value(*type_, item);
    const uint64_t offset = grow(type_->bytes);
    fills_.emplace_back([=, this, type = *type_, as_bits = as_bits_] {
      store_bits(values_.words, offset, type.bytes, bits);
      if (!as_bits && is_typed(bits, item))
        values_.typed.push_back({offset, type, std::string(item)});
    });
  }

  /// The text is "BINDING", then perhaps "+BYTES".
  void add_address(std::string_view text) {
    const size_t plus = text.find('+');
    const uint64_t offset = grow(8);
    if (offset % 4 != 0) {
      throw UsageError(fmt::format("`{}` is at byte {}, and must begin a word", whole_, offset));
    }
    const uint32_t bytes = plus != text.npos ? parse_count(text.substr(plus + 1)) : 0;
    fills_.emplace_back([=, this] { store_bits(values_.words, offset, 8, bytes); });
    values_.addresses.push_back({offset, std::string(text.substr(0, plus))});
  }

  /// Counts so many more, and says where they begin.
  uint64_t grow(uint64_t bytes) {
    if (values_.size + bytes > 4 * kMostListedWords)
      throw UsageError(fmt::format("`{}` is more than {} words", whole_, kMostListedWords));
    return std::exchange(values_.size, values_.size + bytes);
  }

  /// The text is "COUNT", then perhaps ":LOW..HIGH" and ":seed=N".
  void add_random(std::optional<Scalar> named, std::string_view text) {
    std::vector<std::string_view> parts = split(text, ':');
    uint64_t seed = seed_ ^ values_.size << 32;
    if (parts.size() > 1 && take_prefix(parts.back(), "seed=")) {
      seed = parse_value({Number::Uint, 8}, parts.back());
      parts.pop_back();
    }
    if (parts.size() > 2) {
      throw UsageError(
          fmt::format("`{}` is not of the form random:COUNT[:LOW..HIGH][:seed=N]", whole_));
    }
    const std::string_view range = parts.size() > 1 ? parts[1] : "";
    const Scalar scalar = named.value_or(Scalar{});
    const uint64_t start = grow(uint64_t{parse_count(parts[0])} * scalar.bytes);
    fills_.emplace_back([=, this, end = values_.size, as_bits = as_bits_] {
      RandomBits random(seed);
      if (!named && block_ != nullptr) return fill_fields(start, end, range, random);
      const RandomRange choice(scalar, range);
      for (uint64_t at = start; at < end; at += scalar.bytes) {
        store_bits(values_.words, at, scalar.bytes, choice.pick(random));
        if (named && !as_bits && at - start < kCheckedBytes)
          values_.typed.push_back({at, scalar, fmt::format("random:{}", text)});
      }
    });
  }

  /// Gives each number from `start` to `end` a value of the type that the shader reads there.
  void fill_fields(uint64_t start, uint64_t end, std::string_view range, RandomBits& random) {
    std::vector<std::pair<Scalar, RandomRange>> choices;
    const auto fill = [&](Scalar scalar, uint64_t offset) {
      if (offset < start || offset + scalar.bytes > end) return;
      auto choice = std::ranges::find(choices, scalar, [](const auto& each) { return each.first; });
      if (choice == choices.end())
        choice = choices.emplace(choices.end(), scalar, RandomRange(scalar, range));
      store_bits(values_.words, offset, scalar.bytes, choice->second.pick(random));
    };
    // The last field may be a matrix that the words hold only a part of.
    for_each_field(*block_, end + sizeof(double[4][4]), [&](Field field) {
      if (field.type.kind == DataType::Kind::Scalar) return fill(field.type.scalar, field.offset);
      for (const Component& part : components_of(field)) fill(field.type.scalar, part.offset);
    });
  }

  const DataType* block_;
  uint64_t seed_;
  Values values_;
  /// Nothing is written until all is read, so that too long a list is refused at once.
  std::vector<std::function<void()>> fills_;
  std::optional<Scalar> type_;
  bool as_bits_ = false;
  std::string_view whole_;
};

Values values_of_file(const std::string& path, std::optional<Scalar> scalar, bool as_bits) {
  DataFile file = read_data_file(path, as_bits);
  if (scalar) convert(file, *scalar, path);
  Values values{.words = Words((file.bytes.size() + 3) / 4),
                .size = file.bytes.size(),
                .file = path,
                .array = std::move(file.type),
                .as_bits = as_bits};
  std::ranges::copy(file.bytes, reinterpret_cast<char*>(values.words.data()));
  return values;
}

}  // namespace

Values parse_values(std::string_view text, const DataType* block, uint64_t seed) {
  std::string_view rest = text;
  const bool as_bits = take_prefix(rest, "bits:");
  const std::optional<Scalar> scalar = take_type(rest);
  if (rest.starts_with('@')) return values_of_file(std::string(rest.substr(1)), scalar, as_bits);
  return ListReader(block, seed).read(text);
}

}  // namespace gpuc::run
