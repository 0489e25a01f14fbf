add_library(verbatim_environment environment.cc)
target_link_libraries(verbatim_environment PUBLIC verbatim_base)

add_library(verbatim_agent_version agent_version.cc)
target_link_libraries(verbatim_agent_version PUBLIC verbatim_base)

set(shim_sources
  channel.cc confine.cc initdata_gate.cc launch.cc loaded_environment.cc mask.cc measured_disk.cc
  messages.cc overlay.cc relay.cc start_signal.cc system.cc tracer.cc)

# The shim's parts as an ordinary library, which tests can run under the sanitizers.
add_library(verbatim_shim_parts EXCLUDE_FROM_ALL ${shim_sources} tee.cc)
target_link_libraries(verbatim_shim_parts
  PUBLIC verbatim_agent_version verbatim_environment
  PRIVATE verbatim_initdata_core PkgConfig::SECCOMP)

# The sanitizers cannot be linked statically.
if(VERBATIM_SANITIZE)
  return()
endif()

# All of the project's code that runs in a guest, but for tee.cc. It is compiled apart, so that
# unused functions can be left out and no path of the build is left in.
set(borrowed_sources
  base/digest.cc base/error.cc base/escape.cc base/hex.cc base/json.cc base/json_events.cc
  base/text.cc base/utf8.cc
  initdata/disk_image.cc initdata/document_size.cc initdata/gzip.cc initdata/tee_field.cc)
list(TRANSFORM borrowed_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(verbatim_guest ${shim_sources} agent_version.cc environment.cc ${borrowed_sources})
set_target_properties(verbatim_guest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(verbatim_guest PUBLIC
  -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
target_compile_definitions(verbatim_guest PUBLIC VERBATIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(verbatim_guest
  PUBLIC fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json :libcrypto.a :libseccomp.a :libz.a)
target_link_options(verbatim_guest PUBLIC -static -s LINKER:--gc-sections)

add_executable(verbatim-shim main.cc tee.cc)
target_link_libraries(verbatim-shim PRIVATE verbatim_guest)
set_target_properties(verbatim-shim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
