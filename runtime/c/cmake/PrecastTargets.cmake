# The targets Precast::precast, Precast::shared and Precast::command, for a build and for an installation alike.

# The files that Cargo writes, and the system libraries that Rust's standard library needs.
if(WIN32)
    set(precast_shared_file precast_c.dll)
    set(precast_system_libraries advapi32 bcrypt dbghelp kernel32 ntdll userenv ws2_32)
elseif(APPLE)
    set(precast_shared_file libprecast_c.dylib)
    set(precast_system_libraries iconv m)
else()
    set(precast_shared_file libprecast_c.so)
    set(precast_system_libraries util rt pthread m dl)
endif()
if(MSVC)
    set(precast_static_file precast_c.lib)
    set(precast_import_file precast_c.dll.lib)
else()
    set(precast_static_file libprecast_c.a)
    set(precast_import_file "")
    if(WIN32)
        set(precast_import_file libprecast_c.dll.a)
    endif()
endif()
set(precast_command_file "precast${CMAKE_EXECUTABLE_SUFFIX}")

# Any further argument, such as GLOBAL, is passed on to each target.
function(precast_import_targets includes libraries programs)
    add_library(Precast::precast STATIC IMPORTED ${ARGN})
    set_target_properties(Precast::precast PROPERTIES
        IMPORTED_LOCATION "${libraries}/${precast_static_file}"
        INTERFACE_LINK_LIBRARIES "${precast_system_libraries}")

    add_library(Precast::shared SHARED IMPORTED ${ARGN})
    if(WIN32)
        set_target_properties(Precast::shared PROPERTIES
            IMPORTED_LOCATION "${programs}/${precast_shared_file}"
            IMPORTED_IMPLIB "${libraries}/${precast_import_file}")
    else()
        set_target_properties(Precast::shared PROPERTIES
            IMPORTED_LOCATION "${libraries}/${precast_shared_file}"
            IMPORTED_NO_SONAME TRUE)
    endif()

    # A fused multiplication and addition rounds once, so machines with and without it would disagree.
    set(can_fuse "$<OR:$<COMPILE_LANG_AND_ID:C,GNU,Clang,AppleClang>,$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>>")
    set(unfused -ffp-contract=off)
    if(MSVC)
        set(unfused /clang:-ffp-contract=off)
    endif()
    set_target_properties(Precast::precast Precast::shared PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${includes}"
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_COMPILE_OPTIONS "$<${can_fuse}:${unfused}>")

    add_executable(Precast::command IMPORTED ${ARGN})
    set_target_properties(Precast::command PROPERTIES IMPORTED_LOCATION "${programs}/${precast_command_file}")
endfunction()
