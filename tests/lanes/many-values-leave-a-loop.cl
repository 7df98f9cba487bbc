// Sixteen sums leave a loop in which lanes end one by one, by either of two exits.
kernel void leave(global const int *data, global int *digest) {
    int id = get_global_id(0), sums[16] = {0}, all = 0;
    for (int j = 0; j <= id; j++) {
        for (int d = 0; d < 16; d++) sums[d] = sums[d] * 3 + (data[j] ^ (d + id));
        if (data[(id * j) % 19] == 13) break;
        sums[5]++;
    }
    for (int d = 0; d < 16; d++) all = all * 7 + sums[d];
    digest[id] = all;
}

//! run global=19
//! arg data = 1..19
//! arg digest = 19*0
//! want digest = 884412841 -648168748 -1424068347 -2025397176 -1178439017 -1774983844 813157140 1761607440 -1781156775
//!   205593188 -843919413 -1120310968 -1050012669 1289912812 -1614178285 -13176064 444626479 1795485435 1042182815
