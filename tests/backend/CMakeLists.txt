gpuc_test(backend gpuc_test_device nlohmann_json::nlohmann_json)

# The judges of the C header, and someone else's optimiser.
find_program(GPUC_SPIRV_OPT spirv-opt REQUIRED)
target_compile_definitions(test_backend PRIVATE
  GPUC_SPIRV_OPT="${GPUC_SPIRV_OPT}"
  GPUC_CC="${CMAKE_C_COMPILER}" GPUC_CXX="${CMAKE_CXX_COMPILER}")

# The tests put this in the optimiser's place, beside a copy of the program.
add_library(faulty_optimizer MODULE faulty_optimizer/faulty.cpp)
target_include_directories(faulty_optimizer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_backend PRIVATE
  GPUC_FAULTY_OPTIMIZER="$<TARGET_FILE:faulty_optimizer>")
add_dependencies(test_backend faulty_optimizer gpuc)
