// Interfaces that make a valid module, and a pipeline that does not draw what was meant. No
// validator sees these, as it sees one module and knows nothing of intent.
#pragma once

#include "frontend/interface/typed_program.h"
#include "frontend/values/context.h"

namespace gpuc {

/// Warns of a vertex shader without a position, of a depth that early tests ignore, and of a file's
/// only vertex and fragment shaders whose varyings disagree.
void warn_of_pipeline_faults(const TypedProgram& typed, Context& cx);

}  // namespace gpuc
