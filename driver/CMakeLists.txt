add_subdirectory(compile)
add_subdirectory(cli)
