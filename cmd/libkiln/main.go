// Libkiln is kiln as an OpenCL driver, which the standard loader opens. Build it on Linux, with a C compiler:
//
//	go build -buildmode=c-shared -o libkiln.so ./cmd/libkiln
//
// The loader enters through dispatch.c. The C files answer for the platform and the device, start Go's runtime at
// the first context, and keep it out of the host's way; host.h lists them. They call the exported functions here: one
// for each function of the API, in a file for each kind of object. Those check their arguments and hand the work to
// package queue. Pointers arrive as plain numbers, because Go's runtime dies on meeting a pointer that is not valid.
package main

func main() {}
