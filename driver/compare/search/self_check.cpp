// A pass is as strong as the search is on this very pair, so `--self-check` measures that: it
// spoils the port in many small ways, and lists those that would have passed too.
#include <algorithm>
#include <atomic>

#include "driver/compare/code/changes.h"
#include "driver/compare/search/behaviour.h"
#include "frontend/base/threads.h"

namespace gpuc::compare {
namespace {

constexpr size_t kMostPlanted = 100;

bool passes(const Setup& setup, const File& port, const Change& change,
            const SearchOptions& options) {
  const File spoiled{with_words(port.loaded, changed(port.loaded.module, change)), std::nullopt,
                     port.has_second_source};
  Pair pair = setup.pair;
  Side& side = pair.sides[pair.port];
  side.file = &spoiled;
  const uint32_t function = entry_point_of(spoiled.loaded.module, side.entry).function;
  // The change may read a field that nothing read before.
  for (run::Interface& entry : run::read_interfaces(spoiled.loaded.module, pair.constants)) {
    if (entry.function == function) side.entry = std::move(entry);
  }
  const Behaviour behaviour =
      compare_behaviour(Setup(pair, setup.given, setup.tolerance, setup.allowed), options);
  return !behaviour.difference && behaviour.undecided.empty();
}

}  // namespace

SelfCheck check_search(const Setup& setup, const SearchOptions& options,
                       const run::LoadOptions& load) {
  const Side& side = setup.pair.sides[setup.pair.port];
  // The checks that gpuc adds are no code in which a user could slip.
  run::LoadOptions bare = load;
  bare.omits_checks = true;
  const File port{compile_again(*side.file, bare), std::nullopt, side.file->has_second_source};
  const spirv::Module& module = port.loaded.module;
  std::vector<Change> all =
      possible_changes(Flow(module, entry_point_of(module, side.entry).function));
  if (port.is_gpu())
    std::erase_if(all, [&](const Change& change) {
      return !module.instructions[change.instruction.index].line;
    });
  const size_t count = std::min(all.size(), kMostPlanted);
  const auto change = [&](size_t n) -> const Change& { return all[n * all.size() / count]; };

  SearchOptions quiet = options;
  quiet.explains = false;
  quiet.progress = nullptr;
  std::vector<uint8_t> is_missed(count);
  std::atomic<size_t> next = 0;
  run_on_threads(core_count(), [&](uint32_t thread) {
    for (size_t n = next++; n < count; n = next++) {
      if (thread == 0 && options.progress) options.progress(n, count);
      is_missed[n] = passes(setup, port, change(n), quiet) ? 1 : 0;
    }
  });

  SelfCheck result{static_cast<uint32_t>(all.size()), static_cast<uint32_t>(count)};
  for (size_t n = 0; n < count; ++n) {
    if (is_missed[n] != 0)
      result.missed.push_back({run::place_of(port.loaded, change(n).instruction), change(n).text});
  }
  std::ranges::stable_sort(result.missed, {}, [](const SelfCheck::Miss& miss) {
    return std::tie(miss.place.file, miss.place.line);
  });
  return result;
}

}  // namespace gpuc::compare
