#pragma once

#include "driver/command/command.h"
#include "frontend/base/error.h"

namespace gpuc {

/// A refusal is the right answer to a bad input, and no finding.
void unless_refused(const auto& work) {
  try {
    work();
  } catch (const Failure&) {          // NOLINT(bugprone-empty-catch)
  } catch (const cli::UsageError&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace gpuc
