// The optimiser as a program: its module passes from standard input to standard output.
#include <cstdio>

#include "driver/web/host/optimizer_job.h"
#include "driver/web/host/system/ask.h"

int main(int /*argc*/, char** argv) {
  using namespace gpuc;
  spirv::OptimizerJob job{*++argv};
  for (bool* const option : web::options_of(job)) *option = **++argv == '1';
  job.words = web::words_of(web::ask("readFile", {"/dev/stdin", "Infinity"}).parts[0]);
  spirv::gpuc_run_optimizer(&job);
  std::fwrite(job.words.data(), sizeof(uint32_t), job.words.size(), stdout);
  std::fputs(job.error.c_str(), stderr);
}
