# An object library, because a linker would drop the registrations from a static one.
add_library(weir_examples OBJECT
  enriched_orders.cpp
  five_minute_counts.cpp
  flight_routes.cpp
  hourly_departures.cpp
  order_split.cpp
  order_totals.cpp
  orders.cpp
  user_sessions.cpp
  word_count.cpp)
weir_compile_options(weir_examples)
target_include_directories(weir_examples PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_examples PUBLIC weir_scenarios)

add_executable(weir)
target_link_libraries(weir PRIVATE weir_examples weir::main)
