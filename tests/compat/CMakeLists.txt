# A project of its own, as a user of version 0.1.0 wrote it. Add to it, and never change it to make
# it pass.
cmake_minimum_required(VERSION 3.25)
project(released_names LANGUAGES CXX)

find_package(verbatim 0.1 REQUIRED)

file(STRINGS released_headers.txt headers)
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT every_header.cc CONTENT "${includes}")

add_executable(released-names released_names.cc every_header.cc)
target_link_libraries(released-names PRIVATE
  verbatim::base verbatim::manifest verbatim::initdata_core verbatim::initdata verbatim::regex
  verbatim::rego verbatim::policy verbatim::diagnosis verbatim::explain verbatim::harden
  verbatim::audit verbatim::verifier)
