# What is the same for a whole job, as a program for the host: finding it, running it, and spelling it in C.
whittle_layer(hoist SOURCES c_source.cpp control.cpp lower.cpp maker.cpp operations.cpp guard.cpp PUBLIC whittle_ir)
