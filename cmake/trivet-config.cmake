# Every library is shared and keeps its dependencies private, so there are none to find.
include(${CMAKE_CURRENT_LIST_DIR}/trivet-targets.cmake)
