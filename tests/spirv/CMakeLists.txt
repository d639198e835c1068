whittle_test(spirv SOURCES evaluate_test.cpp flow_rules_test.cpp reflect_test.cpp text_test.cpp validate_test.cpp LIBS whittle_driver nlohmann_json::nlohmann_json SPIRV-Tools)
