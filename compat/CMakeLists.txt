# Each old name stays in the library that had it.
target_sources(verbatim_policy PRIVATE policy_data.cc)
target_sources(verbatim_harden PRIVATE harden.cc)
target_sources(verbatim_audit PRIVATE audit.cc)
target_sources(verbatim_verifier PRIVATE verifier.cc)

# For a program that has this project as a subdirectory.
target_include_directories(verbatim_base INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
