// APPEND stores the lanes of x that hold, whose ballot is `bits`, side by side from dst[at] on, but never at `limit` or
// beyond. A CPU stores a whole row where there is room, since later ones will overwrite its end.
#if GPU
#define APPEND(dst, at, limit, x, holds, bits)                                                                         \
    do {                                                                                                               \
        uint to = at + popcount(bits & lanes_before);                                                                  \
        if (holds & (to < limit))                                                                                      \
            dst[to] = x;                                                                                               \
    } while (0)
#define PLACE uint
#else
#define APPEND(dst, at, limit, x, holds, bits)                                                                         \
    do {                                                                                                               \
        if (at + LANES <= limit)                                                                                       \
            dst[at + lane] = partition(x, holds);                                                                      \
        else if (bits != 0)                                                                                            \
            APPEND_NEAR_END(dst, at, limit, partition(x, holds));                                                      \
    } while (0)
#define APPEND_NEAR_END(dst, at, limit, parted)                                                                        \
    do {                                                                                                               \
        __typeof__(parted) moved = parted;                                                                             \
        if (lane < (int)(limit - at))                                                                                  \
            dst[at + lane] = moved;                                                                                    \
    } while (0)
#define PLACE long
#endif

uint sum_lanes(uint x) {
    unrolled (int d = LANES / 2; d > 0; d /= 2)
        x += shuffle(x, lane ^ d);
    return x;
}
