#pragma once

#include <forward_list>
#include <string>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"
#include "frontend/types/type.h"
#include "frontend/values/constant.h"

namespace gpuc {

/// How the work on functions is shared among threads: see frontend/values/ahead.h.
struct Sharing {
  /// With 0, there is one for each core.
  uint32_t threads = 1;
  /// Fewer expressions than this are not worth starting threads for.
  uint32_t least_wave = 16'000;
};

/// The tables of one compilation, which every stage reads and may add to.
struct Context {
  SourceMap& sources;
  Diagnostics diagnostics;
  Types types;
  Constants constants;
  Sharing sharing = {};
  std::forward_list<std::string> made_names = {};

  /// Keeps a name that stands in no source, such as `light.colour`.
  std::string_view make_name(std::string name) {
    const auto lock = lock_interning();
    return made_names.emplace_front(std::move(name));
  }
};

}  // namespace gpuc
