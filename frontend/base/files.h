// Whole files in and out. Both throw a `Failure` that names the file and the cause.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuc {

std::string read_file(const std::string& path, size_t max_bytes = size_t{1} << 30);

/// Replaces the file in one step, so a failure or an interrupt leaves the earlier one whole.
/// "-" is standard output.
void write_file(const std::string& path, std::string_view contents);

}  // namespace gpuc
