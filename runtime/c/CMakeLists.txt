# Builds Precast's library and its command with Cargo, and installs them for C and C++. docs/cpp.md explains it.
cmake_minimum_required(VERSION 3.20)

include(cmake/Cargo.cmake)
precast_read_version(version)
# GNUInstallDirs needs a language, to choose the folder for libraries.
project(Precast VERSION "${version}" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(PRECAST_INSTALL "Install Precast with this project" ${is_top_level})
option(PRECAST_INSPECTOR "Build the web page that shows a running game" OFF)
set(PRECAST_BINARIES "" CACHE PATH "A folder that has the libraries and the command already, so that Cargo is not run")
set(PRECAST_CARGO_PROFILE release CACHE STRING "Cargo's profile, whatever CMake's build type is")
set(PRECAST_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

include(cmake/PrecastTargets.cmake)
include(cmake/PrecastContent.cmake)

if(PRECAST_BINARIES)
    set(binaries "${PRECAST_BINARIES}")
else()
    precast_add_cargo_build(precast_cargo binaries)
endif()
precast_import_targets("${PROJECT_SOURCE_DIR}/include" "${binaries}" "${binaries}" GLOBAL)
if(TARGET precast_cargo)
    foreach(imported IN ITEMS Precast::precast Precast::shared Precast::command)
        add_dependencies(${imported} precast_cargo)
    endforeach()
endif()

if(PRECAST_INSTALL)
    include(cmake/Install.cmake)
    precast_install("${binaries}")
endif()
