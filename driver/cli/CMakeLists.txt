file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuc_cli OBJECT ${sources})
gpuc_unite(gpuc_cli ${sources})
target_compile_definitions(gpuc_cli PRIVATE GPUC_VERSION="${PROJECT_VERSION}")
set(rooms gpuc_compare gpuc_explain gpuc_lsp gpuc_stats gpuc_unit_tests)
target_link_libraries(gpuc_cli PRIVATE CLI11::CLI11 ${rooms})
gpuc_declare_room(gpuc_cli ${CMAKE_CURRENT_SOURCE_DIR} ${rooms})

# It only makes the program faster, so a build may do without it.
find_package(mimalloc QUIET)
if(mimalloc_FOUND)
  target_compile_definitions(gpuc_cli PRIVATE GPUC_MIMALLOC)
  target_link_libraries(gpuc_cli PRIVATE mimalloc)
endif()

add_executable(gpuc)
target_link_libraries(gpuc PRIVATE gpuc_cli)
set_target_properties(gpuc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
