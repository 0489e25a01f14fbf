find_package(benchmark REQUIRED)

add_executable(bench
  audit.cc decide.cc gate.cc guard.cc limits.cc main.cc measure.cc programs.cc repositories.cc
  verify.cc)
target_link_libraries(bench PRIVATE benchmark::benchmark
  evidence_corpus verbatim_gate verbatim_harden verbatim_simulator OpenSSL::Crypto)
add_dependencies(bench verbatim verbatim-simulate-snp)
