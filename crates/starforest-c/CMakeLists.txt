# Builds the C interface with cargo, alone or under add_subdirectory.
cmake_minimum_required(VERSION 3.18)

get_filename_component(workspace "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(STRINGS "${workspace}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(starforest VERSION "${version}" LANGUAGES C)

set(STARFOREST_FEATURES "" CACHE STRING "GPU backends, as a list: cuda, hip")
set(STARFOREST_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(STARFOREST_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
string(REGEX MATCH "^starforest(_tree)?$" is_alone "${CMAKE_PROJECT_NAME}")
string(COMPARE NOTEQUAL "${is_alone}" "" is_alone)
option(STARFOREST_INSTALL "Install the libraries, the header and the package files" ${is_alone})

find_program(STARFOREST_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Rust's bindings are made from the host's own MPI, through its compiler wrapper.
if(MPI_C_COMPILER)
  set(environment "MPICC=${MPI_C_COMPILER}")
endif()
# They do not notice a change of MPI, so each MPI has a folder of its own.
string(MD5 mpi "${MPI_C_COMPILER};${MPI_C_LIBRARIES}")
string(SUBSTRING "${mpi}" 0 8 mpi)
set(target_dir "${STARFOREST_TARGET_DIR}/mpi-${mpi}")
string(REGEX REPLACE "^dev$" debug folder "${STARFOREST_PROFILE}")
set(built "${target_dir}/${folder}")

# What Rust's standard library and the backends need, besides MPI, in a static link.
set(system_libraries -lpthread -ldl -lm)
if("hip" IN_LIST STARFOREST_FEATURES)
  find_library(STARFOREST_HIP amdhip64 HINTS "$ENV{HIP_PATH}/lib" /opt/rocm/lib REQUIRED)
  list(APPEND system_libraries "${STARFOREST_HIP}")
endif()

set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}starforest_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(shared_name "${CMAKE_SHARED_LIBRARY_PREFIX}starforest_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
string(JOIN "," features mpi ${STARFOREST_FEATURES})
add_custom_target(starforest_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env ${environment}
    "${STARFOREST_CARGO}" build --locked --package starforest-c --features "${features}"
    --profile "${STARFOREST_PROFILE}" --target-dir "${target_dir}"
  BYPRODUCTS "${built}/${static_name}" "${built}/${shared_name}"
  WORKING_DIRECTORY "${workspace}"
  USES_TERMINAL VERBATIM)

include(cmake/starforest-targets.cmake)
starforest_import("${CMAKE_CURRENT_LIST_DIR}/include" "${built}" "${system_libraries}" GLOBAL)
add_dependencies(starforest::static starforest_cargo)
add_dependencies(starforest::shared starforest_cargo)

if(NOT STARFOREST_INSTALL)
  return()
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/starforest")
configure_package_config_file(cmake/starforest-config.cmake.in starforest-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(starforest-config-version.cmake COMPATIBILITY SameMinorVersion)

file(RELATIVE_PATH headers_from_libraries
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
string(JOIN " " private_libraries ${system_libraries})
configure_file(cmake/starforest.pc.in starforest.pc @ONLY)

install(FILES include/starforest.h TYPE INCLUDE)
install(FILES "${built}/${static_name}" "${built}/${shared_name}" TYPE LIB)
install(FILES "${PROJECT_BINARY_DIR}/starforest.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES
  cmake/starforest-targets.cmake
  "${PROJECT_BINARY_DIR}/starforest-config.cmake"
  "${PROJECT_BINARY_DIR}/starforest-config-version.cmake"
  DESTINATION "${package_dir}")
