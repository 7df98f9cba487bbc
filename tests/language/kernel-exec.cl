// The language's one macro with parameters declares a kernel.
#if defined(kernel_exec) && defined(__kernel_exec)
__kernel_exec(2, float4) void count(global int *kernel_exec) { kernel_exec[get_global_id(0)] = 7; }
#endif

//! run global=2
//! arg kernel_exec = 2*0
//! want kernel_exec = 7 7
