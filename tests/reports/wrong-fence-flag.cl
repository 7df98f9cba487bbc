// Work-items exchange data through global memory across a barrier that fences only local memory.
kernel void k(global int *stage, global int *result)
{
    int i = get_global_id(0);
    stage[i] = i * i + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    result[i] = stage[i ^ 1];
}

//! run global=32 local=16 checks=all
//! arg stage = 32*0
//! arg result = 32*0
//! finding 5: data-race: write at index 0 of buffer "stage" races with a read by another work-item
//! note work-item 0 in group 0
//! note the other access is the read at reports/wrong-fence-flag.cl:7:17, by work-item 1 in group 0
//! note put barrier(CLK_GLOBAL_MEM_FENCE) between the two; a barrier orders only the memory that its flags name
