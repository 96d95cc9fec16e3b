# What workers share needs neither Node.js nor LLVM, so a driver tests it under ThreadSanitizer.
set(native ${PROJECT_SOURCE_DIR}/native)
file(GLOB driver_sources CONFIGURE_DEPENDS
  *.cpp ${engine_sources} ${native}/runtime/basic_routines.cpp ${native}/spill/*.cpp ${native}/runtime/operators/*.cpp
  ${native}/storage/*.cpp ${native}/arrow/array_builder.cpp ${native}/arrow/c_data.cpp
  ${native}/arrow/result_queue.cpp ${native}/arrow/result_sink.cpp ${native}/formats/csv/*.cpp ${input_sources}
  ${native}/formats/codecs.cpp ${native}/formats/excerpt.cpp ${native}/formats/snappy*.cpp
  ${native}/runtime/time/parse*.cpp ${native}/runtime/time/pattern*.cpp)
list(FILTER driver_sources EXCLUDE REGEX
  "/(collect[^/]*|window_tally|sketch|own_text|top_rows|sorted_probe|group_array|sampling|exports)\\.cpp$")
add_executable(native_tests EXCLUDE_FROM_ALL ${driver_sources})
set_target_properties(native_tests PROPERTIES
  OUTPUT_NAME driver
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/../../Release)
target_compile_options(native_tests PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(native_tests PRIVATE
  -fsanitize=thread $<$<CXX_COMPILER_ID:GNU>:-static-libtsan> $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>)
target_link_libraries(native_tests PRIVATE
  deps::codecs deps::fast_float deps::highway deps::numa deps::utf8proc deps::xxhash deps::zlib Threads::Threads)
