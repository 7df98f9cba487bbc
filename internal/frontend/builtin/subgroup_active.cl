// The sub-group functions that only some of the work-items need call. Those that do are the active ones.

//@ sub_group_shuffle; T=numbers
$T f($T x, uint lane) { return __value_in(x, lane); }

//@ sub_group_shuffle_xor; T=numbers
$T f($T x, uint mask) { return __value_in(x, get_sub_group_local_id() ^ mask); }

//@ sub_group_shuffle_up; T=numbers
$T f($T x, uint delta) { return __value_in(x, get_sub_group_local_id() - delta); }

//@ sub_group_shuffle_down; T=numbers
$T f($T x, uint delta) { return __value_in(x, get_sub_group_local_id() + delta); }

//@ sub_group_non_uniform_broadcast; T=numbers
$T f($T x, uint lane) { return __value_in(x, lane); }

//@ sub_group_non_uniform_broadcast; T=numbers; N=widths
$T$N f($T$N x, uint lane) { return ($T$N)($list(__value_in(x.s$i, lane))); }

//@ sub_group_broadcast_first; T=numbers
$T f($T x) { return __value_in(x, ctz(__ir_subgroupballot(1))); }

//@ sub_group_elect
int f() { return ctz(__ir_subgroupballot(1)) == get_sub_group_local_id(); }

//@ sub_group_non_uniform_$K; K=all any
int f(int holds) { return sub_group_$K(holds); }

//@ sub_group_non_uniform_all_equal; T=numbers
int f($T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

// The masks are of the lanes that are less than this one, and so on.
//@ __lanes_lt
uint f() { return (1u << get_sub_group_local_id()) - 1; }

//@ __lanes_le
uint f() { return (2u << get_sub_group_local_id()) - 1; }

//@ __lanes_eq
uint f() { return 1u << get_sub_group_local_id(); }

//@ __lanes_ge
uint f() { return __lanes_all() & ~__lanes_lt(); }

//@ __lanes_gt
uint f() { return __lanes_all() & ~__lanes_le(); }

//@ __lanes_all
uint f() { return 0xffffffffu >> (32 - get_max_sub_group_size()); }

//@ get_sub_group_$K_mask; K=eq ge gt le lt
uint4 f() { return (uint4)(__lanes_$K(), 0, 0, 0); }

//@ sub_group_ballot
uint4 f(int holds) { return (uint4)(__ir_subgroupballot(holds), 0, 0, 0); }

//@ sub_group_inverse_ballot
int f(uint4 votes) { return votes.x >> get_sub_group_local_id() & 1; }

//@ sub_group_ballot_bit_extract
int f(uint4 votes, uint lane) { return votes.x >> lane & 1; }

//@ sub_group_ballot_bit_count
uint f(uint4 votes) { return popcount(votes.x & __lanes_all()); }

//@ sub_group_ballot_inclusive_scan
uint f(uint4 votes) { return popcount(votes.x & __lanes_le()); }

//@ sub_group_ballot_exclusive_scan
uint f(uint4 votes) { return popcount(votes.x & __lanes_lt()); }

//@ sub_group_ballot_find_lsb
uint f(uint4 votes) { return ctz(votes.x & __lanes_all()); }

//@ sub_group_ballot_find_msb
uint f(uint4 votes) { return 31 - clz(votes.x & __lanes_all()); }

//@ __combine_mul; T=numbers
$T f($T a, $T b) { return a * b; }

//@ __combine_and; T=integers
$T f($T a, $T b) { return a & b; }

//@ __combine_or; T=integers
$T f($T a, $T b) { return a | b; }

//@ __combine_xor; T=integers
$T f($T a, $T b) { return a ^ b; }

//@ __identity_mul; T=numbers
$T f($T x) { return 1; }

//@ __identity_and; T=integers
$T f($T x) { return ($T)-1; }

//@ __identity_or __identity_xor; T=integers
$T f($T x) { return 0; }

// These combine the values of the active lanes that are wanted, one by one, since the rest cannot pass values on.
//@ __gather_$K; K=add mul min max and or xor; T=numbers
$T f($T x, uint wanted) {
    $T total = __identity_$K(x);
    for (uint rest = __ir_subgroupballot(1); rest != 0; rest &= rest - 1) {
        uint lane = ctz(rest);
        $T both = __combine_$K(total, __ir_subgroupshuffle(x, lane));
        total = (wanted >> lane & 1) != 0 ? both : total;
    }
    return total;
}

//@ __lanes_reduce
uint f() { return 0xffffffffu; }

//@ __lanes_scan_inclusive
uint f() { return __lanes_le(); }

//@ __lanes_scan_exclusive
uint f() { return __lanes_lt(); }

//@ __cluster
uint f(uint size) { return 0xffffffffu >> (32 - min(size, 32u)) << (get_sub_group_local_id() & -size); }

// Where a full sub-group is active, its values are combined as a tree.
//@ __is_whole
bool f() { return __ir_subgroupballot(1) == 0xffffffffu >> (32 - __ir_subgroupsize()); }

//@ __mix_$K; K=add mul min max and or xor; T=numbers
$T f($T x, uint distance, uint size) {
    if (distance >= min(size, __ir_subgroupsize())) return x;
    return __combine_$K(x, __ir_subgroupshuffle(x, get_sub_group_local_id() ^ distance));
}

//@ __clustered_$K; K=add mul min max and or xor; T=numbers
$T f($T x, uint size) {
    if (!__is_whole()) return __gather_$K(x, __cluster(size));
    x = __mix_$K(__mix_$K(__mix_$K(x, 16u, size), 8u, size), 4u, size);
    return __mix_$K(__mix_$K(x, 2u, size), 1u, size);
}

//@ __active_reduce_$K; K=add mul min max and or xor; T=numbers
$T f($T x) { return __clustered_$K(x, 32u); }

//@ __active_scan_$S_$K; S=inclusive exclusive; K=add mul min max and or xor; T=numbers
$T f($T x) { return __is_whole() ? __scan_$S_$K(x) : __gather_$K(x, __lanes_scan_$S()); }

//@ sub_group_non_uniform_$S_$K; S=reduce scan_inclusive scan_exclusive; K=add mul min max; T=numbers
$T f($T x) { return __active_$S_$K(x); }

//@ sub_group_non_uniform_$S_$K; S=reduce scan_inclusive scan_exclusive; K=and or xor; T=integers
$T f($T x) { return __active_$S_$K(x); }

//@ sub_group_clustered_reduce_$K; K=add mul min max; T=numbers
$T f($T x, uint size) { return __clustered_$K(x, size); }

//@ sub_group_clustered_reduce_$K; K=and or xor; T=integers
$T f($T x, uint size) { return __clustered_$K(x, size); }

//@ __logical_and
int f(int holds, uint wanted) { return (__ir_subgroupballot(holds == 0) & wanted) == 0; }

//@ __logical_or
int f(int holds, uint wanted) { return (__ir_subgroupballot(holds) & wanted) != 0; }

//@ __logical_xor
int f(int holds, uint wanted) { return popcount(__ir_subgroupballot(holds) & wanted) & 1; }

//@ sub_group_non_uniform_$S_logical_$K; S=reduce scan_inclusive scan_exclusive; K=and or xor
int f(int holds) { return __logical_$K(holds, __lanes_$S()); }

//@ sub_group_clustered_reduce_logical_$K; K=and or xor
int f(int holds, uint size) { return __logical_$K(holds, __cluster(size)); }
