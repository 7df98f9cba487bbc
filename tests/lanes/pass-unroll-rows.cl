// Each work-item walks along its own row, whose length leaves some iterations over.
kernel void rows(global const uint *words, global const uchar *bytes, global uint *hashes, int width) {
    int row = get_global_id(0);
    uint a = 0, b = 0;
    #pragma unroll 1
    for (int k = 0; k < width; k++) a = a * 3 + words[row * width + k];
    #pragma unroll 1
    for (int k = row * width; k < (row + 1) * width; k++) b = b * 3 + bytes[k];
    vstore2((uint2)(a, b), row, hashes);
}

//! run global=21
//! arg words count=2121 = 3 1 4 1 5 9 2
//! arg bytes count=2121 = 3 1 4 1 5 9 2
//! arg hashes = 42*0
//! arg width = 101
//! want hashes count=42 = 1878182342 1878182342 1044603581 1044603581 1852555320 1852555320 2801190272 2801190272 3273432342 3273432342 115321594 115321594 1294068934 1294068934
