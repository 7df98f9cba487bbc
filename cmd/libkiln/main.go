// Libkiln is kiln as an OpenCL driver, which the standard loader opens. Build it on Linux, with a C compiler:
//
//	go build -buildmode=c-shared -o libkiln.so ./cmd/libkiln
//
// The loader enters through dispatch.c, which calls the exported functions here: one for each function of the API,
// in a file for each kind of object. They check their arguments and hand the work to package queue. Pointers arrive
// as plain numbers, because Go's runtime dies on meeting a pointer that is not valid.
package main

func main() {}
