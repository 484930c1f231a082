# `cmake --install` gives the command, and a library for `find_package(kleene)`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kleene)
install(TARGETS kleene_command EXPORT kleene_targets)
install(TARGETS kleene EXPORT kleene_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/kleene TYPE INCLUDE)
install(DIRECTORY grammars DESTINATION ${CMAKE_INSTALL_DATADIR}/kleene)
install(EXPORT kleene_targets NAMESPACE kleene:: FILE kleeneTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(kleeneConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/kleeneConfig.cmake ${PROJECT_BINARY_DIR}/kleeneConfigVersion.cmake
  DESTINATION ${package_dir})
