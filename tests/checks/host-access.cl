// A kernel must keep to the flags and the mappings of its buffers.
kernel void k(global int *from, global int *to) {
    int i = get_global_id(0);
    int x = from[i];
    to[i] = x;
}

//! run global=4
//! arg from readonly mapped=0,16,read = 1..4
//! arg to writeonly mapped=16,32,write = 8*0
//! want to = 1..4 4*0

//! run global=4 checks=all
//! arg from writeonly = 1..4
//! arg to readonly = 4*0
//! finding 4: access: read at index 0 of buffer "from", which the host created write-only
//! finding 5: access: write at index 0 of buffer "to", which the host created read-only

//! run global=4 checks=all
//! arg from mapped=7,8,write = 1..4
//! arg to mapped=12,16,read = 4*0
//! finding 4: access: read at index 1 of buffer "from", which the host has mapped
//! finding 5: access: write at index 3 of buffer "to", which the host has mapped
