// Counts the neighbours that the two ends of each edge share, by merging their sorted lists.
kernel void triangles(global const int *first, global const int *neighbour, global const int2 *edges,
                      global int *common) {
    int2 edge = edges[get_global_id(0)];
    int i = first[edge.x], j = first[edge.y], count = 0;
    while (i < first[edge.x + 1] && j < first[edge.y + 1]) {
        int a = neighbour[i], b = neighbour[j];
        count += a == b;
        i += a <= b;
        j += b <= a;
    }
    common[get_global_id(0)] = count;
}
