// The sub-group functions. A sub-group is a run of linear local ids, and the last of a group may be shorter. Lowering
// adds to each collective here the check that all its work-items make the call.

//@ get_max_sub_group_size
uint f() { return max(__ir_requiredsubgroupsize(), min(__ir_subgroupsize(), __enqueued_group_size())); }

//@ __enqueued_group_size
uint f() { return (uint)(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2)); }

//@ get_num_sub_groups
uint f() { return (__group_size() + __ir_subgroupsize() - 1) / __ir_subgroupsize(); }

//@ get_enqueued_num_sub_groups
uint f() { return (__enqueued_group_size() + __ir_subgroupsize() - 1) / __ir_subgroupsize(); }

//@ get_sub_group_id
uint f() { return (uint)get_local_linear_id() / __ir_subgroupsize(); }

//@ get_sub_group_local_id
uint f() { return (uint)get_local_linear_id() & (__ir_subgroupsize() - 1); }

// The first two cases are constants once the group's size is known.
//@ get_sub_group_size
uint f() {
    uint full = __ir_subgroupsize(), group = __group_size();
    uint rest = min(full, group - ((uint)get_local_linear_id() & -full));
    return group <= full ? group : (group & (full - 1)) == 0 ? full : rest;
}

//@ sub_group_barrier
void f(uint flags) { __ir_subgroupbarrier(flags); }

//@ sub_group_barrier; since 200
void f(uint flags, memory_scope scope) {
    bool isWide = scope != memory_scope_sub_group & scope != memory_scope_work_item;
    if (isWide)
        __ir_fence(flags, memory_order_release, scope);
    __ir_subgroupbarrier(flags);
    if (isWide)
        __ir_fence(flags, memory_order_acquire, scope);
}

//@ sub_group_any
int f(int holds) { return __ir_subgroupballot(holds) != 0; }

//@ sub_group_all
int f(int holds) { return __ir_subgroupballot(holds == 0) == 0; }

// A device may give a small group fewer lanes than a full sub-group has, and then wraps sooner.
//@ __sub_group_value; T=numbers
$T f($T x, uint lane) {
    uint full = __ir_subgroupsize();
    x = __ir_subgroupshuffle(x, lane);
    return __group_size() >= full | (lane & (full - 1)) < __group_size() ? x : ($T)0;
}

// With every check on, lowering takes the value of an absent lane as not set.
//@ __value_in; T=numbers
$T f($T x, uint lane) { return __sub_group_value(x, lane); }

//@ sub_group_broadcast; T=numbers
$T f($T x, uint lane) { return __value_in(x, lane); }

//@ sub_group_broadcast; T=numbers; N=widths
$T$N f($T$N x, uint lane) { return sub_group_non_uniform_broadcast(x, lane); }

// One step of a reduction, after which each lane below the distance has also the value that far above it.
//@ __fold_$K; K=add min max; T=numbers
$T f($T x, uint distance) {
    if (distance >= __ir_subgroupsize()) return x;
    uint lane = get_sub_group_local_id() ^ distance, size = get_sub_group_size();
    $T both = __combine_$K(x, __ir_subgroupshuffle(x, lane));
    return size == __ir_subgroupsize() | lane < size ? both : x;
}

//@ sub_group_reduce_$K; K=add min max; T=numbers
$T f($T x) {
    x = __fold_$K(__fold_$K(__fold_$K(__fold_$K(__fold_$K(x, 16u), 8u), 4u), 2u), 1u);
    return __ir_subgroupshuffle(x, 0);
}

// One step of a scan.
//@ __carry_$K; K=add mul min max and or xor; T=numbers
$T f($T x, uint distance) {
    if (distance >= __ir_subgroupsize()) return x;
    uint lane = get_sub_group_local_id();
    $T both = __combine_$K(__ir_subgroupshuffle(x, lane - distance), x);
    return lane >= distance ? both : x;
}

//@ __scan_inclusive_$K; K=add mul min max and or xor; T=numbers
$T f($T x) { return __carry_$K(__carry_$K(__carry_$K(__carry_$K(__carry_$K(x, 1u), 2u), 4u), 8u), 16u); }

//@ __scan_exclusive_$K; K=add mul min max and or xor; T=numbers
$T f($T x) {
    uint lane = get_sub_group_local_id();
    $T before = __ir_subgroupshuffle(__scan_inclusive_$K(x), lane - 1), first = __identity_$K(x);
    return lane > 0 ? before : first;
}

//@ sub_group_scan_$S_$K; S=inclusive exclusive; K=add min max; T=numbers
$T f($T x) { return __scan_$S_$K(x); }
