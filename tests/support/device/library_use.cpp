#include "tests/support/device/library_use.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <map>
#include <utility>

#include "driver/compile/stages.h"
#include "tests/support/ledger.h"

namespace gpuc::test {
namespace {

struct LastSource {
  run::Words module;
  std::string path;
  std::string text;
  CompileOptions options;
};

/// A test runs a module soon after it compiles it, so only the last few sources are kept.
constexpr size_t kKeptSources = 8;
thread_local std::deque<LastSource> last_sources;
thread_local std::string last_noted;

void note_item(const SourceMap& sources, Span declaration, std::string_view owner) {
  if (!declaration || !sources.file_of(declaration).is_library()) return;
  const SourceFile& file = sources.file_of(declaration);
  note_in_ledger("library",
                 fmt::format("{}:{} {}", std::filesystem::path(file.path()).stem().string(),
                             file.line_of(declaration.begin), owner));
}

void note_calls(const Compilation& unit) {
  for (const auto& [expression, call] : unit.typed.calls) {
    const std::string owner = call.owner ? unit.cx.types.name(call.owner) : "";
    note_item(*unit.sources, unit.ast[call.item].name.span, owner);
    note_item(*unit.sources, call.implementation, owner);
  }
}

/// A constant's owner is the type that stands before its `::`.
void note_names(const Compilation& unit) {
  std::map<uint32_t, TypeId> type_ending_at;
  for (const NameUse& use : unit.typed.names) type_ending_at[use.span.end] = use.type;
  for (const NameUse& use : unit.typed.names) {
    const bool is_member = use.span.begin >= unit.sources->file_of(use.span).base() + 2 &&
                           unit.sources->text({use.span.begin - 2, use.span.begin}) == "::";
    const TypeId owner = is_member ? type_ending_at[use.span.begin - 2] : TypeId();
    note_item(*unit.sources, use.definition, owner ? unit.cx.types.name(owner) : "");
  }
}

}  // namespace

void remember_source(const run::Words& module, std::string path, std::string text,
                     const CompileOptions& options) {
  if (last_sources.size() == kKeptSources) last_sources.pop_front();
  last_sources.push_back({module, std::move(path), std::move(text), options});
}

void note_library_use(const run::Words& module) {
  for (LastSource& source : last_sources) {
    if (source.module != module || std::exchange(last_noted, source.text) == source.text) continue;
    source.options.only_check = true;
    source.options.verify = false;
    const auto unit = compile_stages(source.path, source.text, source.options);
    note_calls(*unit);
    note_names(*unit);
  }
}

}  // namespace gpuc::test
