// The figures of one file, or of two side by side, as text or JSON.
#pragma once

#include "driver/stats/measure.h"

namespace gpuc::stats {

/// With `shows_all`, the driver's other figures follow the common ones.
std::string stats_text(const vulkan::DriverCompiler& compiler,
                       const std::vector<MeasuredFile>& files, bool shows_all);
std::string stats_json(const vulkan::DriverCompiler& compiler,
                       const std::vector<MeasuredFile>& files);

}  // namespace gpuc::stats
