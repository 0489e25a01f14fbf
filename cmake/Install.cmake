# `cmake --install`, and the Debian package that `cpack` makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS verbatim verbatim-shim verbatim-simulate-snp)
# `verbatim` starts these, and looks for them beside itself.
install(TARGETS verbatim-ask-model verbatim-fetch verbatim-image verbatim-mcp verbatim-probe)

set(hardware_test ${CMAKE_INSTALL_DATADIR}/verbatim)
install(PROGRAMS vm-images/hardware-test DESTINATION ${hardware_test})
install(DIRECTORY vm-images/hardware DESTINATION ${hardware_test} PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/verbatim)
file(CREATE_LINK ${target}/hardware-test ${PROJECT_BINARY_DIR}/verbatim-hardware-test SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/verbatim-hardware-test TYPE BIN)

# generate(PROGRAM KIND FOLDER FILE) installs what `PROGRAM --generate KIND` prints.
function(generate program kind folder file)
  set(made ${PROJECT_BINARY_DIR}/share/${kind}/${file})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${kind})
  add_custom_command(OUTPUT ${made} COMMAND ${program} --generate ${kind} > ${made} DEPENDS ${program})
  add_custom_target(${program}-${kind} ALL DEPENDS ${made})
  install(FILES ${made} DESTINATION ${folder})
endfunction()
generate(verbatim man ${CMAKE_INSTALL_MANDIR}/man1 verbatim.1)
generate(verbatim-simulate-snp man ${CMAKE_INSTALL_MANDIR}/man1 verbatim-simulate-snp.1)
generate(verbatim bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions verbatim)
generate(verbatim zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _verbatim)
install(FILES vm-images/verbatim-shim.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES README.md SECURITY.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# As verbatim::c, verbatim::policy and so on.
foreach(name c base manifest initdata_core initdata regex rego policy diagnosis explain harden
             audit verifier)
  set(headers ${CMAKE_INSTALL_INCLUDEDIR})
  if(NOT name STREQUAL c)
    string(APPEND headers /verbatim)
    target_compile_features(verbatim_${name} INTERFACE cxx_std_20)
  endif()
  set_target_properties(verbatim_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS verbatim_${name} EXPORT verbatim INCLUDES DESTINATION ${headers})
endforeach()
install(FILES api/verbatim.h TYPE INCLUDE)
include(cmake/Headers.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/verbatim)
install(EXPORT verbatim NAMESPACE verbatim:: FILE verbatim-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(verbatim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/verbatim-config.cmake ${PROJECT_BINARY_DIR}/verbatim-config-version.cmake
  DESTINATION ${package_folder})

# Relative to the file itself, so that any prefix works.
file(RELATIVE_PATH headers_from_pc
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/verbatim.pc.in verbatim.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/verbatim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Verbatim's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "policies and attestation for Kata confidential containers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Evaluates, audits and hardens agent policies, verifies SEV-SNP and TDX\nevidence, and has the guest shim and the C and C++ libraries.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For `verbatim image` and the hardware test.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "bubblewrap, cryptsetup-bin, e2fsprogs, erofs-utils, fakeroot, fdisk, python3 (>= 3.11)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libre2-dev, libssl-dev, libyaml-dev, zlib1g-dev")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
