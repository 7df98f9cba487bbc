// A barrier inside a goto loop, in a group that does not fill its gangs.
kernel void test(int stride, const global uint *in11) {
    const int lid = (get_local_id(1)) * get_local_size(0) + get_local_id(0);
    uint v28 = 1u;
    for (int i29 = 0; i29 <= (convert_int_sat(in11[0]) & 3); i29++) {
        {
            {
                int fuel30 = 6;
                label33: {
                    if (((ulong)((lid * stride) + 2) != 12)) if (fuel30-- > 0) goto label34;
                }
                label34: {
                    if (1) if (fuel30-- > 0) goto label34;
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
//! run global=4,3 local=4,3
//! arg stride = 1
//! arg in11 = 19 13 3917727451 2147483642 2147483630 4294967287
