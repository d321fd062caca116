// What it costs to refuse a shader that is past a limit.
#include <fmt/format.h>

#include <array>

#include "frontend/base/error.h"
#include "tests/bench/sections.h"
#include "tests/limits/excesses.h"
#include "tests/support/paths.h"

namespace gpuc::bench {

void bench_refusals() {
  const test::ScratchDir folder;
  print_head({"Past the limit on", "Source", "Refused in", "Largest source", "Refused in"});
  for (const test::Excess& excess : test::excesses()) {
    std::vector<std::string> row = {std::string(excess.name)};
    for (const size_t size : {excess.least, excess.most}) {
      const std::string text = excess.generate(size);
      const std::array command = {
          gpuc_command(folder.write("a.gpu", text), folder.path() / "a.spv")};
      const Cost cost = race(command, 5, 1).front();
      if (cost.messages.find(excess.cause) == std::string::npos) {
        throw Failure(fmt::format("{} of {}: {:.500}", excess.name, size, cost.messages));
      }
      row.push_back(fmt::format("{:.1f} MiB", static_cast<double>(text.size()) / (1 << 20)));
      row.push_back(marked(milliseconds(cost.seconds) + ", " + mebibytes(cost.mebibytes),
                           cost.seconds <= 1 && cost.mebibytes <= 1024));
    }
    print_row(row);
  }
}

}  // namespace gpuc::bench
