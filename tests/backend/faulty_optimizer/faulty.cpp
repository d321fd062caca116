// Stands in for the optimiser's module, and goes wrong in the way that GPUC_FAULT names.
#include <cstdlib>
#include <string_view>

#include "backend/optimizer/module/optimizer.h"

void gpuc::spirv::gpuc_run_optimizer(OptimizerJob* job) {
  const std::string_view fault = std::getenv("GPUC_FAULT");
  if (fault == "crash") std::abort();
  if (fault == "error") job->error = "it gave up";
  if (fault == "invalid") job->words.pop_back();
}
