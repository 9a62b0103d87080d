cmake_minimum_required(VERSION 3.24)
project(stillfair VERSION 0.1.0 LANGUAGES CXX)

option(STILLFAIR_TESTS "Build the C++ tests and benchmarks" OFF)
set(STILLFAIR_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No implicit fused multiply-add: results must not depend on the compiler's choices.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi
                    -ffp-contract=off -fno-math-errno)
if(APPLE)
  add_compile_definitions(_REENTRANT) # declares lgamma_r
endif()
if(STILLFAIR_SANITIZE)
  add_compile_options(-fsanitize=${STILLFAIR_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${STILLFAIR_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(cmake/json.cmake)
include(cmake/unity.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "\\.kernel\\.cpp$")
add_library(stillfair STATIC ${sources})
add_library(stillfair::stillfair ALIAS stillfair)
target_compile_features(stillfair PUBLIC cxx_std_20)
target_include_directories(stillfair PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/src>
                                            $<INSTALL_INTERFACE:include>)
target_include_directories(stillfair SYSTEM PRIVATE ${STILLFAIR_JSON_INCLUDE})
target_link_libraries(stillfair PUBLIC Threads::Threads)
compile_by_folder(stillfair ${sources})
include(cmake/kernels.cmake)
include(cmake/measures.cmake)
set_source_files_properties(cpp/src/records/recorder.cpp PROPERTIES
                            COMPILE_DEFINITIONS STILLFAIR_VERSION="${PROJECT_VERSION}")

if(SKBUILD)
  add_subdirectory(cpp/bindings)
else()
  include(cmake/install.cmake)
endif()

if(STILLFAIR_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
  add_subdirectory(cpp/benchmarks)
endif()
