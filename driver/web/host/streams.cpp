#include "frontend/base/streams.h"

#include <cstdio>

#include "driver/web/host/system/ask.h"

namespace gpuc {

// No signal reaches WebAssembly.
void survive_failed_writes() {}

bool stdout_has_no_reader() { return !web::ask("hasNoReader").parts.empty(); }

bool stdout_is_terminal() { return !web::ask("isTerminal", {"1"}).parts.empty(); }

bool stderr_is_terminal() { return !web::ask("isTerminal", {"2"}).parts.empty(); }

void print_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace gpuc
