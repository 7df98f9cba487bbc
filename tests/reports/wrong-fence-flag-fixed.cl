// The kernel of wrong-fence-flag.cl, put right.
kernel void k(global int *stage, global int *result)
{
    int i = get_global_id(0);
    stage[i] = i * i + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    result[i] = stage[i ^ 1];
}

//! run global=32 local=16
//! arg stage = 32*0
//! arg result = 32*0
//! want result = 2 1 10 5 26 17 50 37 82 65 122 101 170 145 226 197 290 257 362 325 442 401 530 485 626 577 730 677 842
//!   785 962 901
//! want stage = 1 2 5 10 17 26 37 50 65 82 101 122 145 170 197 226 257 290 325 362 401 442 485 530 577 626 677 730 785
//!   842 901 962
