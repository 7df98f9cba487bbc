// The address of the first of all elements is that of a whole array, and a last field of one element has no end.
typedef struct { int count, items[1]; } List;
typedef struct { int grid[2][2], next; } Board;

kernel void k(global const List *list, global int *out, int at) {
    Board board = {{{1, 2}, {3, 4}}, 5};
    out[0] = (&board.grid[0][0])[at];
    out[1] = list->items[at];
}

//! run global=1
//! arg list = 5 10..14
//! arg out = 0 0
//! arg at = 3
//! want out = 4 13

//! run global=1 checks=all
//! arg list = 5 10..14
//! arg out = 0 0
//! arg at = 4
//! finding 7: out-of-bounds: read at index 4 is outside "grid" (4 elements)
