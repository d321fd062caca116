#include "driver/cli/lsp.h"

#include <memory>

#include "driver/lsp/server.h"

namespace gpuc::cli {

Command lsp_command() {
  const auto stdio = std::make_shared<bool>();
  return {
      {{"--stdio", "", "Changes nothing; some editors pass it to every server", stdio.get()}},
      [stdio] { return lsp::serve(stdin, stdout, GPUC_VERSION) ? kExitDone : kExitFailed; },
      "An editor starts this, and speaks the Language Server Protocol to it on standard input\n"
      "and output. The initialisation option `targetEnv` stands for `--target-env`, and\n"
      "`allow`, a list of codes, for `--allow`. `features`, `noDefaultFeatures`, `extern`, `cfg`\n"
      "and `define` stand for the flags that choose a variant."};
}

}  // namespace gpuc::cli
