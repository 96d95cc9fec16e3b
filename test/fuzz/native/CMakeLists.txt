# The decoders report their coverage to libFuzzer. The addon shares these objects, and the fuzzers need no others.
set(native ${PROJECT_SOURCE_DIR}/native)
file(GLOB decoder_sources CONFIGURE_DEPENDS
  ${native}/formats/csv/*.cpp ${native}/formats/json/*.cpp ${native}/formats/parquet/*.cpp
  ${native}/formats/codecs.cpp ${native}/formats/excerpt.cpp ${native}/formats/snappy*.cpp
  ${native}/arrow/*_reader*.cpp ${native}/arrow/c_data.cpp
  ${native}/runtime/json/scanner.cpp ${native}/runtime/json/print.cpp
  ${native}/runtime/time/parse*.cpp ${native}/runtime/time/pattern*.cpp)
list(FILTER decoder_sources EXCLUDE REGEX "(exports|parquet/(file|scan|code_routines))\\.cpp$")
file(GLOB support_sources CONFIGURE_DEPENDS
  ${engine_sources} ${native}/storage/dictionary.cpp ${input_sources})

add_library(decoders OBJECT ${decoder_sources} ${support_sources})
set_source_files_properties(${decoder_sources} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
# This check reads the bytes before a function, which code from the JIT does not have.
set_source_files_properties(${native}/runtime/task.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
target_link_libraries(decoders PUBLIC
  deps::codecs deps::fast_float deps::highway deps::numa deps::utf8proc deps::xxhash deps::zlib Threads::Threads)

list(REMOVE_ITEM addon_sources ${decoder_sources} ${support_sources})
set_target_properties(morselvm PROPERTIES SOURCES "${addon_sources}")
target_link_libraries(morselvm PRIVATE decoders)
target_link_options(morselvm PRIVATE -shared-libsan)

# The bytecode verifier is TypeScript, so its libFuzzer lives in the addon, and follows what runs verified loops.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
target_sources(morselvm PRIVATE driver_exports.cpp)
target_link_libraries(morselvm PRIVATE ${libfuzzer})
set_source_files_properties(${native}/jit/loop_plan.cpp ${native}/jit/lower.cpp ${native}/runtime/primitives.cpp
  TARGET_DIRECTORY morselvm PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL scan.cpp ../../native/programs.cpp)
target_include_directories(fuzz_support PUBLIC ../../native)
add_custom_target(fuzzers)
foreach(name arrow csv json parquet)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  set_target_properties(fuzz_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
  target_link_libraries(fuzz_${name} PRIVATE decoders fuzz_support)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
