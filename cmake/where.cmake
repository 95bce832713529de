# For `cmake -P`: names the program itself, where `cmake` on PATH is a script that starts it.
message("${CMAKE_COMMAND}")
