#include "tests/support/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "frontend/base/files.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// A decimal or hexadecimal integer, or the bits of a float.
uint32_t parse_word(const std::string& word) {
  size_t used = 0;
  const uint32_t bits = word.find('.') != std::string::npos
                            ? std::bit_cast<uint32_t>(std::stof(word, &used))
                            : std::stoll(word, &used, word.starts_with("0x") ? 16 : 10);
  if (used != word.size()) throw std::invalid_argument(fmt::format("`{}` is no number", word));
  return bits;
}

void read_directive(CaseFile& file, const std::string& text) {
  std::vector<std::string> words = words_of(text);
  if (words.empty()) throw std::invalid_argument("`//@` needs a directive");
  const std::string name = words.front();
  words.erase(words.begin());
  if (name == "warnings") {
    file.exact_warnings = true;
  } else if (name == "module") {
    file.is_module = true;
  } else if (name == "flags:") {
    file.flags.insert(file.flags.end(), words.begin(), words.end());
  } else if (name == "panics:") {
    file.panics = parse_word(words.at(0));
  } else if (name == "finds:") {
    file.finds = words.at(0);
  } else if (name == "input:") {
    std::ranges::transform(words, std::back_inserter(file.input), parse_word);
  } else if (name == "expect:") {
    if (!file.expect) file.expect.emplace();
    std::ranges::transform(words, std::back_inserter(*file.expect), parse_word);
  } else {
    throw std::invalid_argument(fmt::format("no directive `{}`", name));
  }
}

Mark read_mark(const std::string& text, uint32_t line) {
  const size_t lines_up = std::min(text.find_first_not_of('^'), text.size());
  const std::vector<std::string> words = words_of(text.substr(lines_up));
  if (words.size() < 2 || (words[0] != "error" && words[0] != "warning")) {
    throw std::invalid_argument("a mark is `//~ error CODE` or `//~ warning CODE`");
  }
  return {static_cast<uint32_t>(line - lines_up),
          words[0] == "error" ? Severity::Error : Severity::Warning, words[1]};
}

}  // namespace

bool CaseFile::is_rejected() const {
  return std::ranges::count(marks, Severity::Error, &Mark::severity) != 0;
}

CaseFile parse_case(std::string path, std::string text) {
  CaseFile file;
  file.name = std::filesystem::path(path).lexically_relative(source_dir() / "tests/cases");
  file.path = std::move(path);
  file.text = std::move(text);
  std::istringstream stream(file.text);
  uint32_t number = 1;
  for (std::string line; std::getline(stream, line); ++number) {
    try {
      if (line.starts_with("//@")) read_directive(file, line.substr(3));
      for (size_t at = line.find("//~"); at != std::string::npos; at = line.find("//~", at + 1)) {
        file.marks.push_back(read_mark(line.substr(at + 3), number));
      }
    } catch (const std::logic_error& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", file.path, number, error.what()));
    }
  }
  return file;
}

std::vector<CaseFile> all_cases() {
  const char* filter = std::getenv("GPUC_CASES");
  std::vector<CaseFile> cases;
  for (const auto& path : files_under("tests/cases", ".gpu")) {
    CaseFile file = parse_case(path, read_file(path));
    const bool wanted = filter == nullptr || file.name.find(filter) != std::string::npos;
    if (wanted && !file.is_module) cases.push_back(std::move(file));
  }
  return cases;
}

}  // namespace gpuc::test
