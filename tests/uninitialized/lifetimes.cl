// A variable is unset each time its declaration is reached or jumped over, and in its own initialiser.
kernel void rounds(global int *out, int n) {
    int total = 0;
    for (int round = 0; round < 3; round++) {
        int sums[4];
        if (round < n) for (int j = 0; j < 4; j++) sums[j] = 0;
        total += sums[n] += round;
    }
    *out = total;
}

int last_of(int count, int at) {
    int window[8];
    for (int j = 0; j < count; j++) window[j] = j;
    return window[at];
}

kernel void calls(global int *out, int n) {
    out[0] = last_of(8, n);
    out[1] = last_of(5, n);
}

void halve(int x, int *result) { if (x % 2 == 0) *result = x / 2; }

kernel void results(global int *out) {
    for (int j = 0; j < 2; j++) {
        int result;
        halve(j, &result);
        out[j] = result;
    }
}

kernel void jumps(global int *out, int n) {
    { int n = n + 1; out[0] = n; }
    switch (n) {
    case 0:; int r = 5;
    default: out[1] = r;
    }
    global int *p;
    if (n == 0) p = out;
    *p = 0;
}

//! run rounds global=1 checks=all
//! arg out = 0
//! arg n = 1
//! finding 9: uninitialized: a value from private array "sums"

//! run rounds global=1
//! arg out = 0
//! arg n = 3
//! want out = 3

//! run calls global=1 checks=all
//! arg out = 0 0
//! arg n = 7
//! finding 20: uninitialized: a value from private array "window"

//! run results global=1 checks=all
//! arg out = 0 0
//! finding 29: uninitialized: a value from variable "result"

//! run jumps global=1 checks=all
//! arg out = 0 0
//! arg n = 1
//! finding 34: uninitialized: a value from variable "n"
//! finding 37: uninitialized: a value from variable "r"
//! finding 41: uninitialized: a value from variable "p", which was never set, is used as a pointer
//! finding 41: null-pointer
