# A host framework in miniature. It takes starforest from the tree in STARFOREST_TREE, or else from
# an installation.
cmake_minimum_required(VERSION 3.18)
project(host LANGUAGES C CXX)

if(STARFOREST_TREE)
  add_subdirectory("${STARFOREST_TREE}" starforest)
else()
  find_package(starforest 0.1 REQUIRED)
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 14)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(host_c host.c)
target_link_libraries(host_c starforest::static)

add_executable(host_cpp host.cpp)
target_link_libraries(host_cpp starforest::shared)
