add_subdirectory(compile)
add_subdirectory(run)
add_subdirectory(cli)
