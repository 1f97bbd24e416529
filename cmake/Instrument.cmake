# weir_instrument(TARGET)
#
# Compiles an executable, or a static or object library, so that its branches and comparisons guide
# the search.
function(weir_instrument target)
  if(NOT ARGC EQUAL 1 OR NOT TARGET "${target}")
    message(FATAL_ERROR "usage: weir_instrument(TARGET), after add_executable or add_library")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR NOT type MATCHES "^(EXECUTABLE|STATIC_LIBRARY|OBJECT_LIBRARY)$")
    message(FATAL_ERROR "weir_instrument: ${target} must be an executable, or a STATIC or OBJECT "
                        "library, that this project builds. For a library of headers, instrument "
                        "the target that includes them.")
  endif()
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    message(WARNING "weir_instrument: ${target} is left as it is, since only x86-64 is supported.")
    return()
  endif()

  # The probes find their callers by return addresses and frame pointers.
  set(flags -fsanitize-coverage=trace-pc,trace-cmp -fno-omit-frame-pointer
            -fno-optimize-sibling-calls -fno-lto)
  # Comparisons of strings stay calls, which the linker sends through the probes.
  foreach(function memcmp bcmp strcmp strncmp strcasecmp)
    list(APPEND flags -fno-builtin-${function})
  endforeach()
  list(APPEND flags "SHELL:-include weir/detail/traced_strings.hpp")
  # Branches stay apart. Merged conditions would also compare values that were never initialized,
  # such as an empty optional's, and those differ from run to run.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND flags -fno-optimize-strlen --param=builtin-string-cmp-inline-length=0
         --param=logical-op-non-short-circuit=0 -fno-ssa-phiopt -fno-tree-switch-conversion
         -fno-tree-tail-merge -fno-crossjumping -fno-ipa-icf -fno-tree-sink)
  else()
    # A vectorized loop would branch on the distance between two addresses.
    list(APPEND flags -fsanitize=fuzzer-no-link -fsanitize-coverage=no-prune -fno-vectorize
         "SHELL:-mllvm -sink-common-insts=false"
         -fno-sanitize-coverage=inline-8bit-counters,indirect-calls,pc-table,stack-depth)
    # addr2line loses inlined calls in clang's DWARF 5.
    list(APPEND flags -fdebug-default-version=4)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

  # Line tables, unless the configuration has debug information already.
  set(has_lines "")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE ITEMS "")
    string(TOUPPER "${config}" upper)
    if(" ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${upper}} " MATCHES " -g(gdb|dwarf-.)?[1-3]? ")
      list(APPEND has_lines "$<CONFIG:${config}>")
    endif()
  endforeach()
  list(JOIN has_lines "," has_lines)
  if(has_lines)
    target_compile_options(${target} BEFORE PRIVATE "$<$<NOT:$<OR:${has_lines}>>:-g1>")
  else()
    target_compile_options(${target} BEFORE PRIVATE -g1)
  endif()
  # An object from another checkout's cache would lead to that checkout's source files.
  get_target_property(launcher ${target} CXX_COMPILER_LAUNCHER)
  if(launcher MATCHES "ccache")
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                 env -u CCACHE_NOHASHDIR CCACHE_HASHDIR=1 ${launcher})
  endif()

  # Not target_link_libraries, whose two signatures cannot be mixed on one target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES weir::probes)
  if(NOT type STREQUAL EXECUTABLE)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:weir::probes>)
  endif()
endfunction()
