// The two ways in which work stops without a place in a source file to point at.
#pragma once

#include <stdexcept>

namespace gpuc {

/// Something that the user can mend: a missing file or program, or a module that is not SPIR-V.
/// The message names it and the cause. Exit status 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A broken invariant or an invalid module of our own making. Exit status 70.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

}  // namespace gpuc
