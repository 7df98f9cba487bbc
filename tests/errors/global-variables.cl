local int shared;
private int own;
event_t event;
int count, copy = count;
kernel void k(global int *out) {
    global int automatic;
    static int first = *out;
    static char format[] = "%d";
    printf(format, 1);
}

//! options -cl-std=CL2.0
//! error 1: "shared" lasts as long as the program, so it must be global or constant, not local
//! error 2: "own" lasts as long as the program
//! error 3: a global variable cannot be of type event_t
//! error 4: global variable "copy" must be initialised with values that are known while compiling
//! error 6: variable "automatic" cannot be global
//! error 7: global variable "first" must be initialised
//! error 9: printf's format
