// Points in a polygon, by counting crossings.
kernel void inside(global const float2 *points, global const float2 *corners, global int *within, int n) {
    float2 p = points[get_global_id(0)];
    bool in = false;
    for (int i = 0, j = n - 1; i < n; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) in = !in;
    }
    within[get_global_id(0)] = in;
}
