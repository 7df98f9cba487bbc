// One access through stored pointers is one finding, also where the groups of another size meet another kind of fault.
kernel void k(global const ulong *addresses, global int *out) {
    out[get_global_id(0)] = *(global int *)addresses[get_group_id(0)];
}

//! options -cl-std=CL3.0
//! run global=6 local=4
//! arg addresses = 0x12345000 0
//! arg out = 6*1
//! want out = 6*0
//! finding 3: host-pointer
