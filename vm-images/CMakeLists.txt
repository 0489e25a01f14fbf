pkg_check_modules(IMAGE_FORMATS REQUIRED IMPORTED_TARGET
  blkid com_err ext2fs libarchive libelf liblzma libzstd)
find_package(BZip2 REQUIRED)
find_package(Threads REQUIRED)

add_library(verbatim_image
  host_file.cc image.cc plan.cc root.cc survey.cc
  formats/compress.cc formats/decompress.cc formats/disk.cc formats/erofs.cc formats/ext4.cc
  formats/folder.cc formats/initrd.cc formats/partitions.cc formats/verity.cc
  trial/agent_client.cc trial/libraries.cc trial/pretend_disk.cc trial/sandbox.cc trial/trial.cc)
target_link_libraries(verbatim_image PUBLIC verbatim_base PRIVATE
  verbatim_agent_version verbatim_initdata
  BZip2::BZip2 PkgConfig::IMAGE_FORMATS PkgConfig::RE2 PkgConfig::SECCOMP Threads::Threads ZLIB::ZLIB)

# The sanitizers cannot be linked statically.
if(NOT VERBATIM_SANITIZE)
  add_executable(verbatim-probe trial/probe.cc)
  target_link_options(verbatim-probe PRIVATE -static -s)
  set_target_properties(verbatim-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
