// An overrun into the next row is carried out, and reported only with every check on.
kernel void k(global int *out, int column) {
    local int grid[2][3];
    for (int i = 0; i < 6; i++)
        grid[i / 3][i % 3] = i;
    out[0] = grid[0][column];
}

//! run global=1 checks=safe,off
//! arg out = 0
//! arg column = 4
//! want out = 4

//! run global=1 checks=all
//! arg out = 0
//! arg column = 4
//! want out = 4
//! finding 6: out-of-bounds: read at index 4 is outside

//! run global=1 checks=all
//! arg out = 9
//! arg column = 6
//! want out = 0
//! finding 6: out-of-bounds: read at index
//! note keep the index below the size, or declare local array "grid" larger
