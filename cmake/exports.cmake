# cmake -DHEADERS=folder -DSCRIPT=file -P exports.cmake
# Writes the linker's version script for libtrivet. It exports the C interface, namespace trivet::faces, and the
# functions and classes that the public headers declare in trivet or trivet::detail. Those start a line.
file(GLOB headers ${HEADERS}/*.hpp)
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

# The patterns are of mangled names, since a demangled one may start with a return type.
set(patterns "trivet_*;\n")
foreach(name IN LISTS names)
  string(LENGTH ${name} length)
  foreach(scope 6trivet 6trivet6detail)
    foreach(kind N N[KRO] NK[RO] T[ISV]N)
      string(APPEND patterns "_Z${kind}${scope}${length}${name}*;\n")
    endforeach()
  endforeach()
endforeach()
file(WRITE ${SCRIPT} "{\nglobal:\n${patterns}local: *;\n};\n")
