/* Prints a Pin itrace of a program that hops between 5,000 blocks. The same length is the same
 * trace.
 *
 *     mkitrace INSTRUCTIONS */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../builder/pack.h"

int main(int argc, char **argv)
{
    builder_require(argc == 2, "usage: mkitrace INSTRUCTIONS");
    uint64_t state = 1;
    for (uint64_t left = strtoull(argv[1], NULL, 10); left > 0;) {
        state = state * UINT64_C(6364136223846793005) + 1;
        uint64_t block = (state >> 33) % 5000;
        uint64_t pc = (block % 3 == 0 ? UINT64_C(0x7f3a1c200000) : 0x401000) + block * 64;
        for (uint64_t i = 0; i <= block % 12 && left > 0; i++, left--)
            printf("0x%" PRIx64 "\n", pc + 5 * i);
    }
    return puts("#eof") < 0 || fflush(stdout) != 0;
}
