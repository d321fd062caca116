// Runs while gpuc is built: `embed OUTPUT FILES...` writes the library's text and an index of its
// items as C++ tables, so that a compilation starts at the same speed however large the library is.
//
// The index looks at the start of each line and no further. It relies on the layout that rustfmt
// gives: an item starts in the first column, and a member of an `impl` in the fifth.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

using Index = std::optional<size_t>;

/// As `Library::Entry`.
struct Entry {
  size_t file = 0;
  size_t begin = 0;
  size_t end = 0;
  Index header;
  Index next;
  std::string name;
  bool is_public = false;
  bool is_type = false;
};

constexpr std::string_view kMemberIndent = "    ";

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// Removes the word that `line` starts with, and the space after it.
std::string_view take_word(std::string_view& line) {
  const size_t size = std::ranges::find_if_not(line, is_word_character) - line.begin();
  const std::string_view word = line.substr(0, size);
  line.remove_prefix(std::min(size + 1, line.size()));
  return word;
}

std::string_view skip_attributes(std::string_view line) {
  while (line.starts_with("#[")) {
    const size_t end = line.find("] ");
    line = end == std::string_view::npos ? "" : line.substr(end + 2);
  }
  return line;
}

/// Reads the name from the line on which an item's keyword stands.
void read_head(std::string_view line, Entry& entry) {
  for (;;) {
    const std::string_view word = take_word(line);
    if (word == "pub") {
      entry.is_public = true;
    } else if (word == "type" || word == "struct" || word == "enum" || word == "mod") {
      entry.is_type = true;
    } else if (word != "fn" && word != "const" && word != "unsafe") {
      entry.name = word;
      return;
    }
  }
}

void index_file(size_t file, std::string_view text, std::vector<Entry>& entries) {
  Index header;  // of the `impl` that the line is in
  Index start;   // of the comments and attributes that wait for their item
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    std::string_view line = text.substr(at, end - at);
    if (header && line.starts_with('}')) {
      header = {};
      continue;
    }
    if (header && line.starts_with(kMemberIndent)) line.remove_prefix(kMemberIndent.size());
    if (line.empty()) continue;
    if (line[0] == '/') {
      if (!start && line.starts_with("///")) start = at;
      continue;
    }
    if (line[0] != '#' && !is_word_character(line[0])) {
      if (!entries.empty()) entries.back().end = end;
      continue;
    }
    const size_t begin = start.value_or(at);
    const std::string_view head = skip_attributes(line);
    start = head.empty() ? begin : Index();
    if (head.empty()) continue;

    Entry entry{file, begin, end, header};
    if (head.starts_with("impl")) {
      entry.end = at + line.rfind('{');
      header = entries.size();
    } else {
      read_head(head, entry);
    }
    entries.push_back(std::move(entry));
  }
}

std::string id_of(Index index) { return "EntryId(" + (index ? std::to_string(*index) : "") + ")"; }

void write_index(std::vector<Entry>& entries, std::ostream& out) {
  std::map<std::string_view, size_t> first_of_name;
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].name.empty()) continue;
    const auto [first, is_new] = first_of_name.emplace(entries[i].name, i);
    if (!is_new) entries[i].next = std::exchange(first->second, i);
  }
  std::string names;
  out << std::boolalpha << "constexpr Library::Entry kEntries[] = {\n";
  for (const Entry& entry : entries) {
    out << '{' << entry.file << ", " << entry.begin << ", " << entry.end << ", "
        << id_of(entry.header) << ", " << id_of(entry.next) << ", " << names.size() << ", "
        << entry.name.size() << ", " << entry.is_public << ", " << entry.is_type << "},\n";
    names += entry.name;
  }
  out << "};\nconstexpr std::string_view kEntryNames = \"" << names << "\"sv;\n";
  out << "constexpr EntryId kFirstEntriesByName[] = {\n";
  for (const auto& [name, first] : first_of_name) out << id_of(first) << ",\n";
  out << "};\n";
}

int fail(const char* path) {
  std::cerr << "embed: cannot use " << path << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return fail("an empty command line");
  std::ostringstream out;
  std::vector<Entry> entries;
  out << "constexpr EmbeddedFile kFiles[] = {\n";
  for (int i = 2; i < argc; ++i) {
    std::ifstream file(argv[i]);
    std::string text;
    if (!std::getline(file, text, '\0')) return fail(argv[i]);
    // The C++ compiler would drop them from the literal, and so move every place.
    std::erase(text, '\r');
    index_file(i - 2, text, entries);
    out << "{\"stdlib/" << std::filesystem::path(argv[i]).filename().string() << "\"sv, R\"gpu("
        << text << ")gpu\"sv},\n";
  }
  out << "};\n";
  write_index(entries, out);
  return std::ofstream(argv[1]) << out.str() << std::flush ? 0 : fail(argv[1]);
}
