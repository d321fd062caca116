// A page cannot wait for standard input, so it calls this with each message for the language
// server.
#include "driver/lsp/server.h"
#include "driver/web/host/system/ask.h"

extern "C" [[clang::export_name("receive")]] void gpuc_receive() {
  static const auto receive = gpuc::lsp::start_server(stdout, GPUC_VERSION);
  receive(gpuc::web::ask("given").parts[0]);
}
