// The density around each particle, from the 27 cells of a grid.
kernel void cells(global const float4 *pos, global const int *start, global float *density) {
    int id = get_global_id(0), c = id / 8;
    float4 p = pos[id];
    float sum = 0;
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++) {
                int cell = (c + x + 16 * y + 256 * z) & 4095;
                for (int j = start[cell]; j < start[cell + 1]; j++) {
                    float3 d = (pos[j] - p).xyz;
                    float r = 0.3f - dot(d, d);
                    if (r > 0) sum += r * r * r;
                }
            }
    density[id] = sum;
}
