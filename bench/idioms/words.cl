// The FNV hash of strings that end in a zero.
kernel void words(global const uchar *text, global ulong *hashes) {
    global const uchar *p = text + get_global_id(0) * 128, *end = p + 127;
    ulong h = 14695981039346656037ul;
    while (p < end && *p) h = (h ^ *p++) * 1099511628211ul;
    hashes[get_global_id(0)] = h;
}
