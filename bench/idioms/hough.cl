// The Hough transform: a few of the pixels vote for lines.
kernel void hough(global const uchar *edges, constant float2 *trig, global int *votes, int w) {
    int x = get_global_id(0), y = get_global_id(1);
    if (edges[y * w + x] != 0) return;
    for (int a = 0; a < 90; a++) atomic_inc(&votes[a * 4096 + (int)(x * trig[a].x + y * trig[a].y)]);
}
