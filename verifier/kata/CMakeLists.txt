# How Kata's runtimes turn a configuration and a pod into a VM.
find_path(TOMLPLUSPLUS_HEADERS toml++/toml.h REQUIRED)

add_library(verbatim_kata cmdline.cc configuration.cc pod.cc vm.cc)
target_include_directories(verbatim_kata SYSTEM PRIVATE ${TOMLPLUSPLUS_HEADERS})
target_link_libraries(verbatim_kata
  PUBLIC verbatim_base verbatim_manifest
  PRIVATE verbatim_initdata PkgConfig::RE2)
