file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuc_test_support STATIC ${sources})
target_link_libraries(gpuc_test_support PUBLIC doctest::doctest gpuc_frontend)
# Under Clang, doctest would name tests by their lines, which repeat in a folder.
target_compile_definitions(gpuc_test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_COUNTER=__COUNTER__)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUC_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GPUC_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# Apart, so that the suites of the compiler need not build the runners.
add_subdirectory(device)
