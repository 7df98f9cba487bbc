// What all the kernels start with. The host defines:
//
//	LANES, SUB_GROUPS                the work-items in a sub-group, and the sub-groups in a group
//	GPU                              1 if they are a GPU's threads, and 0 if they are a CPU's lanes
//	T, T_BITS, T_SIGNED, T_FLOAT     the type of the elements
//	U                                a second type, where there is one
//	MODE                             the operation, where there is one
//
// Most kernels give each sub-group one span of the input, of `each` elements, and take that a row of LANES at a time.
//
// They run without checks, so no index may rest on two reads of the caller's memory giving the same value.

#define unrolled _Pragma("unroll") for
#define PASTE(a, b) a##b
#define AS(type, x) PASTE(as_, type)(x)

#if LANES == 1
#define shuffle(x, from) (x)
#define ballot(holds) ((uint)((holds) != 0))
#define partition(x, holds) (x)
#define meet()
#else
#define shuffle __ir_subgroupshuffle
#define ballot __ir_subgroupballot
#define partition __ir_subgrouppartition
#define meet __ir_subgroupbarrier
#endif

#if GPU
#define lane ((int)get_local_id(0) & (LANES - 1))
#define span ((long)get_group_id(0) * SUB_GROUPS + (SUB_GROUPS > 1 ? (int)get_local_id(0) / LANES : 0))
#define ROWS 8 // are loaded before any is used, since memory is far away
#else
#define lane (LANES == 1 ? 0 : (int)get_local_id(0))
#define span ((long)get_group_id(0))
#define ROWS 4
#endif
#define spans ((long)(get_global_size(0) / LANES))
#define lanes_before ((1u << lane) - 1)

// STORE stores a value that all the lanes agree on.
#if GPU
#define STORE(place, x) if (lane == 0) place = x
#else
#define STORE(place, x) place = shuffle(x, 0)
#endif

// V holds a T in a register. WORD and SIGNED_WORD are the integers of its size.
#if T_BITS < 32
#define V int
#else
#define V T
#endif
#if T_BITS == 64
#define WORD ulong
#define SIGNED_WORD long
#else
#define WORD uint
#define SIGNED_WORD int
#endif

#if T_FLOAT
#define MOST ((V)INFINITY)
#define LEAST (-MOST)
#else
#define MOST ((V)(~0UL >> (64 - T_BITS + T_SIGNED)))
#define LEAST ((V)(T_SIGNED ? -MOST - 1 : 0))
#endif

// The operations, as MODE.
#define SUM 0
#define MIN 1
#define MAX 2
#define MAX_NUMBER 3 // passes over NaNs

// least is Go's min. The two choices differ only for a NaN or for zeros of both signs, which joining their bits keeps.
V least(V a, V b) {
#if T_FLOAT
    return AS(V, AS(WORD, a < b ? a : b) | AS(WORD, b < a ? b : a));
#else
    return min(a, b);
#endif
}

V combine(V a, V b) {
#if MODE == SUM
    return a + b;
#elif MODE == MIN
    return least(a, b);
#elif !T_FLOAT
    return max(a, b);
#elif MODE == MAX
    return -least(-a, -b);
#else
    return (b > a) | (a != a) ? b : a;
#endif
}

#if MODE == MAX_NUMBER && T_FLOAT
#define IDENTITY ((V)NAN)
#else
#define IDENTITY ((V)(MODE == SUM ? 0 : MODE == MIN ? MOST : LEAST))
#endif

// combine_lanes gives every lane the combination of all, by halving.
V combine_lanes(V x) {
    unrolled (int d = LANES / 2; d > 0; d /= 2)
        x = combine(x, shuffle(x, lane ^ d));
    return x;
}
