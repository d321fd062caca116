#pragma once

#include <string>

#include "driver/explain/explanation.h"

namespace gpuc::explain {

/// All that the views show, as the JSON that web/types.d.ts describes. It is safe to stand in a
/// `script` element. `dot` is as for `lay_out`.
std::string page_data(const Explanation& explanation, const std::string& dot);

}  // namespace gpuc::explain
