# Runs Cargo, in a checkout or among the unpacked output of `cargo package`.

get_filename_component(precast_crate "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
get_filename_component(precast_parent "${precast_crate}" DIRECTORY)

function(precast_read_version out)
    # A package has a version of its own, and a checkout has the workspace's.
    file(STRINGS "${precast_crate}/Cargo.toml" line REGEX "^version = " LIMIT_COUNT 1)
    if(NOT line)
        file(STRINGS "${precast_parent}/../Cargo.toml" line REGEX "^version = " LIMIT_COUNT 1)
    endif()
    string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${line}")
    set(${out} "${version}" PARENT_SCOPE)
endfunction()

# Adds a target that builds the libraries and the command, and sets `out` to their folder.
function(precast_add_cargo_build target out)
    find_program(PRECAST_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
    set(build "${PRECAST_CARGO}" build --profile "${PRECAST_CARGO_PROFILE}" --target-dir "${PRECAST_CARGO_TARGET_DIR}")
    if(PRECAST_INSPECTOR)
        set(features --features precast-c/inspector)
    else()
        set(features "")
    endif()

    # Only `cargo package` writes this file.
    if(EXISTS "${precast_crate}/Cargo.toml.orig")
        foreach(name IN ITEMS precast precast-build precast-cli precast-core precast-derive precast-file)
            set(package "${precast_parent}/${name}-${PROJECT_VERSION}")
            if(NOT EXISTS "${package}/Cargo.toml")
                message(FATAL_ERROR "Unpack ${name}-${PROJECT_VERSION}.crate in ${precast_parent} too, or set PRECAST_BINARIES.")
            endif()
            set(patch_${name} --config "patch.crates-io.${name}.path=\"${package}\"")
        endforeach()
        list(APPEND build ${patch_precast} ${patch_precast-core} ${patch_precast-derive} ${patch_precast-file})
        set(command_manifest "${precast_parent}/precast-cli-${PROJECT_VERSION}/Cargo.toml")
        set(commands
            COMMAND ${build} ${features}
            COMMAND ${build} ${patch_precast-build} --manifest-path "${command_manifest}")
    else()
        set(commands COMMAND ${build} --locked -p precast-c -p precast-cli ${features})
    endif()

    string(REGEX REPLACE "^dev$" debug folder "${PRECAST_CARGO_PROFILE}")
    set(binaries "${PRECAST_CARGO_TARGET_DIR}/${folder}")
    set(files ${precast_static_file} ${precast_shared_file} ${precast_import_file} ${precast_command_file})
    list(TRANSFORM files PREPEND "${binaries}/")
    # It always runs, since only Cargo knows what is out of date.
    add_custom_target(${target} ALL ${commands} BYPRODUCTS ${files} WORKING_DIRECTORY "${precast_crate}" USES_TERMINAL VERBATIM)
    set(${out} "${binaries}" PARENT_SCOPE)
endfunction()
