#include "frontend/items/image_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/resolve/names.h"

namespace gpuc::sema {
namespace {

constexpr std::string_view kOptions[] = {"type",    "format",       "sampled",   "depth",
                                         "arrayed", "multisampled", "components"};
constexpr std::string_view kScalars[] = {"f32", "u32", "i32", "u64", "i64"};
constexpr TypeId kScalarTypes[] = {ty::kF32, ty::kU32, ty::kI32, ty::kU64, ty::kI64};

TypeId scalar_of_format(std::string_view format) {
  const bool is_wide = format.starts_with("r64");
  if (format.ends_with("ui")) return is_wide ? ty::kU64 : ty::kU32;
  if (format.ends_with("i")) return is_wide ? ty::kI64 : ty::kI32;
  return ty::kF32;
}

uint8_t components_of_format(std::string_view format) {
  return format.starts_with("rgb") ? 4 : format.starts_with("r11") ? 3 : format[1] == 'g' ? 2 : 1;
}

class ImageReader {
 public:
  ImageReader(const ast::Program& program, Context& cx) : program_(program), cx_(cx) {}

  TypeId read(std::span<const ast::Attr> arguments, Span span) {
    const uint32_t errors_before = cx_.diagnostics.error_count();
    for (const ast::Attr& argument : arguments) read_argument(argument);
    if (cx_.diagnostics.error_count() != errors_before) return ty::kError;
    if (!given("dimension")) {
      error(span, "this image has no dimension").help("start with `1D`, `2D`, `3D` or `cube`");
    } else if (given("type") == given("format")) {
      error(span, "an image needs one of `type` and `format`")
          .help("write `type = f32`, or a format such as `format = rgba8`");
    } else if (given("format") && given("components")) {
      error(span, "an image's format already gives its components");
    } else {
      return cx_.types.image(info_);
    }
    return ty::kError;
  }

 private:
  Diagnostic& error(Span span, std::string message) {
    return cx_.diagnostics.report(Code::invalid_image_type, span, std::move(message));
  }

  bool given(std::string_view option) const { return std::ranges::count(given_, option) != 0; }

  void read_argument(const ast::Attr& argument) {
    const std::string_view name = argument.name ? program_[argument.name] : "";
    const auto* dimension = std::ranges::find(kImageDimensions, name);
    const std::string_view option = dimension == std::end(kImageDimensions) ? name : "dimension";
    if (given(option)) {
      error(argument.span, fmt::format("this image's `{}` is given twice", option));
      return;
    }
    if (dimension != std::end(kImageDimensions)) {
      info_.dim = static_cast<ImageDim>(dimension - kImageDimensions);
    } else if (name == "type") {
      if (const auto index = choose(argument, kScalars)) info_.scalar = kScalarTypes[*index];
    } else if (name == "format") {
      if (const auto index = choose(argument, kImageFormats)) set_format(*index);
    } else if (name == "sampled") {
      info_.sampled = flag(argument) ? Known::Yes : Known::No;
    } else if (name == "depth") {
      info_.depth = flag(argument) ? Known::Yes : Known::No;
    } else if (name == "arrayed") {
      info_.arrayed = flag(argument);
    } else if (name == "multisampled") {
      info_.multisampled = flag(argument);
    } else if (name == "components") {
      read_components(argument);
    } else {
      Suggester suggester(name);
      for (const std::string_view known : kImageDimensions) suggester.consider(known);
      for (const std::string_view known : kOptions) suggester.consider(known);
      suggest(error(argument.span, "`Image!` has no such argument"), suggester, argument.name.span);
      return;
    }
    given_.push_back(option);
  }

  void set_format(size_t index) {
    info_.format = index + 1;
    info_.scalar = scalar_of_format(kImageFormats[index]);
    info_.components = components_of_format(kImageFormats[index]);
  }

  void read_components(const ast::Attr& argument) {
    const auto* count = std::get_if<ast::IntLit>(&argument.value);
    if (count == nullptr || argument.negative || count->value < 1 || count->value > 4) {
      error(argument.span, "an image has 1, 2, 3 or 4 components");
    } else {
      info_.components = count->value;
    }
  }

  bool flag(const ast::Attr& argument) {
    if (const auto* value = std::get_if<ast::BoolLit>(&argument.value)) return value->value;
    if (!std::holds_alternative<std::monostate>(argument.value)) {
      error(argument.value_span, "expected `true` or `false`");
    }
    return true;
  }

  std::optional<size_t> choose(const ast::Attr& argument, std::span<const std::string_view> words) {
    const auto* word = std::get_if<ast::Word>(&argument.value);
    const std::string_view text = word == nullptr ? "" : program_[word->text];
    const auto found = std::ranges::find(words, text);
    if (found != words.end()) return found - words.begin();
    Suggester suggester(text);
    for (const std::string_view known : words) suggester.consider(known);
    Diagnostic& unknown = error(
        argument.span, fmt::format("expected a {} of image, such as `{} = {}`",
                                   program_[argument.name], program_[argument.name], words[0]));
    if (word != nullptr) suggest(unknown, suggester, argument.value_span);
    return std::nullopt;
  }

  const ast::Program& program_;
  Context& cx_;
  ImageInfo info_;
  std::vector<std::string_view> given_;
};

}  // namespace

TypeId read_image_type(ast::ImageType written, Span span, const ast::Program& program,
                       Context& cx) {
  return ImageReader(program, cx).read(program[written.arguments], span);
}

}  // namespace gpuc::sema
