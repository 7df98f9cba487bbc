// Package kiln runs data-parallel kernels, written in Go or OpenCL C, on every core and vector lane, or
// with package gpu on a GPU. It needs no toolkit, no cgo, and no Go toolchain when the program runs.
//
// A kernel is a struct whose fields are its arguments. Its Run method is called once for each work-item of a range.
// kiln compiles it from its source, which the program embeds:
//
//	//go:embed *.go
//	var source embed.FS
//
//	func init() { kiln.Register[Saxpy](source) }
//
//	type Saxpy struct {
//		A    float32
//		X, Y []float32
//	}
//
//	func (k Saxpy) Run(it work.Item) { i := it.Global(0); k.Y[i] += k.A * k.X[i] }
//
//	q, err := kiln.NewQueue()
//	err = q.Run(ctx, kiln.Range1(len(x)), Saxpy{A: 2, X: x, Y: y})
//
// # Kernels
//
// A kernel means what it means in Go, and its basic arithmetic gives the same bits. What would panic, such as an
// index out of range, ends that work-item and comes back as a [Finding]. A kernel may call package work, the
// computing parts of the standard library, any function in the embedded files, and those of packages that [Offer] their
// source. It may not recurse, use maps or channels, allocate more than a constant amount, or store a pointer or slice
// outside its own variables. Each work-item has its own copy of the struct, so results leave through its slices,
// pointers and accessors, and a write that would be lost is refused. [Check] reports all such mistakes, so call it from
// a test.
//
// # Data
//
// [Queue.Run] blocks, so its kernels may hold plain slices, pointers, images and interface values. Data that is to
// stay on a device goes in a [Buffer], which a kernel holds through an accessor: a [Reader], a [Writer] or a
// [ReadWriter]. [Queue.Submit] does not block. Launches, copies and the host's use of a buffer take effect in the
// order in which they were asked for, wherever one of them writes what another uses, on whichever queue. Package acc
// keeps plain Go data on a GPU between launches.
//
// # Environment
//
// [NewQueue] reads KILN_DEVICE, which names the default device, and KILN_CHECKS. Setting that to "all" also finds
// data races, and in OpenCL C the use of values that were never set:
//
//	KILN_CHECKS=all go test ./...
//
// With KILN_DEVICE=go, kernels run as ordinary Go, so that Delve, -cover and -race see them. On Linux, runtime/pprof
// shows the lines of a compiled kernel. A kernel may call fmt.Printf and println on any device.
package kiln
