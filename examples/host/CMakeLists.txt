cmake_minimum_required(VERSION 3.20)
project(gpuc_host C)

if(NOT TARGET gpuc::libgpuc)
  find_package(gpuc REQUIRED)
endif()
find_package(Vulkan REQUIRED)

add_executable(gpuc_host main.c)
target_link_libraries(gpuc_host PRIVATE gpuc::libgpuc Vulkan::Vulkan)
