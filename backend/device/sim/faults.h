// Words for a fault.
#pragma once

#include <string_view>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/read/module.h"

namespace gpuc::sim {

/// The value that `cause` left undefined has reached `use`, where it "decides a branch".
Fault undefined_use(const spirv::Module& module, spirv::InstructionId cause,
                    spirv::InstructionId use, std::string_view how, const Invocation& invocation);

}  // namespace gpuc::sim
