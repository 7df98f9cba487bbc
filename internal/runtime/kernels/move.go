package kernels

import (
	"errors"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/source"
)

// MoveChunk is the most bytes that one group of the move kernel copies.
const MoveChunk = 64 << 10

const moveSource = `
kernel void move(global uchar *heap, global const uchar *source, long to, long from, long size, long list) {
	long n = get_group_id(0), chunk = 64 << 10;
	if (list != 0) {
		global const long *entry = (global const long *)(source + list) + 3 * n;
		to = entry[0], from = entry[1], size = entry[2];
	} else {
		to += n * chunk, from += from < 0 ? 0 : n * chunk, size = min(size - n * chunk, chunk);
	}
	long whole = ((to | max(from, 0L)) & 3) == 0 ? size & -4 : 0;
	for (long i = 4 * get_local_id(0); i < whole; i += 4 * get_local_size(0))
		*(global uint *)(heap + to + i) = from < 0 ? 0 : *(global const uint *)(source + from + i);
	for (long i = whole + get_local_id(0); i < size; i += get_local_size(0))
		heap[to + i] = from < 0 ? 0 : source[from + i];
}`

// LoadMove loads the kernel move(heap, source, to, from, size, list), which copies bytes from source to heap, or
// clears them if from is negative. It makes one move of any size, with a group for each chunk; or, if list is not
// zero, a move of at most a chunk for each group, whose three numbers are at that offset in source.
func LoadMove(d device.Device) (device.Executable, error) {
	module, diagnostics := opencl.Compile(&source.File{Name: "move", Text: moveSource}, opencl.Options{})
	if module == nil {
		return nil, errors.New(diagnostics.String())
	}
	return d.Load(module.Kernels[0], check.Off)
}
