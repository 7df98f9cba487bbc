// A string for printf may be a literal, a constant, or a choice between two.
constant char unit[] = "items";
constant char *constant format = "%s: %d %s, %v2hld %s\n";

kernel void k() {
    int i = get_global_id(0);
    printf(format, __func__, i, i == 1 ? "item" : unit, (int2)(i, -i), i ? "later" : "at first" + 3);
}

//! run global=3
//! prints k: 0 items, 0,0 first
//! prints k: 1 item, 1,-1 later
//! prints k: 2 items, 2,-2 later
