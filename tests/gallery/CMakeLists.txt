weir_test(witnesses_test witnesses_test.cpp LINK weir_deep_gallery weir::testdriver)
