file(GLOB target_sources CONFIGURE_DEPENDS targets/*.cc)
add_library(fuzz_targets agreement.cc grammar.cc regorus.cc target.cc ${target_sources})
target_link_libraries(fuzz_targets PUBLIC
  evidence_corpus native_guest verbatim_explain verbatim_harden verbatim_initdata verbatim_shim_parts)
set_target_properties(fuzz_targets PROPERTIES VERBATIM_HARNESS ON)
add_dependencies(fuzz_targets verbatim)

add_library(fuzz_main OBJECT main.cc)
target_link_libraries(fuzz_main PUBLIC fuzz_targets)

if(NOT VERBATIM_FUZZ)
  return()
endif()

target_link_options(fuzz_main PUBLIC -fsanitize=fuzzer)
set_target_properties(fuzz_main PROPERTIES VERBATIM_HARNESS ON)
add_executable(fuzzer)
target_link_libraries(fuzzer PRIVATE fuzz_main)

# The fuzzer with a fault put in on purpose, for scripts/fuzz-mutants. The changed copy of `source`
# is linked ahead of its library.
function(add_mutant name source right wrong)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
  file(READ ${PROJECT_SOURCE_DIR}/${source} original)
  string(REPLACE "${right}" "${wrong}" changed "${original}")
  if(changed STREQUAL original)
    message(FATAL_ERROR "${source} no longer has the text that the mutant ${name} replaces")
  endif()
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.new "#include \"base/utf8.h\"\n${changed}")
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/${name}.new ${name}.cc COPYONLY)
  add_executable(mutant-${name} ${name}.cc)
  target_link_libraries(mutant-${name} PRIVATE fuzz_main)
  target_compile_options(mutant-${name} PRIVATE -w)
endfunction()

add_mutant(trimmed_entry agent-shim/environment.cc "] = entries[i]" "] = utf8::trim(entries[i])")
add_mutant(trimmed_json policy/rego/value_json.cc
  "Value::string(value)" "Value::string(utf8::trim(value))")
add_mutant(ascii_digits policy/regex/named_class.cc
  "if (unicode) return CharClass(letter" "if (unicode && letter != 'd') return CharClass(letter")
add_mutant(crlf_to_lf initdata/toml/string.cc [[value += "\r\n"]] [[value += "\n"]])
