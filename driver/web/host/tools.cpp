// glslang, Graphviz and the optimiser are modules of their own, which the engine runs as programs.
#include "frontend/base/tools.h"

#include <fmt/format.h>

#include "driver/web/host/optimizer_job.h"
#include "driver/web/host/system/ask.h"
#include "frontend/base/error.h"
#include "frontend/base/process.h"

namespace gpuc {
namespace {

void run_optimizer(spirv::OptimizerJob* job) {
  std::vector<std::string> command = {find_tool(Tool::Optimizer), job->target_env};
  for (const bool* const option : web::options_of(*job)) command.emplace_back(*option ? "1" : "0");
  const run::ProcessResult result = run::run_process(command, web::bytes_of(job->words));
  if (result.status != 0) throw Failure(result.errors);
  job->words = web::words_of(result.output);
  job->error = result.errors;
}

}  // namespace

std::string find_tool(Tool tool, const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  switch (tool) {
    case Tool::Glslang: return "bundled:glslang";
    case Tool::Dot: return "bundled:dot";
    case Tool::Optimizer: return "bundled:optimizer";
    case Tool::VulkanLoader: break;
  }
  return "libvulkan.so.1";
}

void* load_function(const std::string& library, const char* /*name*/) {
  if (library == find_tool(Tool::Optimizer)) return reinterpret_cast<void*>(run_optimizer);
  throw Failure(fmt::format("{}: WebAssembly cannot open a library", library));
}

run::ProcessResult run::run_process(const std::vector<std::string>& command,
                                    std::string_view input) {
  std::vector<std::string_view> arguments = {input};
  arguments.insert(arguments.end(), command.begin(), command.end());
  web::Answer answer = web::ask("start", arguments);
  if (answer.error != 0)
    throw Failure(fmt::format("cannot run {}: {}", command[0], answer.parts[0]));
  return {std::stoi(answer.parts[0]), std::move(answer.parts[1]), std::move(answer.parts[2])};
}

}  // namespace gpuc
