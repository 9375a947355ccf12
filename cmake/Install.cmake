# The library, its headers, the program, and the package for find_package(undula).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Builds all that is installed, and nothing else.
add_custom_target(undula_product DEPENDS undula_program $<TARGET_NAME_IF_EXISTS:undula_cuda>)

# The program finds the library from its own place, so the installed tree can be moved. Both also
# remember the folders of dependencies that lie outside the system's.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET undula_program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(undula undula_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS undula EXPORT undula_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS undula_program)
if(TARGET undula_mpi)
  install(TARGETS undula_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/undula TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/undula)
install(EXPORT undula_targets NAMESPACE undula:: FILE undula-targets.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/undula-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/undula-config.cmake
              ${PROJECT_BINARY_DIR}/package/undula-config-version.cmake DESTINATION ${package_dir})
