// The load is far from the ends only where its branch is taken, and it is hoisted out of both branch and loop.
kernel void middle(global const int *src, global int *dst, int rounds) {
    int i = get_global_id(0), sum = 0;
    for (int r = 0; r < (rounds & dst[0]); r++)
        if (i == 20)
            sum += src[i];
    dst[i + 1] = sum;
}

//! run global=41
//! arg src = 41*5
//! arg dst = 3 41*0
//! arg rounds = 3
//! want dst = 3 20*0 15 20*0
