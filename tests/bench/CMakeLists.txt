# Built with the tests so that it stays whole, but only `./x bench` runs it.
find_program(GPUC_GLSLC glslc)
find_program(GPUC_SPIRV_OPT spirv-opt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpuc_bench ${sources})
gpuc_unite(gpuc_bench ${sources})
target_link_libraries(gpuc_bench PRIVATE gpuc_test_device gpuc_compare nlohmann_json::nlohmann_json)
target_compile_definitions(gpuc_bench PRIVATE
  GPUC_GLSLC="${GPUC_GLSLC}" GPUC_SPIRV_OPT="${GPUC_SPIRV_OPT}")
set_target_properties(gpuc_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(gpuc_bench gpuc)

# These two are programs of their own, so that neither loads more than it measures.
add_executable(gpuc_bench_validator floors/validator.cpp)
target_link_libraries(gpuc_bench_validator PRIVATE
  $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>)
set(floors gpuc_bench_validator)
find_package(glslang CONFIG QUIET)
if(TARGET glslang::glslang-default-resource-limits)
  add_executable(gpuc_bench_libraries floors/libraries.cpp)
  target_link_libraries(gpuc_bench_libraries PRIVATE
    libgpuc glslang::glslang glslang::glslang-default-resource-limits)
  list(APPEND floors gpuc_bench_libraries)
endif()
set_target_properties(${floors} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(gpuc_bench ${floors})
