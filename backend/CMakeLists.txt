# SPIRV-Tools names its target after the way it was built.
if(TARGET SPIRV-Tools-static)
  set(spirv_tools SPIRV-Tools-static)
else()
  set(spirv_tools SPIRV-Tools)
endif()

gpuc_library(gpuc_backend gpuc_middle SPIRV-Headers::SPIRV-Headers ${spirv_tools})

# The optimiser is a module of its own, which `-O` opens. It is at this path in an installed tree too.
find_package(SPIRV-Tools-opt REQUIRED)
set(GPUC_OPTIMIZER_FOLDER lib/gpuc CACHE INTERNAL "")
add_library(gpuc_optimizer MODULE optimizer/optimizer.cpp)
target_include_directories(gpuc_optimizer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpuc_optimizer PRIVATE SPIRV-Tools-opt SPIRV-Headers::SPIRV-Headers)
set_target_properties(gpuc_optimizer PROPERTIES
  PREFIX "" OUTPUT_NAME optimizer
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUC_OPTIMIZER_FOLDER})

get_target_property(sources gpuc_backend SOURCES)
list(FILTER sources EXCLUDE REGEX "/optimizer/optimizer.cpp$")
set_target_properties(gpuc_backend PROPERTIES SOURCES "${sources}")
set_source_files_properties(tools/optimize.cpp PROPERTIES COMPILE_DEFINITIONS
  GPUC_OPTIMIZER_PATH="${GPUC_OPTIMIZER_FOLDER}/optimizer${CMAKE_SHARED_MODULE_SUFFIX}")
target_link_libraries(gpuc_backend PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(gpuc_backend gpuc_optimizer)
