# The supervisor and the judge as a library, and two programs that drive it.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(simulation C)

set(runners "${CMAKE_SOURCE_DIR}/../../runners")
include("${CMAKE_SOURCE_DIR}/../../cmake/portable.cmake")

file(GLOB sources "${runners}/common/*.c" "${runners}/cell/*.c" "${runners}/judge/*.c"
     "${runners}/follower/executable.c" "${runners}/follower/maps.c")
list(FILTER sources EXCLUDE REGEX "/(main|html[^/]*|page[^/]*)\\.c$")
add_library(harness STATIC ${sources})
target_compile_options(harness PRIVATE -ffunction-sections)
target_include_directories(harness PUBLIC "${runners}/common" "${runners}/cell" "${runners}/judge"
                           "${runners}/follower")
target_include_directories(harness SYSTEM PUBLIC "${ALLOCMATRIX_LIBRARIES}/include")
target_link_libraries(harness PUBLIC "${ALLOCMATRIX_LIBRARIES}/lib/libjson-c.a" m)
target_link_options(harness PUBLIC -Wl,--gc-sections)

add_executable(calculator calculator.c)
target_link_libraries(calculator PRIVATE harness)

add_executable(nights nights.c doubles.c)
target_link_libraries(nights PRIVATE harness)
foreach(function survey_host process_observe classify pool_run fsync fdatasync mark_running)
  target_link_options(nights PRIVATE -Wl,--wrap=${function})
endforeach()
