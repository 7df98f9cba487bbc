// Finds where each key belongs in a sorted table, by halving.
kernel void search(global const int *table, global const int *keys, global int *places, int n) {
    int i = get_global_id(0), key = keys[i];
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
