// `run` and `compare` tell a program alike which inputs it did not give.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "driver/run/inputs.h"

namespace gpuc::run {

nlohmann::ordered_json made_up_json(std::span<const MadeUp> inputs);

}  // namespace gpuc::run
