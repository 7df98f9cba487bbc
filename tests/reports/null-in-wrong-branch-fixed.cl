// The kernel of null-in-wrong-branch.cl, put right.
static int sample(global const int *direct, int at, int generated)
{
    if (!generated)
        return direct[at];
    return 3 * at + 1;
}

kernel void k(global const int *stored, global int *result, int generated)
{
    int i = get_global_id(0);
    global const int *direct = generated ? 0 : stored;
    result[i] = sample(direct, i, generated);
}

//! run global=32 local=8
//! arg stored = 0..31
//! arg result = 32*0
//! arg generated = 1
//! want result = 1 4 7 10 13 16 19 22 25 28 31 34 37 40 43 46 49 52 55 58 61 64 67 70 73 76 79 82 85 88 91 94
