# Programs that test the shim, here and in vm-images/boot-test's guest. None belongs in a real one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/guest)

add_library(stand_in_process stand_in_process.cc)
target_link_libraries(stand_in_process PUBLIC verbatim_base)
add_executable(stand-in-launcher stand_in_launcher.cc)
target_link_libraries(stand-in-launcher PRIVATE stand_in_process)

add_library(unconfined OBJECT unconfined.cc)

if(VERBATIM_SANITIZE)
  add_executable(unconfined-shim ${PROJECT_SOURCE_DIR}/agent-shim/main.cc)
  target_link_libraries(unconfined-shim PRIVATE unconfined verbatim_shim_parts)
  target_compile_definitions(unconfined-shim PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
  return()
endif()

# The shim's own objects, with a simulated TEE in place of tee.cc, and faults that a test can ask for.
add_executable(simulated-tee-shim
  ${PROJECT_SOURCE_DIR}/agent-shim/main.cc faults.cc simulated_tee.cc)
target_link_libraries(simulated-tee-shim PRIVATE verbatim_guest)
target_link_options(simulated-tee-shim PRIVATE
  LINKER:--wrap=fexecve,--wrap=ptrace,--wrap=read,--wrap=write)

add_executable(stand-in-agent stand_in_agent.cc)
target_link_libraries(stand-in-agent PRIVATE stand_in_process verbatim_initdata_core verbatim_policy)
