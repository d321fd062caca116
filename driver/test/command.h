// `gpuc test`: the `#[test]` functions of a shader or a crate, on the simulator or on a driver.
#pragma once

#include "driver/command/command.h"

namespace gpuc::unit {

cli::Command test_command();

}  // namespace gpuc::unit
