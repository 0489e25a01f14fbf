add_library(verbatim_c SHARED boundary.cc policy.cc verifier.cc)
target_link_libraries(verbatim_c PRIVATE verbatim_operations)
target_compile_definitions(verbatim_c PRIVATE VERBATIM_VERSION="${PROJECT_VERSION}")
# With nodelete, no thread's or OpenSSL's exit handler can outlive this code.
target_link_options(verbatim_c PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/verbatim.map LINKER:-z,nodelete)
set_target_properties(verbatim_c PROPERTIES
  OUTPUT_NAME verbatim VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/verbatim.map)
