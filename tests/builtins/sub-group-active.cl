// The functions that only some of a sub-group need call. Lanes that have parted meet again as in lock step.
#define EIGHT __attribute__((intel_reqd_sub_group_size(8)))

EIGHT kernel void rejoin(global int *out) {
    int lane = get_sub_group_local_id(), x = lane;
    if (lane & 1) x = sub_group_shuffle_xor(x, 2);
    out[get_local_linear_id()] = sub_group_shuffle_down((long)x << 32, lane < get_sub_group_size() - 1) >> 32;
}

// Those that skip the rest of an iteration wait for the others.
EIGHT kernel void turns(global int *out) {
    int lane = get_sub_group_local_id(), seen = 0;
    for (int i = 0; i < lane % 4; i++) {
        seen = seen * 100 + sub_group_ballot_bit_count(sub_group_ballot(1));
        if (lane >= 4) continue;
        seen += 10 * sub_group_non_uniform_reduce_add((char)1);
    }
    out[get_local_linear_id()] = seen;
}

EIGHT kernel void chosen(global int *out) {
    int lane = get_sub_group_local_id();
    if (lane % 3 != 0)
        out[get_local_linear_id()] = sub_group_elect() + 10 * sub_group_broadcast_first(lane) +
            100 * sub_group_clustered_reduce_xor(lane, 4) + 1000 * sub_group_non_uniform_scan_exclusive_mul(lane) +
            sub_group_non_uniform_all_equal(lane) + sub_group_non_uniform_scan_inclusive_logical_or(lane == 5) * 2;
}

//! options -cl-std=CL3.0
//! run rejoin global=12 local=12 checks=off,all
//! arg out = 12*0
//! want out = 3 2 1 4 7 6 5 5  3 2 1 1
//! run rejoin global=6,2 local=6,2 checks=safe
//! arg out = 12*0
//! want out = 3 2 1 4 7 6 5 5  3 2 1 1
//! run turns global=8 local=8 checks=safe
//! arg out = 8*0
//! want out = 0 36 3624 362412 0 6 604 60402
//! run turns global=3,3 local=3,3 checks=safe
//! arg out = 9*0
//! want out = 0 36 3624 362412 0 6 604 60402 0
//! run chosen global=8 local=8 checks=safe
//! arg out = 8*0
//! want out = 0 1311 1310 0 2610 8612 0 40612
