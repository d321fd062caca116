// Other people's code can crash on our input, and must not take gpuc, or its host, with it.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace gpuc {

/// Runs `work` in a copy of this process, and gives its text, or nothing if it crashed or threw.
/// Throws a `Failure` if no process can be started.
std::optional<std::string> run_apart(const std::function<std::string()>& work);

}  // namespace gpuc
