cf_add_unit_test(driver_tests
  SOURCES ArchitectureTest.cpp ExplanationTest.cpp ResponseFileTest.cpp
          TranslationTest.cpp TwinTuningTest.cpp
  LIBS cf_driver)
