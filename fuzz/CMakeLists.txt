weir_library(weir_fuzz
  src/search/explorer.cpp
  src/search/fault_schedule.cpp
  src/search/jobs.cpp
  src/search/rehearsal.cpp
  src/search/shrinker.cpp
  USES weir_scenarios)
add_library(weir::fuzz ALIAS weir_fuzz)
