// Who is active where the work-items of a sub-group have run apart.
#define EIGHT __attribute__((intel_reqd_sub_group_size(8))) kernel void

// A call just before a break or a return is still in the loop, so it has only the work-items of one iteration.
int alike(int key) {
    for (;;)
        if (sub_group_broadcast_first(key) == key) return sub_group_non_uniform_reduce_add(1);
}

EIGHT leaving(global int *keys, int leaves) {
    int key = keys[get_local_id(0)], count = 10 * alike(key);
    for (int i = 0; i < 9; i++) {
        if (i != key) continue;
        count += popcount(sub_group_ballot(1).x);
        if (leaves) break;
    }
    keys[get_local_id(0)] = count;
}

// Each work-item waits for the one above it, and all still meet afterwards.
EIGHT waiting(volatile global int *turn, global int *out) {
    int me = get_local_linear_id();
    for (int round = 0; round < 2; round++) {
        while (atomic_cmpxchg(turn, 9 - me + 10 * round, 10 - me + 10 * round) != 9 - me + 10 * round) {}
        if (me % 3 != round) out[me] += popcount(sub_group_ballot(1).x);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// In a group whose sub-groups are no boxes, findings still name the right work-item.
EIGHT rows(global int *out) {
    out[get_global_id(1) * 3 + get_global_id(0) - 1] = sub_group_reduce_add((int)get_local_id(1));
    if (get_local_linear_id() != 7) barrier(CLK_LOCAL_MEM_FENCE);
}

// A lane that is not at a shuffle has no value to give, which matters only if that is used.
EIGHT absent(global int *out, int most) {
    int me = get_local_id(0);
    if (me >= 6) return;
    int above = sub_group_shuffle_down(me, 1);
    if (me < most) out[me] = above;
}

//! run absent global=8 local=8 checks=all
//! arg out = 6*0
//! arg most = 5
//! want out = 1 2 3 4 5 0
//! run absent global=8 local=8 checks=all
//! arg out = 6*0
//! arg most = 6
//! finding 41: uninitialized: a value from an absent lane, which was never set, is stored in buffer "out"
//! run leaving global=8 local=8 checks=safe,all
//! arg keys = 1 2 1 1 3 2 1 4
//! arg leaves = 1
//! want keys = 44 22 44 44 11 22 44 11
//! run waiting global=5,2 local=5,2 checks=safe
//! arg turn = 0
//! arg out = 10*0
//! want out = 5 5 10 5 5 10 5 5 3 2
//! run rows global=3,6 local=3,3 offset=1,0
//! arg out = 17*0
//! want out = 8*7 2 8*7
//! finding 33: barrier-divergence: only 8 of the group's 9 work-items
//! finding 32: out-of-bounds: write at index 17
//! note work-item (3, 5) in group (0, 1)
