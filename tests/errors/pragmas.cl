#pragma pack(3)
typedef int Small __attribute__((mode(QI)));
kernel void k() {}

//! error 1: #pragma pack takes (N)
//! error 2: kiln does not have the attribute mode
