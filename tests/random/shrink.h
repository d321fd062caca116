#pragma once

#include <functional>

#include "tests/random/program.h"

namespace gpuc::random {

/// Drops and simplifies parts of a program for as long as it stays well formed and `fails`.
Program shrink(Program program, const std::function<bool(const Program&)>& fails);

}  // namespace gpuc::random
