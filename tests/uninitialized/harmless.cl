// Unset values may be copied and computed with, as long as nothing comes of them.
typedef struct { char tag; float3 place; int spare; } Item;
typedef struct { char tag; long value; } Padded;
typedef union { uchar byte; ulong whole; } Either;

kernel void k(global float *out, global Padded *padded, int n) {
    Item items[2], copy;
    items[n].tag = 1;
    items[n].place = (float3)(1, 2, 3);
    copy = items[n];
    out[0] = copy.tag + copy.place.z;

    float4 v;
    v.xy = (float2)(0, n);
    out[1] = (sin(v) + pow(v, 2) * tan(v)).x + shuffle(v, (uint2)(1, 3)).x;

    int late;
    if (n == 1)
        late = 5;
    out[2] = n > 0 && late > 0 ? late : 0;

    uint packed;
    for (int i = 0; i < 4 * n; i++)
        packed = packed & ~(0xffu << 8 * i) | 1u << 8 * i;
    out[3] = popcount(packed);

    Either a, b;
    a.byte = 7;
    b = a;
    out[4] = b.byte;

    Padded p;
    p.tag = 1, p.value = 2;
    padded[1] = p;
    padded[0] = padded[1];
}

//! run global=1
//! arg out unset = 5*0
//! arg padded unset = 8*0
//! arg n = 1
//! want out = 4 1 5 4 7
