# gpuc for WebAssembly, which `./x web` configures with Emscripten's toolchain file. It is the native
# build with another host, so a new room needs no line here.
cmake_minimum_required(VERSION 3.25)
project(gpuc_web LANGUAGES C CXX)

set(GPUC_SOURCES "" CACHE PATH "Holds spirv-headers, spirv-tools, glslang, libpng1.6 and zlib")
set(GPUC_HEADERS "" CACHE PATH "The native build's folder of other people's headers")
set(GPUC_EMBED "" CACHE FILEPATH "The native build's gpuc_embed")

set(CMAKE_C_FLAGS_RELEASE "-Os -DNDEBUG -fwasm-exceptions")
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG -fwasm-exceptions")
include(cmake/libraries.cmake)

add_executable(gpuc_embed IMPORTED GLOBAL)
set_target_properties(gpuc_embed PROPERTIES IMPORTED_LOCATION ${GPUC_EMBED})
add_subdirectory(../.. gpuc EXCLUDE_FROM_ALL)

get_property(rooms GLOBAL PROPERTY GPUC_ROOMS)
set_target_properties(${rooms} gpuc_optimizer_module PROPERTIES POSITION_INDEPENDENT_CODE OFF)

# Most rooms would spend longer on these headers than on their own code.
target_precompile_headers(gpuc_base PRIVATE <algorithm> <bit> <cmath> <deque> <filesystem>
  <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span> <sstream> <unordered_map>
  <unordered_set> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
list(REMOVE_ITEM rooms gpuc_base gpuc_web_host)
foreach(room ${rooms})
  target_precompile_headers(${room} REUSE_FROM gpuc_base)
endforeach()

# Of this room, only the part that edits a module needs no driver.
set_property(TARGET gpuc_vulkan PROPERTY SOURCES
  ${PROJECT_SOURCE_DIR}/programs/no_vulkan.cpp device/vulkan/instrument.cpp)
set_target_properties(gpuc_sim gpuc_job gpuc_spirv_interface PROPERTIES
  CXX_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/with-rounding)

# Each program is one file with no script of Emscripten's: engine/process.ts gives it its imports.
function(program target name)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/programs/start.cpp)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES gpuc_web_system)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .wasm
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/linked)
  # At a higher level Emscripten would run Binaryen, and conda-forge's is older than it needs.
  target_link_options(${target} PRIVATE -O1 -fwasm-exceptions --no-entry -sSTANDALONE_WASM
    -sASSERTIONS=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sINITIAL_HEAP=4MB -sSTACK_SIZE=32MB
    --profiling-funcs LINKER:--stack-first)
  # In the order of their names, the instances of a template lie together, and compress far better.
  add_custom_command(OUTPUT programs/${name}.wasm DEPENDS ${target} VERBATIM
    COMMAND wasm-opt --enable-exception-handling --enable-bulk-memory --enable-reference-types
            --enable-nontrapping-float-to-int --enable-multivalue --duplicate-function-elimination
            --reorder-functions-by-name --strip-debug $<TARGET_FILE:${target}> -o programs/${name}.wasm)
  add_custom_target(${name}_program ALL DEPENDS programs/${name}.wasm)
endfunction()

get_directory_property(version DIRECTORY ../.. DEFINITION PROJECT_VERSION)
file(CONFIGURE OUTPUT programs/version CONTENT ${version})
target_sources(gpuc PRIVATE programs/language_server.cpp)
target_compile_definitions(gpuc PRIVATE GPUC_VERSION="${version}")
program(gpuc gpuc)

add_executable(optimizer programs/optimizer.cpp)
target_link_libraries(optimizer PRIVATE gpuc_optimizer_module SPIRV-Tools-opt)
program(optimizer optimizer)

program(glslang-standalone glslang)

# build/notices.ts adds these to the terms of the libraries that the native program has too.
set(libraries ${EMSCRIPTEN_ROOT_PATH}/system/lib)
configure_file(${GPUC_SOURCES}/glslang/LICENSE.txt notices/glslang.txt COPYONLY)
configure_file(${EMSCRIPTEN_ROOT_PATH}/LICENSE notices/Emscripten.txt COPYONLY)
configure_file(${libraries}/libc/musl/COPYRIGHT notices/musl.txt COPYONLY)
configure_file(${libraries}/libcxx/LICENSE.TXT notices/LLVM-runtime.txt COPYONLY)
