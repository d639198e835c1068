// Prints each number as eight digits, and appends a Luhn check digit.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 1M
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint numbers[]; };
layout(binding = 1) writeonly buffer Target { uvec2 text[]; };

const uint DOUBLED[10] = {0, 2, 4, 6, 8, 1, 3, 5, 7, 9};

void main() {
    uint number = numbers[gl_GlobalInvocationID.x] % 10000000, sum = 0;
    uvec2 letters = uvec2(0);
    for (int place = 6; place >= 0; place--) {
        uint digit = number % 10;
        number /= 10;
        sum += place % 2 == 0 ? DOUBLED[digit] : digit;
        letters[place / 4] |= (48 + digit) << (place % 4 * 8);
    }
    letters.y |= (48 + (10 - sum % 10) % 10) << 24;
    text[gl_GlobalInvocationID.x] = letters;
}
