// The public items of stdlib/, as the compiler's own parser reads them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpuc::test::library {

struct Entry {
  std::string name;
  /// As written, on one line, less `pub`, `mut` on parameters, and any body.
  std::string declaration;
  /// On one line.
  std::string doc;
  /// The line of its name.
  uint32_t line = 0;
  bool is_type = false;
};

/// Items that share a module, or the types of their `impl`.
struct Group {
  /// "f32::consts", "Mat3", "[T]" or, where `types` has the choices, "T". Empty at the top level.
  std::string owner;
  std::vector<std::string> types;
  std::vector<Entry> entries;
};

struct Trait {
  std::string name;
  std::string declaration;
  std::string doc;
  std::vector<std::string> members;
};

struct Chapter {
  /// "floats" for floats.gpu.
  std::string file;
  /// The first of the file's `//!` lines, and the rest.
  std::string title;
  std::string introduction;
  std::vector<Group> groups;
  std::vector<Trait> traits;
};

struct Catalogue {
  /// Of each file that has a public item.
  std::vector<Chapter> chapters;
  /// The types that each trait has an `impl` for.
  std::map<std::string, std::vector<std::string>> implementors;
};

Catalogue read_catalogue();

}  // namespace gpuc::test::library
