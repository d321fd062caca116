#pragma once

#include <string>

#include "driver/explain/explanation.h"

namespace gpuc::explain {

/// The timelines as the JSON that web/page.js describes, safe to stand in a `script` element.
std::string page_data(const Explanation& explanation);

}  // namespace gpuc::explain
