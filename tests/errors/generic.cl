constant int table[2] = {1, 2};
void takes_local(local int *p);
void by_value(generic int x);
kernel void k(global int *g, local int *l, int *unplaced) {
    int *p = g, **pp = &p, *none = NULL;
    constant int *c = NULL;
    global int *back = p;
    takes_local(p);
    p = table;
    c = (constant int *)p;
    l = (local int *)g;
    pp = &g;
    generic int x;
    to_global(table);
    p = *g ? g : l;
    *g = p == c;
}

//! options -cl-std=CL3.0
//! error 3: parameter "x" is passed by value, so it cannot be generic
//! error 4: kernel parameter "unplaced" must point to global, constant or local memory
//! error 7: the initial value is a generic pointer, but a pointer to global memory is needed; cast it, or call to_global()
//! error 8: argument 1 of takes_local is a generic pointer
//! error 9: the assigned value points to constant memory, but a pointer to generic memory is needed
//! error 10: a cast cannot turn a pointer to generic memory into a pointer to constant memory
//! error 11: a cast cannot turn a pointer to global memory into a pointer to local memory
//! error 12: the assigned value is global int **, but generic int *generic * is needed; only the outermost
//! error 13: variable "x" cannot be generic
//! error 14: to_global needs a pointer to global, local or private memory
//! error 15: the two results of '?:' are global int * and local int *
//! error 16: '==' cannot be applied to generic int * and constant int *
