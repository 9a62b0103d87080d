find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
# nanobind's stable ABI starts at Python 3.12. Under 3.11 it builds for that version alone.
nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE stillfair)
compile_by_folder(_core ${bindings})
nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi
                  PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core LIBRARY DESTINATION stillfair)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION stillfair)
