add_executable(undula_program main.cpp commands.cpp design.cpp help.cpp lens.cpp terminal.cpp)
target_link_libraries(undula_program PRIVATE undula undula_private CLI11::CLI11)
set_target_properties(undula_program PROPERTIES OUTPUT_NAME undula
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Only the program draws, so the library needs no Cairo.
target_sources(undula_program PRIVATE plot/canvas.cpp plot/layout.cpp plot/page.cpp plot/plot.cpp
                                      plot/ray_fans.cpp)
target_link_libraries(undula_program PRIVATE PkgConfig::Cairo)
target_sources(undula_program PRIVATE json.cpp ranks.cpp)
target_link_libraries(undula_program PRIVATE nlohmann_json::nlohmann_json)
# The program's own code takes no time, and compiles several times as fast this way.
target_compile_options(undula_program PRIVATE -O0)

if(MPI_C_FOUND)
  add_library(undula_mpi MODULE mpi.cpp)
  target_link_libraries(undula_mpi PRIVATE undula undula_private MPI::MPI_C)
  target_compile_definitions(undula_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(undula_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:undula>
                                              INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(undula_program undula_mpi)
endif()
