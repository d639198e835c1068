// Turns a count of seconds into a packed calendar date and hour.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint seconds[]; };
layout(binding = 1) writeonly buffer Target { uint dates[]; };

const uint LENGTHS[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

void main() {
    uint time = seconds[gl_GlobalInvocationID.x], day = time / 86400 + 365 * 2 + 1;
    uint year = 1968 + day / 1461 * 4;
    day %= 1461;
    if (day >= 366) {
        year += (day - 1) / 365;
        day = (day - 1) % 365;
    }
    uint month = 0;
    while (day >= LENGTHS[month] + (month == 1 && year % 4 == 0 ? 1 : 0)) {
        day -= LENGTHS[month] + (month == 1 && year % 4 == 0 ? 1 : 0);
        month++;
    }
    dates[gl_GlobalInvocationID.x] = ((year * 16 + month) * 32 + day) * 32 + time / 3600 % 24;
}
