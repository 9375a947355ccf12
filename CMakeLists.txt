cmake_minimum_required(VERSION 3.22)
# FindHDF5 needs the C language.
project(undula VERSION 0.2.0 LANGUAGES C CXX)

option(UNDULA_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(UNDULA_PYTHON "Build the Python module" OFF)
option(UNDULA_UNITY "Compile the files of each folder together" ON)
option(UNDULA_MPI "Let the program share a run among MPI ranks, if MPI is found" ON)
option(UNDULA_WERROR "Treat compiler warnings as errors" OFF)
option(UNDULA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

include(cmake/Library.cmake)
add_subdirectory(cli)
include(cmake/Cuda.cmake)
include(cmake/Install.cmake)
if(UNDULA_PYTHON)
  add_subdirectory(python/module)
endif()

if(UNDULA_TESTS)
  enable_testing()
  add_subdirectory(tests)
  # These reach nothing in the library that the tests do not, so sanitizer builds leave them out.
  if(NOT UNDULA_SANITIZE)
    add_subdirectory(bench)
    add_subdirectory(examples)
  endif()
endif()

# Last, since it goes through all targets.
if(UNDULA_UNITY)
  include(cmake/Unity.cmake)
endif()
