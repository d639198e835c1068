whittle_test(driver SOURCES driver_test.cpp LIBS whittle_driver)
