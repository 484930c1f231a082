# A project of a user's, which knows Kleene only as it is installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(kleene 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE kleene::kleene)
