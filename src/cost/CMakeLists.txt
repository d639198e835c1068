whittle_layer(cost
    SOURCES
        driver.cpp
        measure.cpp
        report_html.cpp
        report_json.cpp
        report_text.cpp
        tally.cpp
    PUBLIC whittle_analysis whittle_check
    PRIVATE nlohmann_json::nlohmann_json whittle_script whittle_statistics whittle_system)
