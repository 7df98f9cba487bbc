// APPEND stores the lanes of x that hold, whose ballot is `bits`, side by side from dst[at] on, but never at `limit` or
// beyond. A CPU that `has_room` stores a whole row, since later ones will overwrite its end.
#if GPU
#define PLACE uint
#define HAS_ROOM(at, limit, rows) false
#define APPEND(dst, at, limit, has_room, x, holds, bits)                                                               \
    do {                                                                                                               \
        uint to = at + popcount(bits & lanes_before);                                                                  \
        if (holds & (to < limit))                                                                                      \
            dst[to] = x;                                                                                               \
    } while (0)
#else
#define PLACE long
#define HAS_ROOM(at, limit, rows) (at + rows * LANES <= limit)
#define APPEND(dst, at, limit, has_room, x, holds, bits)                                                               \
    if (has_room || bits != 0) {                                                                                       \
        __typeof__(x) moved = partition(x, holds);                                                                     \
        if (has_room || lane < (int)(limit - at))                                                                      \
            dst[at + lane] = moved;                                                                                    \
    }
#endif

uint sum_lanes(uint x) {
    unrolled (int d = LANES / 2; d > 0; d /= 2)
        x += shuffle(x, lane ^ d);
    return x;
}
