# Memory, scheduling and dictionaries need neither Node.js nor LLVM, so a driver tests them under ThreadSanitizer.
file(GLOB driver_sources CONFIGURE_DEPENDS
  *.cpp ${PROJECT_SOURCE_DIR}/native/memory/*.cpp ${PROJECT_SOURCE_DIR}/native/scheduler/*.cpp
  ${PROJECT_SOURCE_DIR}/native/storage/dictionary.cpp)
add_executable(native_tests EXCLUDE_FROM_ALL ${driver_sources})
set_target_properties(native_tests PROPERTIES
  OUTPUT_NAME driver
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/../../Release)
target_compile_options(native_tests PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(native_tests PRIVATE -fsanitize=thread $<$<CXX_COMPILER_ID:GNU>:-static-libtsan>)
target_link_libraries(native_tests PRIVATE deps::numa Threads::Threads)
