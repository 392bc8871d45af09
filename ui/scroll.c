#include "scroll.h"

#include "weft/base/number.h"

uint64_t motion_target(struct motion motion, uint64_t from, uint64_t count)
{
    uint64_t amount = (uint64_t)(motion.amount < 0 ? -motion.amount : motion.amount);
    if (motion.kind == MOTION_TO_PERCENT)
        return scale_u64(count - 1, amount, 100);
    if (motion.kind == MOTION_TO)
        return min_u64(amount, count - 1);
    return min_u64(motion.amount < 0 ? sat_sub(from, amount) : sat_add(from, amount), count - 1);
}

void scroll_reveal(struct scroll *scroll, uint64_t row, uint64_t count)
{
    uint64_t height = (uint64_t)(scroll->height > 0 ? scroll->height : 1);
    uint64_t margin = min_u64((height - 1) / 2, 2);
    if (row + 1 < scroll->top || row > scroll->top + height)
        scroll->top = sat_sub(row, height / 2);
    else if (row < scroll->top + margin)
        scroll->top = sat_sub(row, margin);
    else if (row + margin >= scroll->top + height)
        scroll->top = row + margin + 1 - height;
    scroll->top = min_u64(scroll->top, sat_sub(count, height));
}
