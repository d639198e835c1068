whittle_layer(tune
    SOURCES device_judge.cpp report.cpp search.cpp
    PUBLIC whittle_check whittle_driver
    PRIVATE nlohmann_json::nlohmann_json)
