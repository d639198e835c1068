whittle_layer(mutate
    SOURCES
        campaign.cpp
        edit.cpp
        list.cpp
        report.cpp
        tests.cpp
    PUBLIC whittle_check
    PRIVATE nlohmann_json::nlohmann_json whittle_passes whittle_prove whittle_script whittle_system)
