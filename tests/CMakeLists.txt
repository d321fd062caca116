find_package(doctest REQUIRED)

# Optimising the tests would take longer than running them does.
add_compile_options(-O0)

add_subdirectory(support)

# A test that runs the command through `launch`. The coverage test waits for its ledger.
function(gpuc_add_test name)
  add_test(NAME ${name} COMMAND
    ${PROJECT_SOURCE_DIR}/tests/support/launch ${PROJECT_BINARY_DIR}/tests/ledgers/${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FIXTURES_SETUP ledgers)
endfunction()

# A doctest program, test_NAME, of the sources in this folder, which uses the libraries given.
function(gpuc_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  gpuc_unite(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE gpuc_test_support ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gpuc_add_test(${name} $<TARGET_FILE:test_${name}>)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/support/CMakeLists.txt$")
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
