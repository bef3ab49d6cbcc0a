find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(trivet-cli ${cli_sources})
set_target_properties(trivet-cli PROPERTIES OUTPUT_NAME trivet)
target_link_libraries(trivet-cli PRIVATE trivet_io CLI11::CLI11 nlohmann_json::nlohmann_json)
trivet_precompile(trivet-cli programs)
# These two hold the parser and the JSON writer, which are slow to optimise and run once.
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(trivet-cli PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-O0>)
install(TARGETS trivet-cli)
