# The supervisor, the probe, the check of settings, the witness, the follower and the judge.
set(runners "${CMAKE_SOURCE_DIR}/runners")
include_directories("${runners}/common")

function(add_static_program name)
  add_executable(${name} ${ARGN} "${runners}/shims/find_object.c")
  target_link_libraries(${name} PRIVATE common)
  # From gcc 14 on, libgcc's unwinder needs what glibc 2.28 keeps in libpthread.
  target_link_options(${name} PRIVATE -static -pthread -Wl,--gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${STAGE}/bin")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS "${runners}/common/*.c")
add_library(common STATIC ${sources})
target_include_directories(common SYSTEM PUBLIC "${ALLOCMATRIX_LIBRARIES}/include")
target_link_libraries(common PUBLIC "${ALLOCMATRIX_LIBRARIES}/lib/libjson-c.a" m)

include("${CMAKE_CURRENT_LIST_DIR}/html.cmake")
embed_page("${runners}/judge/html" "${CMAKE_BINARY_DIR}/html_assets.c")
file(GLOB sources CONFIGURE_DEPENDS "${runners}/judge/*.c")
add_static_program(allocmatrix-judge ${sources} "${CMAKE_BINARY_DIR}/html_assets.c")

file(GLOB sources CONFIGURE_DEPENDS "${runners}/cell/*.c")
add_static_program(allocmatrix-cell ${sources} "${runners}/shims/no_dlopen.c"
                   "${runners}/follower/executable.c" "${runners}/follower/maps.c")
target_include_directories(allocmatrix-cell PRIVATE "${runners}/follower")
foreach(library dw elf z bz2 lzma zstd)
  target_link_libraries(allocmatrix-cell PRIVATE "${ALLOCMATRIX_LIBRARIES}/lib/lib${library}.a")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS "${runners}/probe/*.c")
add_executable(allocmatrix-probe ${sources})
target_link_libraries(allocmatrix-probe PRIVATE dl)
set_target_properties(allocmatrix-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${STAGE}/bin")

file(GLOB sources CONFIGURE_DEPENDS "${runners}/settings/*.c")
add_executable(allocmatrix-settings ${sources} "${runners}/common/text.c")
target_link_libraries(allocmatrix-settings PRIVATE dl)
set_target_properties(allocmatrix-settings PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${STAGE}/bin")

function(add_preload name)
  add_library(${name} SHARED ${ARGN} "${runners}/witness/line.c" "${runners}/witness/binding.c")
  target_include_directories(${name} PRIVATE "${runners}/witness")
  target_compile_options(${name} PRIVATE -fplt)
  target_link_options(${name} PRIVATE -Wl,-z,now)
  target_link_libraries(${name} PRIVATE dl)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${STAGE}/lib")
endfunction()

add_preload(allocmatrix-witness "${runners}/witness/witness.c")
target_link_options(allocmatrix-witness PRIVATE -Wl,-z,initfirst)

file(GLOB sources CONFIGURE_DEPENDS "${runners}/follower/*.c")
add_preload(allocmatrix-follower ${sources})
target_link_libraries(allocmatrix-follower PRIVATE pthread)
