add_library(verbatim_command_line command_line.cc manual.cc output.cc)
target_link_libraries(verbatim_command_line PUBLIC verbatim_base PRIVATE CLI11::CLI11)

add_library(verbatim_trust_arguments trust_arguments.cc)
target_link_libraries(verbatim_trust_arguments PUBLIC verbatim_command_line verbatim_verifier)

add_library(verbatim_home home.cc)
target_link_libraries(verbatim_home PUBLIC verbatim_environment)

add_executable(verbatim
  audit.cc
  collateral.cc
  diff.cc
  digest.cc
  eval.cc
  explain.cc
  harden.cc
  pin_images.cc
  image.cc
  image_arguments.cc
  initdata.cc
  inspect.cc
  measure.cc
  replay.cc
  run.cc
  main.cc
  memory_limit.cc
  policy_argument.cc
  source_argument.cc
  source_report.cc
  verify.cc
)
target_link_libraries(verbatim PRIVATE
  verbatim_command_line
  verbatim_home
  verbatim_operations
  verbatim_trust_arguments
)
target_compile_definitions(verbatim PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(verbatim-fetch fetch.cc)
target_link_libraries(verbatim-fetch PRIVATE verbatim_fetch verbatim_trust_arguments)
target_compile_definitions(verbatim-fetch PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim-fetch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(verbatim verbatim-fetch)

add_executable(verbatim-image image_arguments.cc image_main.cc ../operations/image.cc)
target_link_libraries(verbatim-image PRIVATE verbatim_command_line verbatim_image verbatim_policy)
target_compile_definitions(verbatim-image PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim-image PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(verbatim verbatim-image)
if(NOT VERBATIM_SANITIZE)
  add_dependencies(verbatim-image verbatim-probe verbatim-shim)
endif()

add_executable(verbatim-simulate-snp simulate_snp.cc source_argument.cc)
target_link_libraries(verbatim-simulate-snp PRIVATE verbatim_command_line verbatim_simulator)
target_compile_definitions(verbatim-simulate-snp PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
set_target_properties(verbatim-simulate-snp PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(gate)
add_subdirectory(pss)
