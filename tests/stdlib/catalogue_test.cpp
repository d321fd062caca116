// What must hold of every public item of the library: it has a comment, a line in docs/stdlib.md,
// and a test.
#include "tests/stdlib/catalogue.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <sstream>

#include "frontend/base/files.h"
#include "tests/stdlib/table.h"
#include "tests/support/paths.h"

namespace gpuc::test::library {
namespace {

/// In the order of the page. The tables of this folder test the first, and tests/backend the
/// second.
constexpr std::string_view kMathFiles[] = {"integers",    "floats",   "constants", "vectors",
                                           "swizzles",    "geometry", "matrices",  "transforms",
                                           "conversions", "slices",   "traits"};
constexpr std::string_view kDeviceFiles[] = {"subgroup", "sync", "fragment", "image"};

constexpr std::string_view kPreface = R"(# The standard library

<!-- Generated from stdlib/. To update it: GPUC_BLESS=1 ./x test -->

Everything here is in scope without `use`, and also by its `core`, `glam` or `spirv_std` path. A
shader pays only for what it calls. [From GLSL](from-glsl.md) finds a function by its GLSL name.

One declaration may serve several types, which its heading or [its bound](#bounds) lists. Types that
go with such a type `T` are written like this:

| Type | Meaning |
|---|---|
| `T::Scalar` | a component: `f32` for `Vec3`, and for `f32` itself |
| `T::Mask` | `bool`, or the `BVec` of the same length |
| `T::Signed`, `T::Unsigned`, `T::Float` | the type of that kind with the same length and width |
| `T::Vector2`, `T::Vector3`, `T::Vector4` | the vector of that length with the same scalar |
| `T::Column` | a matrix's column |
| `T::Texel`, `T::Sample` | what an image stores, and the four components that sampling gives |
| `T::Coord`, `T::ProjectedCoord` | an image's float coordinate with the layer, or with a divisor |
| `T::SignedCoord`, `T::UnsignedCoord` | the integer coordinate of a texel, with the layer |
| `T::Gradient`, `T::Offset` | a float and an integer vector, without the layer |
| `T::Size`, `T::SignedSize` | an image's size |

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

std::string render(const Chapter& chapter) {
  std::string text = fmt::format("\n## {}\n{}", chapter.title, chapter.introduction);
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
    if (c != ',') anchor += c == ' ' ? '-' : static_cast<char>(std::tolower(c));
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
      chapters += render(chapter_of(catalogue, file));
    }
  }
  chapters += "\n## Bounds\n\n| Bound | Types |\n|---|---|\n";
  for (const auto& [name, types] : catalogue.bounds) {
    chapters += fmt::format("| `{}` | {} |\n", name, code_list(types));
  }
  return std::string(kPreface) + contents + chapters;
}

using Names = std::set<std::string>;

/// Adds the identifiers of the text, and each also with the one before it, as in `Mat3::col`.
void add_names(std::string text, Names& names) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::istringstream words(text);
  for (std::string word, last; words >> word; last = word) names.insert({word, last + "::" + word});
}

/// Tests of a family of functions put each name together, as from `subgroup_`, `inclusive_` and
/// `or`.
bool is_joined_from(const Names& parts, const std::string& name) {
  for (size_t cut = 1; cut < name.size(); ++cut) {
    if (name[cut - 1] != '_' && name[cut] != '_') continue;
    if (parts.contains(name.substr(0, cut)) && is_joined_from(parts, name.substr(cut))) return true;
  }
  return parts.contains(name);
}

/// By the type under test. The empty name has those of all types.
std::map<std::string, Names> names_in_tables() {
  std::map<std::string, Names> names;
  for (const Suite& suite : all_suites()) {
    for (const Type type : suite.types) {
      for (const Table::Row& row : rows_for(suite, cases_for(type).back())) {
        add_names(row.expression, names[type.name()]);
        add_names(row.expression, names[""]);
      }
    }
  }
  return names;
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

TEST_CASE("every public item has a comment") {
  for (const Chapter& chapter : read_catalogue().chapters) {
    CHECK_MESSAGE(!chapter.title.empty(), chapter.file);
    for (const Group& group : chapter.groups) {
      for (const Entry& entry : group.entries) CHECK_MESSAGE(!entry.doc.empty(), entry.declaration);
    }
  }
}

TEST_CASE("a table tests every mathematical item, for each type that it serves") {
  const Catalogue catalogue = read_catalogue();
  std::map<std::string, Names> names = names_in_tables();
  for (const std::string_view file : kMathFiles) {
    for (const Group& group : chapter_of(catalogue, file).groups) {
      // Any other owner is a module, or a slice, an array or a tuple of anything.
      const std::vector owner = {names.contains(group.owner) ? group.owner : ""};
      for (const std::string& type : group.types.empty() ? owner : group.types) {
        for (const Entry& entry : group.entries) {
          const std::string path = type + "::" + entry.name;
          CHECK_MESSAGE((names[type].contains(entry.name) || names[""].contains(path)), path);
        }
      }
    }
  }
}

TEST_CASE("a test that runs shaders names every subgroup, barrier, atomic and image function") {
  const Catalogue catalogue = read_catalogue();
  for (const std::string_view file : kDeviceFiles) {
    Names names;
    add_names(read_file(source_dir() / fmt::format("tests/backend/{}_test.cpp",
                                                   file == "fragment" ? "image" : file)),
              names);
    for (const Group& group : chapter_of(catalogue, file).groups) {
      for (const Entry& entry : group.entries) {
        if (entry.is_function) CHECK_MESSAGE(is_joined_from(names, entry.name), entry.name);
      }
    }
  }
}

}  // namespace gpuc::test::library
