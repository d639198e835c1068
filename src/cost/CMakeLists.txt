whittle_layer(cost
    SOURCES
        advice.cpp
        driver.cpp
        estimate.cpp
        measure.cpp
        pipeline.cpp
        report_html.cpp
        report_json.cpp
        report_text.cpp
        tally.cpp
    PUBLIC whittle_analysis whittle_check
    PRIVATE nlohmann_json::nlohmann_json whittle_passes whittle_script whittle_statistics whittle_system)
