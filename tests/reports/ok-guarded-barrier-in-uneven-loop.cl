// Work-items loop different numbers of times, but all of them reach the barrier, which only the first two iterations run.
kernel void k(global const int *start, global int *result)
{
    local int board[2][8];
    int t = get_local_id(0), acc = start[get_global_id(0)];
    for (int lap = 0; lap < 2 + t; lap++) {
        if (lap < 2) {
            board[lap][t] = acc;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        acc += board[min(lap, 1)][(t + lap + 1) & 7];
    }
    result[get_global_id(0)] = acc;
}

//! run global=16 local=8
//! arg start = 0..15
//! arg result = 16*0
//! want result = 6 19 38 39 38 43 62 63 38 67 102 119 134 155 190 207
