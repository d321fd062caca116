#pragma once

#include <string>

#include "driver/explain/explanation.h"

namespace gpuc::explain {

/// One HTML file that needs no other: the errors, the graph with its lane timeline, the stages,
/// and the merges forgotten. `dot` is as for `lay_out`.
std::string page(const Explanation& explanation, const std::string& dot);

}  // namespace gpuc::explain
