# precast_add_content(<target> CONTENT <folder> HEADER <name> PACK <file>)
#
# Before the target is built, writes the content's header where the target can include it, and compiles its pack. A
# relative <folder> starts from the current source folder, and a relative <file> from the current build folder. The
# header serves both C and C++.
function(precast_add_content target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONTENT;HEADER;PACK" "")
    if(NOT arg_CONTENT OR NOT arg_HEADER OR NOT arg_PACK OR DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "Write precast_add_content(<target> CONTENT <folder> HEADER <name> PACK <file>).")
    endif()
    get_filename_component(content "${arg_CONTENT}" ABSOLUTE)
    get_filename_component(pack "${arg_PACK}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(pack_folder "${pack}" DIRECTORY)
    if(NOT EXISTS "${content}/precast.json")
        message(FATAL_ERROR "${content} has no precast.json.")
    endif()

    string(MAKE_C_IDENTIFIER "${target}_${arg_HEADER}" step)
    set(includes "${CMAKE_CURRENT_BINARY_DIR}/${target}_precast")
    set(draft "${includes}/${step}.draft")
    file(MAKE_DIRECTORY "${includes}" "${pack_folder}")

    # It always runs, since only the compiler knows which files are content, and it keeps a cache of its own. The header
    # is replaced only if it differs, so that editing a level compiles no C++.
    add_custom_target(${step}
        COMMAND Precast::command build "${content}" -o "${pack}"
        COMMAND "${CMAKE_COMMAND}" -E rm -f "${draft}"
        COMMAND Precast::command c-header "${content}" --cpp -o "${draft}"
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${draft}" "${includes}/${arg_HEADER}"
        BYPRODUCTS "${pack}" "${includes}/${arg_HEADER}"
        VERBATIM)
    add_dependencies(${step} Precast::command)
    add_dependencies(${target} ${step})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${includes}>")
endfunction()
