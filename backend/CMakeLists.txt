# SPIRV-Tools names its target after the way it was built.
if(TARGET SPIRV-Tools-static)
  set(spirv_tools SPIRV-Tools-static)
else()
  set(spirv_tools SPIRV-Tools)
endif()
find_package(SPIRV-Tools-opt REQUIRED)

# Only Vulkan's headers are needed to build: the loader is opened when a run asks for it.
find_path(GPUC_VULKAN_INCLUDE vulkan/vulkan_raii.hpp REQUIRED)

# SPIR-V from any compiler.
gpuc_library(gpuc_spirv_tools FOLDER spirv/tools
  gpuc_base SPIRV-Headers::SPIRV-Headers ${spirv_tools})
gpuc_library(gpuc_spirv_read FOLDER spirv/read gpuc_spirv_tools)
gpuc_library(gpuc_spirv_interface FOLDER spirv/interface gpuc_spirv_read)
gpuc_library(gpuc_spirv_structurize FOLDER spirv/structurize gpuc_spirv_read)

# SPIRV-Tools' optimiser is a module of its own, which `-O` opens. It is at this path in an installed
# tree too.
set(GPUC_OPTIMIZER_FOLDER lib/gpuc CACHE INTERNAL "")
set(module_source ${CMAKE_CURRENT_SOURCE_DIR}/optimizer/module/optimizer.cpp)
set_property(GLOBAL APPEND PROPERTY GPUC_ROOM_SOURCES ${module_source})
add_library(gpuc_optimizer_module MODULE ${module_source})
target_include_directories(gpuc_optimizer_module PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpuc_optimizer_module PRIVATE SPIRV-Tools-opt SPIRV-Headers::SPIRV-Headers)
set_target_properties(gpuc_optimizer_module PROPERTIES
  PREFIX "" OUTPUT_NAME optimizer
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUC_OPTIMIZER_FOLDER})

# MIR to SPIR-V.
gpuc_library(gpuc_layout FOLDER layout gpuc_frontend gpuc_offsets gpuc_spirv_tools)
gpuc_library(gpuc_emit FOLDER emit gpuc_middle gpuc_layout gpuc_spirv_read)
gpuc_library(gpuc_optimizer FOLDER optimizer gpuc_spirv_tools)
gpuc_library(gpuc_reflect FOLDER reflect gpuc_emit)

# What runs SPIR-V.
gpuc_library(gpuc_job FOLDER device/job gpuc_spirv_interface)
gpuc_library(gpuc_sim FOLDER device/sim gpuc_job)
gpuc_library(gpuc_vulkan FOLDER device/vulkan gpuc_job gpuc_spirv_structurize)

# Its vectors are only ever passed to functions that are inlined.
target_compile_options(gpuc_sim PRIVATE -Wno-psabi)
add_dependencies(gpuc_optimizer gpuc_optimizer_module)
target_link_libraries(gpuc_reflect PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(gpuc_job SYSTEM PRIVATE ${GPUC_VULKAN_INCLUDE})
target_include_directories(gpuc_vulkan SYSTEM PRIVATE ${GPUC_VULKAN_INCLUDE})
