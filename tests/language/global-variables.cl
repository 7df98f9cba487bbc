// From OpenCL C 2.0 on, a variable outside functions or a static one is in global memory, and may hold pointers.
typedef struct node { struct node *next; int value; } node;

extern int total;
int total;
global float weights[] = {0.5f, 1.5f};
const int squares[4] = {0, 1, 4, 9};
node last = {NULL, 3}, first = {&last, 20};
int *spare = (int[]){100, 200} + 1;
constant char *names[] = {"ab", "cd"};
global int *constant to_total = &total;
int pair[2], after;

int ticket(void) {
    static int issued = 10;
    return atomic_inc(&issued);
}

kernel void counts(global int *out) {
    int i = get_global_id(0);
    atomic_add(&total, squares[i] + 2 * weights[i & 1]);
    atomic_max(out, ticket());
}

kernel void follows(global int *out, int one) {
    for (node *n = &first; n; n = n->next) *to_total += n->value;
    out[0] = total + *spare;
    out[1] = names[one][one];
    out[2] = (first.next == &last) + 2 * (to_global(spare) != NULL);
    spare = out + 3;
    *spare = 7;
}

kernel void overrun(int i) { pair[i] = after + 1; }

kernel void races(void) { total++; }

//! options -cl-std=CL2.0
//! run counts global=4
//! arg out = 0
//! want out = 13
//! want total = 22
//! want issued = 14
//! run follows global=1
//! arg out = 4*0
//! arg one = 1
//! want out = 223 100 3 7
//! run overrun global=1
//! arg i = 2
//! want after = 0
//! finding 34: out-of-bounds: write at index 2 is outside global array "pair" (2 elements)
//! run races global=2 local=1 checks=all
//! finding 36: data-race: update of global variable "total" races
