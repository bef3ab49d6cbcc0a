# Writes commit.cpp, and leaves it untouched while the commit stays the same.
cmake_minimum_required(VERSION 3.25)
execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --exclude=* OUTPUT_VARIABLE commit
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(CONFIGURE OUTPUT commit.cpp CONTENT "namespace trivet::bench {\nconst char* commit() { return \"@commit@\"; }\n}\n")
