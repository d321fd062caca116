// Notes in the ledger which items of the standard library the shaders that ran have used. The
// compiler says what each name means, so a comment, an overload or another type does not count.
#pragma once

#include <string>

#include "backend/device/job/job.h"
#include "driver/compile/compile.h"

namespace gpuc::test {

/// Keeps the source of a module, in case that is run.
void remember_source(const run::Words& module, std::string path, std::string text,
                     const CompileOptions& options);

/// Notes "library FILE:LINE OWNER" for each item that the module's source names, with the place of
/// its declaration and the type for which it is used, if it belongs to one.
void note_library_use(const run::Words& module);

}  // namespace gpuc::test
