// One step of shortest paths on a graph in compressed rows: each active vertex lowers its neighbours' distances.
kernel void relax(global const int *first, global const int *target, global const uchar *weight,
                  global const uchar *idle, global const int *distance, global int *next) {
    int vertex = get_global_id(0);
    if (idle[vertex]) return;
    for (int edge = first[vertex]; edge < first[vertex + 1]; edge++) {
        int to = target[edge], through = distance[vertex] + weight[edge];
        if (through < distance[to]) atomic_min(&next[to], through);
    }
}
