find_package(benchmark REQUIRED)

add_executable(bench audit.cc decide.cc guard.cc limits.cc main.cc measure.cc programs.cc verify.cc)
target_sources(bench PRIVATE repositories.cc)
target_link_libraries(bench PRIVATE
  benchmark::benchmark evidence_corpus verbatim_harden verbatim_simulator OpenSSL::Crypto)
add_dependencies(bench verbatim)
