find_package(benchmark REQUIRED)

add_executable(bench decide.cc limits.cc main.cc programs.cc verify.cc)
target_link_libraries(bench PRIVATE
  benchmark::benchmark evidence_corpus verbatim_policy verbatim_simulator OpenSSL::Crypto)
add_dependencies(bench verbatim)
