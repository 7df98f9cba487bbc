// Counting where a pattern occurs, with an early exit.
kernel void grep(global const uchar *text, constant uchar *pattern, global int *count, int length) {
    size_t at = get_global_id(0);
    for (int i = 0; i < length; i++)
        if (text[at + i] != pattern[i]) return;
    atomic_inc(count);
}
