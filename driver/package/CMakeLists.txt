# What other projects see: the installed tree, its archive, and the same names under FetchContent.
add_executable(gpuc::gpuc ALIAS gpuc)
include(gpucShaders.cmake)

option(GPUC_INSTALL "Add gpuc's install rules" ${PROJECT_IS_TOP_LEVEL})
option(GPUC_BUNDLE_LIBRARIES "Install the shared libraries that gpuc needs beside it" ON)
if(NOT GPUC_INSTALL)
  return()
endif()

# CMake pads the search path of what it will install with empty entries, which mean the current
# folder. People run build/gpuc anywhere, so the program is linked once more for installing.
add_executable(gpuc_installed)
target_link_libraries(gpuc_installed PRIVATE gpuc_cli)
set_target_properties(gpuc_installed PROPERTIES OUTPUT_NAME gpuc EXPORT_NAME gpuc)

# Everything is found relative to the program, so the tree can be moved.
set_target_properties(gpuc_installed libgpuc PROPERTIES
  INSTALL_RPATH "$ORIGIN/../${GPUC_OPTIMIZER_FOLDER}")
set_target_properties(gpuc_optimizer_module PROPERTIES INSTALL_RPATH "$ORIGIN")

install(TARGETS gpuc_installed libgpuc EXPORT gpuc RUNTIME_DEPENDENCY_SET libraries
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS gpuc_optimizer_module RUNTIME_DEPENDENCY_SET libraries
  LIBRARY DESTINATION ${GPUC_OPTIMIZER_FOLDER})
if(GPUC_BUNDLE_LIBRARIES)
  # The C library is always the system's, and the C++ runtime is unless a newer one was linked.
  install(RUNTIME_DEPENDENCY_SET libraries
    PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)"
    POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s)\\.so"
    LIBRARY DESTINATION ${GPUC_OPTIMIZER_FOLDER})
endif()
install(FILES ../capi/include/gpuc.h DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/stdlib DESTINATION share/gpuc)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/gpuc)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/gpuc)
install(DIRECTORY notices DESTINATION share/doc/gpuc)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(gpucConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT gpuc NAMESPACE gpuc:: FILE gpucTargets.cmake DESTINATION lib/cmake/gpuc)
install(FILES gpucConfig.cmake gpucShaders.cmake ${CMAKE_CURRENT_BINARY_DIR}/gpucConfigVersion.cmake
  DESTINATION lib/cmake/gpuc)

set(formats man bash zsh fish)
set(paths man/man1/gpuc.1 bash-completion/completions/gpuc zsh/site-functions/_gpuc
  fish/vendor_completions.d/gpuc.fish)
set(manuals)
foreach(format path IN ZIP_LISTS formats paths)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  add_custom_command(OUTPUT ${format}.txt COMMAND gpuc manual ${format} -o ${format}.txt DEPENDS gpuc)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${format}.txt DESTINATION share/${folder} RENAME ${name})
  list(APPEND manuals ${format}.txt)
endforeach()
# All that `cmake --install` needs.
add_custom_target(gpuc_installable ALL DEPENDS ${manuals})
add_dependencies(gpuc_installable gpuc_installed libgpuc)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME gpuc-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
