/* libFuzzer's way into the target that WEFT_FUZZ_TARGET names. */
#include <stdlib.h>

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target_choose(getenv("WEFT_FUZZ_TARGET"));
    target_feed(bytes, size, false);
    return 0;
}
