add_subdirectory(compile)
add_subdirectory(render)
add_subdirectory(run)
add_subdirectory(compare)
<<<<<<< Updated upstream
add_subdirectory(explain)
=======
add_subdirectory(capi)
>>>>>>> Stashed changes
add_subdirectory(cli)
add_subdirectory(package)
