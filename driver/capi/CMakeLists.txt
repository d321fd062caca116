add_library(libgpuc SHARED gpuc.cpp)
add_library(gpuc::libgpuc ALIAS libgpuc)
target_include_directories(libgpuc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_definitions(libgpuc PRIVATE GPUC_VERSION="${PROJECT_VERSION}")
set(rooms gpuc_compile gpuc_render)
target_link_libraries(libgpuc PRIVATE ${rooms})
gpuc_declare_room(libgpuc ${CMAKE_CURRENT_SOURCE_DIR} ${rooms})
target_link_options(libgpuc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libgpuc PROPERTIES
  OUTPUT_NAME gpuc VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
