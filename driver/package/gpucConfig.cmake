# find_package(gpuc) gives the program gpuc::gpuc, the library gpuc::libgpuc and gpuc_add_shaders.
include(${CMAKE_CURRENT_LIST_DIR}/gpucTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gpucShaders.cmake)
