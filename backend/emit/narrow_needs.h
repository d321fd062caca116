// Many devices can keep numbers of 8 or 16 bits in a buffer, and cannot compute with them. Such a
// device takes a module in which each narrow value is a number or a vector that goes straight
//
//     from:  a load, or a change of width        to:  a store, or a change of width
//
// and no narrow type is in a variable of the shader's own. Only the finished instructions tell
// whether that is so, so the needs are read from them.
#pragma once

#include "backend/emit/writer.h"

namespace gpuc::backend {

void add_narrow_needs(const Writer& writer, Needs& needs);

}  // namespace gpuc::backend
