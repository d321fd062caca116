#include "frontend/base/tools.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>

#include "frontend/base/error.h"

namespace gpuc {
namespace {

constexpr const char* kVulkanLoader = "libvulkan.so.1";

/// The folder of the program or shared library that holds this code.
std::filesystem::path own_folder() {
  Dl_info info;
  link_map* image = nullptr;
  dladdr1(kVulkanLoader, &info, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP);
  const bool is_library = image != nullptr && image->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(is_library ? image->l_name : "/proc/self/exe", ignored)
      .parent_path();
}

/// The module is in lib/gpuc of a tree, which has its programs at the top or one folder down.
std::string optimizer_path() {
  const std::filesystem::path folder = own_folder();
  std::error_code ignored;
  const bool is_at_top = exists(folder / GPUC_OPTIMIZER_PATH, ignored);
  return (is_at_top ? folder : folder.parent_path()) / GPUC_OPTIMIZER_PATH;
}

/// The program that was found when gpuc was built, or if that is gone, a name to seek on PATH.
std::string program_path(const char* built_with, const char* name) {
  return access(built_with, X_OK) == 0 ? built_with : name;
}

void* open_library(const char* path) { return dlopen(path, RTLD_LAZY | RTLD_LOCAL); }

}  // namespace

std::string find_tool(Tool tool, const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  switch (tool) {
    // Of glslang's two names, only the older is in every release.
    case Tool::Glslang: return program_path(GPUC_GLSLANG, "glslangValidator");
    case Tool::Dot: return program_path(GPUC_DOT, "dot");
    case Tool::Optimizer: return optimizer_path();
    case Tool::VulkanLoader: break;
  }
  // The system's loader comes first, as it knows where the system's drivers are.
  return open_library(kVulkanLoader) != nullptr ? kVulkanLoader : GPUC_VULKAN_LOADER;
}

void* load_function(const std::string& library, const char* name) {
  void* const opened = open_library(library.c_str());
  void* const function = opened != nullptr ? dlsym(opened, name) : nullptr;
  if (function == nullptr) throw Failure(dlerror());
  return function;
}

}  // namespace gpuc
