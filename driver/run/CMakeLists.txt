# Only Vulkan's headers are needed to build: the loader is opened when a run asks for it.
find_path(GPUC_VULKAN_INCLUDE vulkan/vulkan_raii.hpp REQUIRED)
find_library(GPUC_VULKAN_LOADER libvulkan.so.1)

# Archives where there are any, so that the start of every `gpuc build` does not pay for these.
set(ZLIB_USE_STATIC_LIBS ON)
find_library(PNG_LIBRARY NAMES libpng16.a png16 png REQUIRED)
find_package(PNG REQUIRED)

gpuc_library(gpuc_run gpuc_compile gpuc_output gpuc_render PNG::PNG Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gpuc_run SYSTEM PRIVATE ${GPUC_VULKAN_INCLUDE})
set_source_files_properties(load.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPUC_GLSLANG=\"${GPUC_GLSLANG}\"")
set_source_files_properties(vulkan/context.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPUC_VULKAN_LOADER=\"${GPUC_VULKAN_LOADER}\"")
