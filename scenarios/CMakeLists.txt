weir_library(weir_scenarios document records expect inline format description run report
             USES weir_testdriver)
target_link_libraries(weir_scenarios PRIVATE ZLIB::ZLIB absl::time)
add_library(weir::scenarios ALIAS weir_scenarios)
include(src/report/page/Embed.cmake)

if(WEIR_HAS_KAFKA)
  weir_part(weir_broker_replay brokers/instance brokers USES weir_scenarios)
  target_link_libraries(weir_broker_replay PRIVATE weir_admin)

  weir_part(weir_record record USES weir_scenarios)
  target_link_libraries(weir_record PRIVATE weir_admin ZLIB::ZLIB)
endif()
