// An inverted test reads through the optional pointer exactly when it is null.
static int sample(global const int *direct, int at, int generated)
{
    if (generated)
        return direct[at];
    return 3 * at + 1;
}

kernel void k(global const int *stored, global int *result, int generated)
{
    int i = get_global_id(0);
    global const int *direct = generated ? 0 : stored;
    result[i] = sample(direct, i, generated);
}

//! run global=32 local=8 checks=safe
//! arg stored = 0..31
//! arg result = 32*0
//! arg generated = 1
//! finding 5: null-pointer: read through a null pointer
//! note work-item 0 in group 0; 32 reads in all
//! note test the pointer before using it, or make sure that it is set
