# Installs the binaries, the headers, the CMake package and the pkg-config file. None of them names the prefix, so an
# installation can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

function(precast_install binaries)
    set(templates "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    set(shared_folder "${CMAKE_INSTALL_LIBDIR}")
    if(WIN32)
        set(shared_folder "${CMAKE_INSTALL_BINDIR}")
        install(FILES "${binaries}/${precast_import_file}" TYPE LIB)
    endif()
    install(FILES "${binaries}/${precast_static_file}" TYPE LIB)
    install(PROGRAMS "${binaries}/${precast_shared_file}" DESTINATION "${shared_folder}")
    install(PROGRAMS "${binaries}/${precast_command_file}" TYPE BIN)
    install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" TYPE INCLUDE)

    set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Precast")
    configure_package_config_file("${templates}/PrecastConfig.cmake.in" PrecastConfig.cmake
        INSTALL_DESTINATION "${package}"
        PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
    # A later release only adds to precast.h.
    write_basic_package_version_file(PrecastConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
    install(FILES
        "${PROJECT_BINARY_DIR}/PrecastConfig.cmake"
        "${PROJECT_BINARY_DIR}/PrecastConfigVersion.cmake"
        "${templates}/PrecastContent.cmake"
        "${templates}/PrecastTargets.cmake"
        DESTINATION "${package}")

    file(RELATIVE_PATH to_includes "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    file(RELATIVE_PATH to_programs "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_BINDIR}")
    list(JOIN precast_system_libraries " -l" system_libraries)
    configure_file("${templates}/precast.pc.in" precast.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/precast.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
