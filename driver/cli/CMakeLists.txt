file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuc_cli OBJECT ${sources})
gpuc_unite(gpuc_cli ${sources})
target_compile_definitions(gpuc_cli PRIVATE GPUC_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuc_cli PRIVATE
  CLI11::CLI11 Threads::Threads gpuc_compare gpuc_compile gpuc_explain gpuc_lsp gpuc_output
  gpuc_render)

add_executable(gpuc)
target_link_libraries(gpuc PRIVATE gpuc_cli)
set_target_properties(gpuc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
