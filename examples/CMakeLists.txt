# An object library, because a linker would drop the registrations from a static one.
add_library(weir_examples OBJECT hourly_departures.cpp word_count.cpp)
weir_compile_options(weir_examples)
target_include_directories(weir_examples PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_examples PUBLIC weir_scenarios)

add_executable(weir)
target_link_libraries(weir PRIVATE weir_examples weir::main)
