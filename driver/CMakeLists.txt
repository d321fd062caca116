add_subdirectory(compile)
add_subdirectory(render)
add_subdirectory(run)
add_subdirectory(cli)
