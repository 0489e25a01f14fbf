cmake_minimum_required(VERSION 3.25)
project(host_data LANGUAGES CXX)

find_package(verbatim 0.1 REQUIRED)
add_executable(host-data host_data.cc)
target_link_libraries(host-data PRIVATE verbatim::initdata verbatim::policy)
