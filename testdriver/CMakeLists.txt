weir_library(weir_testdriver direct checkers/evidence checkers cluster USES weir_simulator)
add_library(weir::testdriver ALIAS weir_testdriver)
