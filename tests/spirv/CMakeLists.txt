whittle_test(spirv SOURCES reflect_test.cpp text_test.cpp validate_test.cpp LIBS whittle_driver nlohmann_json::nlohmann_json)
