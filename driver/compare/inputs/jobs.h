// Turns an input into the buffers, images and settings of a job. The same input gives the same job
// on any machine.
#pragma once

#include <cstdint>

#include "backend/device/job/job.h"
#include "driver/compare/inputs/space.h"

namespace gpuc::compare {

/// What the user gave is in every job. Throws a `Failure` if a fixed size is past a limit.
run::Job make_job(const Pair& pair, const Space& space, const run::GivenInputs& given,
                  const Input& input);

/// The words of the buffers and images that the job would make up, without making them.
uint64_t words_needed(const Pair& pair, const Space& space, const run::GivenInputs& given,
                      const Input& input);

}  // namespace gpuc::compare
