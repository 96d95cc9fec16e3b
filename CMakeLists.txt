# Configured by scripts/native.mjs through cmake-js, which supplies CMAKE_JS_INC, CMAKE_PREFIX_PATH and LLVM_ROOT.
cmake_minimum_required(VERSION 4.4)
project(morselvm LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to GCC 16 or newer.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would let compiled code round differently from the interpreter.
add_compile_options(-ffp-contract=off -fno-strict-aliasing -ffunction-sections -fdata-sections)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=x86-64-v2)
endif()
include_directories(native)
if(LINUX)
  # The machines that run the addon may have an older C++ library than the compiler's.
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

option(SANITIZE "Build with Clang under AddressSanitizer and UBSan, and add the fuzzers" OFF)
if(SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
  add_compile_options(-fsanitize=address,undefined --gcc-install-dir=${GCC_DIRECTORY})
  add_link_options(-fsanitize=address,undefined --gcc-install-dir=${GCC_DIRECTORY})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts in different folders share their hits.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

find_program(MOLD ld.mold HINTS ${CMAKE_SOURCE_DIR}/.deps/bin)
if(MOLD AND LINUX)
  cmake_path(GET MOLD PARENT_PATH mold_directory)
  add_link_options(-B${mold_directory} -fuse-ld=mold)
endif()

# Libraries

find_package(Threads REQUIRED)

# Declares the target deps::NAME from a header and, unless it is header-only, the library's names in order of choice.
function(dependency name header)
  add_library(deps::${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE ${header} REQUIRED)
  target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE})
  if(ARGN)
    find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    target_link_libraries(deps::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

# Copies a shared library beside the addon, under the name that the loader will ask for.
function(ship name)
  file(GLOB versions ${${name}_LIBRARY}.*)
  list(FILTER versions INCLUDE REGEX "\\.so\\.[0-9]+$")
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  foreach(library IN LISTS versions)
    cmake_path(GET library FILENAME soname)
    file(COPY_FILE ${library} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${soname} ONLY_IF_DIFFERENT)
  endforeach()
endfunction()

dependency(fast_float fast_float/fast_float.h)
dependency(xxhash xxhash.h)
target_compile_definitions(deps::xxhash INTERFACE XXH_INLINE_ALL)
dependency(highway hwy/highway.h)
dependency(utf8proc utf8proc.h libutf8proc.a utf8proc)
dependency(zlib zlib.h libz.a z)
dependency(zstd zstd.h libzstd.a zstd)
dependency(lz4 lz4frame.h liblz4.a lz4)
dependency(deflate libdeflate.h libdeflate.a deflate)
dependency(brotlidec brotli/decode.h libbrotlidec.a brotlidec)
dependency(brotlienc brotli/encode.h libbrotlienc.a brotlienc)
dependency(brotlicommon brotli/types.h libbrotlicommon.a brotlicommon)
add_library(deps::codecs INTERFACE IMPORTED)
target_link_libraries(deps::codecs INTERFACE
  deps::zstd deps::lz4 deps::deflate deps::brotlidec deps::brotlienc deps::brotlicommon)
# Debian's static archives of RE2 and libnuma cannot be linked into a shared object.
dependency(re2 re2/re2.h re2)
ship(re2)
if(LINUX)
  dependency(numa numa.h numa)
  ship(numa)
else()
  add_library(deps::numa INTERFACE IMPORTED)
endif()

# An unpacked llvm-config needs the libraries that were unpacked with it.
execute_process(
  COMMAND env LD_LIBRARY_PATH=${LLVM_ROOT}/../${CMAKE_LIBRARY_ARCHITECTURE}
    ${LLVM_ROOT}/bin/llvm-config --link-static --libnames orcjit passes native
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(TRANSFORM llvm_archives PREPEND ${LLVM_ROOT}/lib/)
add_library(deps::llvm INTERFACE IMPORTED)
target_include_directories(deps::llvm INTERFACE ${LLVM_ROOT}/include)
target_link_libraries(deps::llvm INTERFACE ${llvm_archives} deps::zlib deps::zstd ${CMAKE_DL_LIBS})

# The addon. Its objects are linked directly, never through an archive: runtime functions register themselves from
# static initialisers, which nothing refers to.

file(GLOB_RECURSE addon_sources CONFIGURE_DEPENDS native/*.cpp)
add_library(morselvm MODULE ${addon_sources})
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(
  native/storage/kernels.cpp native/formats/parquet/conversion.cpp native/formats/parquet/hybrid.cpp
  native/formats/parquet/vectors.cpp
  PROPERTIES COMPILE_OPTIONS -O3)
set_target_properties(morselvm PROPERTIES PREFIX "" SUFFIX .node)
target_include_directories(morselvm SYSTEM PRIVATE ${CMAKE_JS_INC})
# A worker thread that is being terminated can take no exception, and that must not end the process.
target_compile_definitions(morselvm PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(morselvm PRIVATE
  deps::llvm deps::codecs deps::fast_float deps::highway deps::numa deps::re2 deps::utf8proc deps::xxhash
  deps::zlib Threads::Threads)
if(APPLE)
  # Its math.h declares lgamma_r only then.
  target_compile_definitions(morselvm PRIVATE _REENTRANT)
  target_link_options(morselvm PRIVATE -undefined dynamic_lookup LINKER:-dead_strip)
else()
  set_target_properties(morselvm PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  # Workers outlive every JavaScript environment, so their code must never be unloaded.
  target_link_options(morselvm PRIVATE LINKER:--gc-sections LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
  # Node.js exports templates of its own, older C++ library, which would otherwise take the place of ours.
  target_link_options(morselvm PRIVATE LINKER:-Bsymbolic)
endif()

# What runs a pipeline of calls with neither Node.js nor LLVM.
file(GLOB engine_sources CONFIGURE_DEPENDS native/memory/*.cpp native/scheduler/*.cpp native/runtime/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/(primitives|basic_routines)\\.cpp$")
# What a decoder needs to read local files.
file(GLOB input_sources CONFIGURE_DEPENDS native/formats/input*.cpp native/runtime/text/conversion.cpp)
list(FILTER input_sources EXCLUDE REGEX "/input_(blocks|remote)\\.cpp$")
if(SANITIZE)
  add_subdirectory(test/fuzz/native)
else()
  add_subdirectory(test/native)
endif()
