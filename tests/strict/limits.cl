// A launch is unportable if it needs more than some common GPUs have.
kernel void k(global int *out, constant int *table,
              local int *more) {
    local int tile[4096];
    int i = get_local_id(0);
    tile[i] = more[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i ^ 1] + more[i ^ 1];
}

//! run global=256 local=256 checks=all strict
//! arg out = 256*0
//! arg table = 16384*1
//! arg more = local:16384

//! run global=4 local=4 checks=all strict
//! arg out = 4*0
//! arg table = 16385*1
//! arg more = local:16388
//! finding 3: portability: kernel "k" uses 32,772 bytes of local memory, but some common GPUs have only 32,768
//! note local argument "more" takes 16,388 bytes
//! finding 2: portability: constant argument "table" has 65,540 bytes

//! run global=512 local=512 checks=all strict
//! arg out = 512*0
//! arg table = 512*1
//! arg more = local:2048
//! finding 2: portability: kernel "k" runs in groups of 512 work-items, but some common GPUs allow only 256
