# Compiler settings that every target shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include_directories(${PROJECT_SOURCE_DIR})

# Bounds checks in the standard library stay on in release builds: the input is hostile.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
                    -fstack-protector-strong -fno-semantic-interposition)
add_link_options(LINKER:-z,relro,-z,now)

# g++ 12 reports impossible overlaps in std::string concatenation, and uninitialised members in
# every move of a std::variant. clang-tidy checks for the real thing.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

if(VERBATIM_WERROR)
  add_compile_options(-Werror)
endif()

if(VERBATIM_FUZZ)
  set(VERBATIM_SANITIZE ON)
endif()

if(VERBATIM_SANITIZE)
  add_compile_definitions(VERBATIM_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(VERBATIM_FUZZ)
  # Tests and fuzz targets set this property, so that only the product guides the fuzzer.
  set(is_under_test $<NOT:$<BOOL:$<TARGET_PROPERTY:VERBATIM_HARNESS>>>)
  # As -fprofile-instr-generate -fcoverage-mapping, for which ccache would serve only this folder.
  set(count_lines "SHELL:-Xclang -fprofile-instrument=clang -Xclang -fcoverage-mapping"
                  "SHELL:-Xclang -fcoverage-compilation-dir=.")
  add_compile_options("$<${is_under_test}:-fsanitize=fuzzer-no-link;${count_lines}>")
  add_link_options(-fprofile-instr-generate)
endif()
