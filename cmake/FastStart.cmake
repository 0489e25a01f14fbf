# Loading the shared C++ libraries takes a sixth of a whole `verbatim eval`, so `verbatim` has its own
# copy of libstdc++, RE2 and fmt. OpenSSL, zlib and libyaml stay shared, and get the system's updates.
option(VERBATIM_FAST_START "Link the C++ libraries into verbatim statically, where that is possible" ON)

find_library(RE2_ARCHIVE libre2.a HINTS ${RE2_LIBDIR})
# Later releases of RE2 need Abseil too.
if(VERBATIM_FAST_START AND NOT VERBATIM_SANITIZE AND RE2_ARCHIVE AND RE2_LIBRARIES STREQUAL re2
   AND fmt_VERSION_MAJOR EQUAL 9)
  target_sources(verbatim PRIVATE cli/fmt_in_program.cc)
  target_link_options(verbatim PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--as-needed,--whole-archive,${RE2_ARCHIVE},--no-whole-archive)
endif()
