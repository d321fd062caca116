// What must hold of every public item of the library: it has a comment and a line in
// docs/stdlib.md. tests/coverage holds that a test ran it.
#include "tests/stdlib/catalogue.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <span>

#include "frontend/base/files.h"
#include "frontend/resolve/library.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::test::library {
namespace {

/// In the order of the page. The tables of this folder test the first, and tests/backend the
/// second.
constexpr std::string_view kMathFiles[] = {
    "integers",    "products",      "wrapping",    "floats",    "constants", "libm",
    "vectors",     "vector_widths", "swizzles",    "geometry",  "matrices",  "transforms",
    "quaternions", "affine",        "conversions", "bytes",     "option",    "fallible",
    "slices",      "subslices",     "ranges",      "iterators", "sources",   "adaptors",
    "operators",   "values",        "traits",      "num_traits"};
constexpr std::string_view kDeviceFiles[] = {
    "oblongs",     "glsl",           "subgroup",           "sync",   "uninit",
    "buffers",     "addresses",      "cooperative_matrix", "clock",  "fragment",
    "image",       "image_operands", "image_atomics",      "sparse", "primitives",
    "ray_tracing", "ray_queries"};

constexpr std::string_view kPreface = R"(# The standard library

<!-- Generated from stdlib/. To update it: GPUC_BLESS=1 ./x test -->

Everything here that stands under no module's name is in scope without `use`, and also by its path in
`core`, `glam`, `spirv_std`, `num_traits`, `bytemuck` or `half`. A shader pays only for what it calls.
[From GLSL](from-glsl.md) finds a function by its GLSL name.

One declaration may serve several types, which its heading lists. Types that go with such a type `T`
are written like this:

| Type | Meaning |
|---|---|
| `T::Scalar` | a component: `f32` for `Vec3`, and for `f32` itself |
| `T::Mask` | `bool`, or the `BVec` of the same length |
| `T::Signed`, `T::Unsigned` | the integer type of that kind with the same length and width |
| `T::U8`, `T::I16`, `T::F32` and so on | that number, or the vector of them with the same length |
| `T::Vector2`, `T::Vector3`, `T::Vector4` | the vector of that length with the same scalar |
| `T::Column`, `T::Element` | a column, and a number, of a matrix or another transform |
| `T::Matrix2`, `T::Matrix3`, `T::Matrix4`, `T::Quaternion` | the one with the same `Element` |

A chapter lists its traits first. Any of them can be [a bound](language.md#traits-and-generics).

)";

const Chapter& chapter_of(const Catalogue& catalogue, std::string_view file) {
  const auto found = std::ranges::find(catalogue.chapters, file, &Chapter::file);
  REQUIRE_MESSAGE(found != catalogue.chapters.end(), file);
  return *found;
}

std::string code_list(const std::vector<std::string>& names) {
  return fmt::format("`{}`", fmt::join(names, "`, `"));
}

/// A bar would end the cell.
std::string cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

std::string render(const Chapter& chapter, const Catalogue& catalogue) {
  std::string text = fmt::format("\n## {}\n{}", chapter.title, chapter.introduction);
  if (!chapter.traits.empty())
    text += "\n| Trait | Meaning | Members | Types |\n|---|---|---|---|\n";
  for (const Trait& trait : chapter.traits) {
    const auto types = catalogue.implementors.find(trait.name);
    text += fmt::format("| `{}` | {} | {} | {} |\n", cell(trait.declaration), cell(trait.doc),
                        trait.members.empty() ? "" : code_list(trait.members),
                        types == catalogue.implementors.end() ? "" : code_list(types->second));
  }
  for (const Group& group : chapter.groups) {
    if (!group.types.empty()) {
      text += fmt::format("\n### `{}` = {}\n", group.owner, code_list(group.types));
    } else if (!group.owner.empty()) {
      text += fmt::format("\n### `{}`\n", group.owner);
    } else if (chapter.groups.size() > 1) {
      text += "\n### Free items\n";
    }
    text += "\n| Item | Meaning |\n|---|---|\n";
    for (const Entry& entry : group.entries) {
      text += fmt::format("| `{}` | {} |\n", cell(entry.declaration), cell(entry.doc));
    }
  }
  return text;
}

std::string link_to(const std::string& title) {
  std::string anchor;
  for (const char c : title) {
    if (c != ',' && c != '`' && c != '\'')
      anchor += c == ' ' ? '-' : static_cast<char>(std::tolower(c));
  }
  return fmt::format("- [{}](#{})\n", title, anchor);
}

std::string render(const Catalogue& catalogue) {
  std::string contents;
  std::string chapters;
  for (const std::span<const std::string_view> files :
       {std::span<const std::string_view>(kMathFiles), {kDeviceFiles}}) {
    for (const std::string_view file : files) {
      contents += link_to(chapter_of(catalogue, file).title);
      chapters += render(chapter_of(catalogue, file), catalogue);
    }
  }
  return std::string(kPreface) + contents + chapters;
}

}  // namespace

TEST_CASE("docs/stdlib.md is what stdlib/ says") {
  const Catalogue catalogue = read_catalogue();
  REQUIRE_MESSAGE(catalogue.chapters.size() == std::size(kMathFiles) + std::size(kDeviceFiles),
                  "a new file needs its place in the page");
  const std::string path = source_dir() / "docs/stdlib.md";
  const std::string page = render(catalogue);
  if (std::getenv("GPUC_BLESS") != nullptr) write_file(path, page);
  const bool is_fresh = read_file(path) == page;
  CHECK_MESSAGE(is_fresh, "run the tests with GPUC_BLESS=1 to update the page");
}

TEST_CASE("every path that a built-in crate lists leads to an item") {
  using sema::Library;
  std::string source;
  for (const Library::Entry& entry : Library::entries()) {
    if (entry.kind != Library::Kind::Export || !entry.owner) continue;
    std::string path(entry.name());
    for (sema::EntryId id = entry.owner; id; id = Library::entry(id).owner) {
      path.insert(0, "::").insert(0, Library::entry(id).name());
    }
    source += fmt::format("use {} as name{};\n", path, &entry - Library::entries().data());
  }
  REQUIRE(!source.empty());
  CHECK_NOTHROW(compile_gpu(source + "#[spirv(compute(threads(1)))] pub fn main() {}"));
}

TEST_CASE("every public item has a comment") {
  for (const Chapter& chapter : read_catalogue().chapters) {
    CHECK_MESSAGE(!chapter.title.empty(), chapter.file);
    for (const Trait& trait : chapter.traits) CHECK_MESSAGE(!trait.doc.empty(), trait.name);
    for (const Group& group : chapter.groups) {
      for (const Entry& entry : group.entries) CHECK_MESSAGE(!entry.doc.empty(), entry.declaration);
    }
  }
}

}  // namespace gpuc::test::library
