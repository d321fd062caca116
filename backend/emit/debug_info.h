// `-g`: the text of the user's files, and the line that each instruction comes from.
#pragma once

#include "backend/emit/emitter.h"

namespace gpuc::backend {

void add_sources(Emitter& emitter);

/// Writes an `OpLine` wherever the line changes within a function.
class LineMarker {
 public:
  explicit LineMarker(const Emitter& emitter) : emitter_(emitter) {}

  /// A line lasts only to the end of its block.
  void start_block() { line_ = {}; }
  void mark(Section& code, Span span);

 private:
  const Emitter& emitter_;
  Span line_;
};

}  // namespace gpuc::backend
