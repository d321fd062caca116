#pragma once

#include <forward_list>
#include <string>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"
#include "frontend/types/type.h"
#include "frontend/values/constant.h"

namespace gpuc {

/// The tables of one compilation, which every stage reads and may add to.
struct Context {
  SourceMap& sources;
  Diagnostics diagnostics;
  Types types;
  Constants constants;
  /// Names that stand in no source, such as `light.colour`, are views of these.
  std::forward_list<std::string> made_names = {};
};

}  // namespace gpuc
