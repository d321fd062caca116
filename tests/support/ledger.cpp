#include "tests/support/ledger.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>
#include <string>

#include "frontend/base/error.h"

namespace gpuc::test {
namespace {

std::string current_test;

/// Gives false if the line is there already.
bool add_line(const std::string& line) {
  static std::mutex mutex;
  static std::set<std::string> lines;
  const std::scoped_lock lock(mutex);
  if (!lines.insert(line).second) return false;
  const char* const path = std::getenv("GPUC_LEDGER");
  if (path != nullptr && !(std::ofstream(path, std::ios::app) << line << '\n' << std::flush)) {
    throw Failure(fmt::format("cannot write {}", path));
  }
  return true;
}

}  // namespace

void note_in_ledger(std::string_view kind, std::string_view text) {
  add_line(fmt::format("{} {}", kind, text));
}

void note_diagnostics(std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& each : diagnostics) note_in_ledger("diagnostic", info(each.code).name);
}

void note_diagnostics(std::string_view printed) {
  for (const CodeInfo& code : all_codes()) {
    if (printed.find(fmt::format("[{}]: ", code.name)) != std::string_view::npos) {
      note_in_ledger("diagnostic", code.name);
    }
  }
}

void begin_test(std::string_view name) { current_test = name; }

void skip(std::string_view what) {
  const std::string line = fmt::format("skipped \"{}\": {}", current_test, what);
  if (add_line(line)) fmt::print("{}\n", line);
}

bool has_or_skips(bool has, std::string_view need) {
  if (!has) skip(fmt::format("it needs {}", need));
  return has;
}

}  // namespace gpuc::test
