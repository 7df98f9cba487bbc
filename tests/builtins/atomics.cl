// Every atomic operation, in both spellings and sizes. Each cell ends the same in any order.
kernel void narrow(global int *s, global uint *u, global float *f) {
    int i = get_global_id(0);
    atomic_add(s, i);
    atom_sub(s + 1, i);
    atomic_inc(s + 2);
    atomic_dec(s + 3);
    atomic_min(s + 4, i - 3);
    atom_max(s + 5, i - 3);
    atomic_cmpxchg(s + 6, 0, 9);
    atomic_cmpxchg(s + 7, 1, 9);
    atomic_min(u, (uint)(i - 3));
    atomic_max(u + 1, (uint)(i - 3));
    atomic_and(u + 2, ~(1u << i));
    atomic_or(u + 3, 1u << i);
    atomic_xor(u + 4, 3u << i);
    atomic_xchg(u + 5, 4u);
    if (i == 5) f[1] = atomic_xchg(f, 2.5f);
}

kernel void wide(global long *s, global ulong *u) {
    local long total;
    long i = get_global_id(0);
    if (i == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&total, i << 32);
    atom_dec(s + 1);
    atom_min(s + 2, -i << 40);
    atom_max(u, (ulong)-i);
    atom_cmpxchg(u + 1, 0ul, 1ul << 40);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) s[0] = total;
}

//! run narrow global=20
//! arg s = 8*0
//! arg u = 7 7 0xffffffff 0 0 0
//! arg f = 1.5 0
//! want s = 190 -190 20 -20 -3 16 9 0
//! want u = 0 0xffffffff 0xfff00000 0xfffff 0x100001 4
//! want f = 2.5 1.5
//! run wide global=4 local=4
//! arg s = 3*0
//! arg u = 2*0
//! want s = 25769803776 -4 -3298534883328
//! want u = 0xffffffffffffffff 0x10000000000
