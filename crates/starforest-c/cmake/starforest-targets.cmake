# Declares starforest::static and starforest::shared. A further argument may be GLOBAL.
function(starforest_import headers libraries system_libraries)
  # A global target cannot name MPI::MPI_C, which other directories may not see.
  foreach(kind static shared)
    string(TOUPPER ${kind} KIND)
    set(file "${CMAKE_${KIND}_LIBRARY_PREFIX}starforest_c${CMAKE_${KIND}_LIBRARY_SUFFIX}")
    add_library(starforest::${kind} ${KIND} IMPORTED ${ARGN})
    set_target_properties(starforest::${kind} PROPERTIES
      IMPORTED_LOCATION "${libraries}/${file}"
      INTERFACE_INCLUDE_DIRECTORIES "${headers};${MPI_C_INCLUDE_DIRS}"
      # Without these, mpi.h asks C++ programs for the library of MPI's C++ bindings.
      INTERFACE_COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX"
      INTERFACE_LINK_LIBRARIES "${MPI_C_LIBRARIES}")
  endforeach()
  target_link_libraries(starforest::static INTERFACE ${system_libraries})
endfunction()
