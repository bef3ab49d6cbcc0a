# cmake -DNM=program -DOBJECTS=list -DSCRIPT=file -P exports.cmake
# Writes the linker's version script for libtrivet. It exports the C interface, namespace trivet::faces, and the
# functions and classes that the public headers declare in trivet or trivet::detail. Those start a line.
file(GLOB headers ${CMAKE_CURRENT_LIST_DIR}/../include/trivet/*.hpp)
set(names faces)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[][;]" "!" text "${text}")  # CMake's lists would trip over these
  string(REGEX MATCHALL "\n[^ \n#][^\n]*" lines "${text}")
  string(REGEX MATCHALL "(class|struct) [a-z0-9_]+[ <]|[a-z0-9_]+[(]" declared "${lines}")
  list(TRANSFORM declared REPLACE "^(class|struct) |[ <(]$" "")
  list(APPEND names ${declared})
endforeach()
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names buffer)  # all in its header, so that only the optimiser decides what is left of it

# A mangled name has no return type in front, and each of its parts follows its length.
execute_process(COMMAND ${NM} --extern-only --defined-only ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _Z(N[KRO]*|T[ISV]N)6trivet[^\n]*" symbols "${symbols}")
list(REMOVE_DUPLICATES symbols)
list(FILTER symbols EXCLUDE REGEX "5state")  # a class's private part
set(public "")
foreach(name IN LISTS names)
  string(LENGTH ${name} length)
  list(APPEND public ${length}${name})
endforeach()
list(JOIN public | public)
list(FILTER symbols INCLUDE REGEX "^ _Z[A-Z]+6trivet(6detail)?(${public})")
file(WRITE ${SCRIPT} "{\nglobal: trivet_*;${symbols};\nlocal: *;\n};\n")
