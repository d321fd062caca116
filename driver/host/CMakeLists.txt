# This folder has no header. It defines what frontend/base declares of the operating system, so every
# program that links that room gets this one. A build for another system replaces just this folder.
gpuc_library(gpuc_native_host gpuc_base Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(gpuc_base INTERFACE gpuc_native_host)

# `find_tool` knows where these were when gpuc was built.
find_program(GPUC_GLSLANG NAMES glslang glslangValidator)
find_program(GPUC_DOT dot)
find_library(GPUC_VULKAN_LOADER libvulkan.so.1)
target_compile_definitions(gpuc_native_host PRIVATE
  GPUC_GLSLANG="${GPUC_GLSLANG}" GPUC_DOT="${GPUC_DOT}" GPUC_VULKAN_LOADER="${GPUC_VULKAN_LOADER}"
  GPUC_OPTIMIZER_PATH="${GPUC_OPTIMIZER_FOLDER}/optimizer${CMAKE_SHARED_MODULE_SUFFIX}")
