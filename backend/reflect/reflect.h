// What a host program must know to use a module: as JSON, or as a header to include.
#pragma once

#include <string>
#include <string_view>

#include "backend/emit/emit.h"

namespace gpuc::backend {

/// docs/reflection.md describes the fields.
std::string reflect_json(const mir::Module& module, const Context& cx, const EmitOptions& options,
                         const Emitted& emitted);

/// The words as an array, the buffers' structs and the needs, for C11 and C++. Their names start
/// with `prefix`.
std::string c_header(const mir::Module& module, const Context& cx, const EmitOptions& options,
                     const Emitted& emitted, std::string_view prefix);

}  // namespace gpuc::backend
