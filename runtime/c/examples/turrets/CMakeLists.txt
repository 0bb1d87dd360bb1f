cmake_minimum_required(VERSION 3.20)
project(Turrets LANGUAGES CXX)

find_package(Precast REQUIRED)

add_executable(turrets main.cpp rules.cpp)
target_link_libraries(turrets PRIVATE Precast::precast)
precast_add_content(turrets CONTENT content HEADER turrets.hpp PACK turrets.pack)
