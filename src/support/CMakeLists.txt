whittle_layer(support SOURCES error.cpp PUBLIC fmt::fmt Threads::Threads)
