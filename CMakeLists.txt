cmake_minimum_required(VERSION 3.25)
project(gpuc VERSION 0.1.0 LANGUAGES C CXX)

option(GPUC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GPUC_UNITY "Compile the sources of each folder as one, which is faster from clean" ON)
option(GPUC_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(Threads REQUIRED)
find_program(GPUC_GLSLANG NAMES glslang glslangValidator)

# Constants are folded and shaders simulated with IEEE arithmetic, so nothing may be fused.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# g++ takes a source that is compiled together with others for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(GPUC_WERROR)
  add_compile_options(-Werror)
endif()

set(GPUC_GENERATED ${PROJECT_BINARY_DIR}/generated)

# The headers that a folder's sources share take longer to compile than the sources do.
function(gpuc_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUC_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# A static library of the sources in this folder and below, which uses the libraries given.
function(gpuc_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  gpuc_unite(${name} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${GPUC_GENERATED})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(frontend)
add_subdirectory(middle)
add_subdirectory(backend)
add_subdirectory(driver)

if(GPUC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
