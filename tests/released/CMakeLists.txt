# A released name that is gone fails the build.
add_library(released_names OBJECT names.cpp)
target_link_libraries(released_names PRIVATE undula)

add_executable(released_reader reader.cpp)
target_link_libraries(released_reader PRIVATE undula)

foreach(module files names)
  add_test(NAME released_${module} COMMAND ${UNDULA_TEST_PYTHON} -B -m unittest test_${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST released_${module} PROPERTY ENVIRONMENT "UNDULA=$<TARGET_FILE:undula_program>"
               "UNDULA_READER=$<TARGET_FILE:released_reader>"
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
