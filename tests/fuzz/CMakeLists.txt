# One libFuzzer program for each file in targets/. It needs clang, and builds for this host only.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(fuzz C)

set(runners "${CMAKE_SOURCE_DIR}/../../runners")
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(${sanitizers} -g1 -Wall -Wextra -Wshadow -Werror)
# Tracing every comparison of unoptimised code takes most of the time. strcmp() is still traced.
add_compile_options(-fno-sanitize-coverage=trace-cmp,stack-depth)
# An older ASan can collide with a program that the kernel places at random.
add_link_options(${sanitizers} -no-pie)
foreach(folder common cell judge follower)
  include_directories("${runners}/${folder}")
endforeach()
include_directories(SYSTEM "${ALLOCMATRIX_LIBRARIES}/include")

file(GLOB sources "${runners}/common/*.c" "${runners}/judge/*.c")
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
foreach(name cell/classify cell/clock cell/followed cell/loader_log cell/observation cell/proof
             cell/sanitizer_log cell/tree follower/executable follower/maps)
  list(APPEND sources "${runners}/${name}.c")
endforeach()
add_library(harness STATIC ${sources} input.c)
target_link_libraries(harness PUBLIC "${ALLOCMATRIX_LIBRARIES}/lib/libjson-c.a" m)

file(GLOB targets targets/*.c)
foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE harness)
endforeach()

target_sources(records PRIVATE mutate_records.c)
target_link_options(maps PRIVATE -Wl,--wrap=open)
target_link_options(trial PRIVATE -Wl,--wrap=kill,--wrap=usleep)

file(GLOB sources "${runners}/settings/*.c")
target_sources(settings PRIVATE ${sources})
set_source_files_properties("${runners}/settings/main.c" PROPERTIES
                            COMPILE_DEFINITIONS "main=settings_main;_exit=end_check")
target_link_options(settings PRIVATE -rdynamic -Wl,--wrap=output_with,--wrap=output_of
                    -Wl,--wrap=allocator_is_glibc,--wrap=allocator_mentions)
