whittle_layer(support SOURCES error.cpp number.cpp PUBLIC fmt::fmt Threads::Threads)

whittle_layer(png SOURCES png.cpp PUBLIC whittle_support PRIVATE PNG::PNG)

# Files, threads and the terminal. The optimizer does not link to it.
whittle_layer(system SOURCES files.cpp parallel.cpp process.cpp shell.cpp terminal.cpp text.cpp PUBLIC whittle_support)
