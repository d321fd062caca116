// Standard output and error, whose readers may have gone, as in `gpuc build --emit mir a.gpu |
// head`.
#pragma once

#include <string_view>

namespace gpuc {

/// Makes a closed pipe or a file size limit a failed write, not the death of the process.
void survive_failed_writes();

/// A failure to write is then no news to the user, and is not worth a message.
bool stdout_has_no_reader();

bool stdout_is_terminal();
bool stderr_is_terminal();

/// Writes to standard error. If that fails there is nowhere to say so.
void print_error(std::string_view text);

}  // namespace gpuc
