// Recursion is refused with its cycle, whether or not a kernel reaches it.
int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); }
int size(int n) { return sizeof(size(n)); }
int spin(int n) { return spin(n); }
kernel void k(global int *out) { out[0] = even(out[1]) + size(0); }

//! error 3: OpenCL C does not allow recursion: odd -> even -> odd; use a loop with a stack of your own
//! error 6: OpenCL C does not allow recursion: spin -> spin; use a loop with a stack of your own
