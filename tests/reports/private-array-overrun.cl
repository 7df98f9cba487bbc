// A private array sized for the word alone also has a suffix appended to it.
kernel void k(global const uint *words, global const int *lengths, global uint *digest, int extra)
{
    int id = get_global_id(0);
    uint text[8];
    int n = 0;
    for (int j = 0; j < lengths[id]; j++)
        text[n++] = words[id * 8 + j];
    for (int j = 0; j < extra; j++)
        text[n++] = 0x5cu + j;
    uint h = 17;
    while (n > 0)
        h = h * 31u + text[--n];
    digest[id] = h;
}

//! run global=16 local=8 checks=safe
//! arg words = 0..127
//! arg lengths count=16 = 0..6
//! arg digest = 16*0
//! arg extra = 4
//! finding 10: out-of-bounds: write at index 8 is outside private array "text" (8 elements)
//! note work-item 5 in group 0; 6 writes in all
//! note keep the index below the size, or declare private array "text" larger
//! finding 13: out-of-bounds: read at index 8 is outside private array "text" (8 elements)
//! note work-item 5 in group 0; 6 reads in all
//! note keep the index below the size, or declare private array "text" larger
