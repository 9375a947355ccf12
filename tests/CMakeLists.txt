find_package(Catch2 CONFIG REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(undula_test_support STATIC ${support})
target_include_directories(undula_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(undula_test_support PUBLIC undula undula_private Catch2::Catch2)
# Tests spend their time in the library, and compile twice as fast this way.
target_compile_options(undula_test_support PUBLIC $<$<CONFIG:Release>:-O1>)

# These cases take their time on large grids or in many rounds, through code that smaller ones reach too.
if(UNDULA_SANITIZE)
  set(left_out "~[large]~[.]")
endif()

# One program for each folder of Catch2 tests.
function(undula_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE undula_test_support Catch2::Catch2WithMain)
    # The library that they call keeps all its checks.
    target_compile_options(test_${folder} PRIVATE ${undula_fewer_checks})
    add_test(NAME ${folder} COMMAND test_${folder} ${left_out})
  endif()
endfunction()

undula_add_tests(fft)
undula_add_tests(engine)
undula_add_tests(optics)
undula_add_tests(scenes)
undula_add_tests(gradient)
undula_add_tests(io)
target_link_libraries(test_io PRIVATE PNG::PNG TIFF::TIFF)
# HDF5 itself leaks a file that it has failed to close, so this one case is not checked for leaks.
add_test(NAME io_file_limit COMMAND test_io "[file_limit]")
set_tests_properties(io_file_limit PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(released)

add_subdirectory(cuda)
if(TARGET undula_cuda)
  add_subdirectory(gpu)
endif()

# Runs FOLDER/test_FOLDER.py, with any further arguments added to its environment.
function(undula_add_python_test folder)
  add_test(NAME ${folder} COMMAND ${UNDULA_TEST_PYTHON} -B -m unittest test_${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/${folder})
  set_property(TEST ${folder} PROPERTY ENVIRONMENT "UNDULA=$<TARGET_FILE:undula_program>"
                                       "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli" ${ARGN})
endfunction()

if(NOT UNDULA_SANITIZE)
  undula_add_python_test(examples)
  undula_add_python_test(dev)
  undula_add_python_test(layers)
  add_subdirectory(docs)
  add_subdirectory(package)
endif()
