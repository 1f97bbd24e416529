weir_library(weir_testdriver direct checkers/evidence checkers cluster USES weir_simulator)
set_source_files_properties(src/checkers/evidence/store_content.cpp src/checkers/key_ownership.cpp
                            PROPERTIES COMPILE_OPTIONS ${grows_hash_tables})
add_library(weir::testdriver ALIAS weir_testdriver)
