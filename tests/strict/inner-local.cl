// What the specification forbids is a finding of a strict launch, whether or not a work-item comes to it.
kernel void k(global int *out) {
    if (*out) {
        local int first;
        local int second; // kiln:allow portability
    }
}

//! run global=1 checks=all strict
//! arg out = 0
//! finding 4: portability: OpenCL C allows local variable "first" only in a kernel's outermost block

//! run global=1
//! arg out = 0
