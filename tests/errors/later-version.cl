#ifdef __opencl_c_generic_address_space
#error only from version 2.0 on
#endif
void first(generic int *p);
void second(__generic int *p);
kernel void k(global int *out) {
    int generic = 1;
    to_global(out);
}

//! error 4: unknown type "generic"; it came with OpenCL C 2.0, so build with -cl-std=CL2.0 or -cl-std=CL3.0
//! error 5: there is no generic address space; it came with OpenCL C 2.0
//! error 8: there is no function "to_global"; it came with OpenCL C 2.0
