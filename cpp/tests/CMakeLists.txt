include(FetchContent)
set(INSTALL_GTEST OFF)
# An installed GoogleTest is preferred; the download is for machines that have none.
FetchContent_Declare(GTest
  GIT_REPOSITORY https://github.com/google/googletest.git
  GIT_TAG v1.15.2
  GIT_SHALLOW ON
  FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(GTest)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  # It replaces functions of the C library with Linux's system calls.
  list(FILTER tests EXCLUDE REGEX "/base/files_test\\.cpp$")
endif()
add_executable(stillfair_tests EXCLUDE_FROM_ALL ${tests})
compile_by_folder(stillfair_tests ${tests})
target_include_directories(stillfair_tests PRIVATE .)
target_link_libraries(stillfair_tests PRIVATE stillfair GTest::gtest_main)
# The tests' own code is not what takes the time, and this halves their build.
target_compile_options(stillfair_tests PRIVATE -O1)
set_source_files_properties(records/journal_test.cpp PROPERTIES
  COMPILE_DEFINITIONS STILLFAIR_STORED="${PROJECT_SOURCE_DIR}/tests/remote/stored")
