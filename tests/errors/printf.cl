kernel void k() { printf("%.16777217f", 1.0f); }

//! error 1: printf's widths and precisions can be at most 16777216, not 16777217
