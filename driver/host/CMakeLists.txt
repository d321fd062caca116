# This folder has no header. It defines what frontend/base declares of the operating system, so every
# program that links that room gets this one. A build for another system replaces just this folder.
gpuc_library(gpuc_native_host gpuc_base Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(gpuc_base INTERFACE gpuc_native_host)
