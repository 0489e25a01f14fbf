# Programs for vm-images/boot-test to put in its guest. None belongs in a real one.
if(VERBATIM_SANITIZE)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/guest)

# The shim's own objects, with a simulated TEE in place of tee.cc, and faults that a test can ask for.
add_executable(simulated-tee-shim
  ${PROJECT_SOURCE_DIR}/agent-shim/main.cc faults.cc simulated_tee.cc)
target_link_libraries(simulated-tee-shim PRIVATE verbatim_guest)
target_link_options(simulated-tee-shim PRIVATE
  LINKER:--wrap=fexecve,--wrap=ptrace,--wrap=pwrite,--wrap=read,--wrap=write)

add_executable(stand-in-agent stand_in_agent.cc stand_in_process.cc)
target_link_libraries(stand-in-agent PRIVATE verbatim_initdata_core verbatim_policy)
