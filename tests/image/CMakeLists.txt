# Without the static programs, the sanitizers' build borrows those of build/.
if(VERBATIM_SANITIZE)
  set(static_programs ${PROJECT_SOURCE_DIR}/build)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  file(CREATE_LINK ${static_programs}/bin/verbatim-shim ${PROJECT_BINARY_DIR}/bin/verbatim-shim SYMBOLIC)
else()
  set(static_programs ${PROJECT_BINARY_DIR})
endif()

foreach(part initrd disk folder trial guide)
  if(VERBATIM_SANITIZE AND part MATCHES "trial|guide")
    continue()
  endif()
  add_test(NAME Image.${part} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND python3 -B -m unittest test_${part})
  set_tests_properties(Image.${part} PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "skipped="
    ENVIRONMENT "VERBATIM_BIN=${PROJECT_BINARY_DIR}/bin;VERBATIM_STATIC=${static_programs}")
endforeach()
