package algorithms

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

// array is elements where a job's kernels can reach them. With Storage, Bytes only gives their size.
type array struct {
	Bytes         []byte
	Storage       launch.Storage
	StorageOffset int64
	kind          kind
	isScratch     bool // its Bytes may be written, even with Storage
}

func (a array) len() int { return len(a.Bytes) / int(a.kind.bytes) }

func (a array) isLong() bool { return len(a.Bytes) > maxCounted && a.len() > maxCounted }

// slice is a[from:to], or as much of that as there is.
func (a array) slice(from, to int) array {
	size := int(a.kind.bytes)
	a.Bytes, a.StorageOffset = a.Bytes[from*size:min(to, a.len())*size], a.StorageOffset+int64(from*size)
	return a
}

func (a array) isAt(other array) bool { return addressOf(a.Bytes) == addressOf(other.Bytes) }

// job is a series of launches. After an error it does nothing more, and what is fetched from it is zeros.
type job struct {
	*Target
	ctx      context.Context
	sequence device.Sequence // nil if the device shares the host's memory
	err      error
	operands [4]array
	pieces   []*piece
	launch   launch.Launch
	numbers  []byte // the launch's arguments that are no arrays
}

// mostArgs is more than any kernel has.
const mostArgs = 12

var jobs = sync.Pool{New: func() any {
	return &job{launch: launch.Launch{Args: make([]launch.Arg, 0, mostArgs)}, numbers: make([]byte, 0, 8*mostArgs)}
}}

func (t *Target) newJob(ctx context.Context) *job {
	j := jobs.Get().(*job)
	if j.Target, j.ctx = t, ctx; t.discrete != nil {
		j.sequence = t.discrete.NewSequence()
	}
	return j
}

func (j *job) wait() {
	if j.sequence != nil {
		j.err = cmp.Or(j.err, j.sequence.Wait())
	}
}

// end returns the job's error. The job may not be used again.
func (j *job) end() error {
	j.wait()
	j.dropTemporaries(0)
	clear(j.launch.Args)
	err := j.err
	j.ctx, j.sequence, j.err, j.operands = nil, nil, nil, [4]array{}
	jobs.Put(j)
	return err
}

// dropTemporaries gives back all but the first few. No launch may still be using them.
func (j *job) dropTemporaries(kept int) {
	j.scratch.giveBack(j.pieces[kept:])
	clear(j.pieces[kept:])
	j.pieces = j.pieces[:kept]
}

// temporary returns n elements, which hold anything, until the job's end.
func (j *job) temporary(k kind, n int) array { return j.take(k, n, false) }

// result is temporary for a few elements that a kernel writes, and that only the host reads.
func (j *job) result(k kind, n int) array { return j.take(k, n, true) }

func (j *job) take(k kind, n int, isResult bool) array {
	size := n * int(k.bytes)
	taken, err := j.scratch.take(j.discrete, size, isResult)
	if err != nil {
		panic(outOfMemory{err})
	}
	j.pieces = append(j.pieces, taken)
	return array{Bytes: taken.host.Bytes[:size], Storage: taken.storage, kind: k, isScratch: true}
}

// outOfMemory is the panic that ends a job which cannot get its scratch memory.
type outOfMemory struct{ error }

// fetch returns an array's elements once the launches so far have ended. They are good until the job's end, and may be
// the array's own.
func fetch[T any](j *job, a array) []T {
	if j.wait(); j.err != nil {
		return make([]T, a.len())
	} else if a.Storage == nil {
		return elementsIn[T](a.Bytes)
	}
	elements := elementsIn[T](a.Bytes)
	if !a.isScratch {
		elements = elementsIn[T](j.result(a.kind, a.len()).Bytes)
	}
	j.err = a.Storage.Download(bytesOf(elements), a.StorageOffset)
	return elements
}

// send returns an array with the elements, which may be their own memory.
func send[T Number](j *job, elements []T) array {
	if j.discrete == nil {
		return array{Bytes: bytesOf(elements), kind: kindOf[T]()}
	}
	a := j.temporary(kindOf[T](), len(elements))
	j.err = cmp.Or(j.err, a.Storage.Upload(0, bytesOf(elements)))
	return a
}

// cut is how n elements are divided among sub-groups. The last spans may be empty.
type cut struct{ n, spans, each int }

const (
	// spansPerUnit keeps enough loads under way on a GPU's compute unit.
	spansPerUnit = 32
	// spansPerThread lets a CPU's threads end together, though one starts late.
	spansPerThread = 4
	// leastSpanBytes repays a thread that only streams through them.
	leastSpanBytes = 256 << 10
	// leastWarpSpan is four loads of all its rows.
	leastWarpSpan = 1024
)

// cut makes each span a multiple of grain. On a CPU it has at least `least` elements.
func (j *job) cut(n, grain, least int) cut {
	most := j.Threads * spansPerThread
	switch {
	case eager:
		most, least = 7, 1
	case j.isGPU:
		most, least = j.Threads*spansPerUnit, leastWarpSpan
	case j.Threads == 1:
		most = 1
	default:
		most, least = max(min(most, n/least), 1), 1
	}
	each := roundUp(max(divideUp(n, most), least), grain)
	return cut{n, roundUp(max(divideUp(n, each), 1), j.subGroups), each}
}

// stream cuts an array that kernels do little with.
func (j *job) stream(a array) cut { return j.cut(a.len(), j.grain(), leastSpanBytes/int(a.kind.bytes)) }

// grain is a multiple of what any kernel's main loop takes at a time.
func (j *job) grain() int {
	if eager {
		return 64
	}
	return 512
}

func divideUp(n, by int) int { return (n + by - 1) / by }
func roundUp(n, to int) int  { return divideUp(n, to) * to }

// value is a kernel's argument of the elements' type.
type value struct {
	bits  [8]byte
	bytes int
}

func valueOf[T Number](x T) (v value) {
	v.bytes = copy(v.bits[:], bytesOf([]T{x}))
	return v
}

// run launches a sub-group for each span. The kernel's last two parameters take c.n and c.each.
func (j *job) run(k kernel, c cut, args ...any) {
	j.bind(args...)
	j.addNumber(int64(c.n))
	j.addNumber(int64(c.each))
	j.start(k, c.spans/j.subGroups)
}

// runGroups launches whole groups.
func (j *job) runGroups(k kernel, groups int, args ...any) {
	j.bind(args...)
	j.start(k, groups)
}

// bind takes arrays, values, and ints for parameters of type long.
func (j *job) bind(args ...any) {
	clear(j.launch.Args)
	j.launch.Args, j.numbers = j.launch.Args[:0], j.numbers[:0]
	for _, arg := range args {
		switch arg := arg.(type) {
		case array:
			a := j.addArg()
			a.Bytes, a.Storage, a.StorageOffset = arg.Bytes, arg.Storage, arg.StorageOffset
		case value:
			j.addBytes(append(j.numbers, arg.bits[:arg.bytes]...))
		default:
			j.addNumber(int64(arg.(int)))
		}
	}
}

func (j *job) addNumber(n int64) { j.addBytes(binary.LittleEndian.AppendUint64(j.numbers, uint64(n))) }

// addBytes makes an argument of what has been appended to j.numbers.
func (j *job) addBytes(numbers []byte) {
	j.addArg().Bytes, j.numbers = numbers[len(j.numbers):], numbers
}

func (j *job) addArg() *launch.Arg {
	n := len(j.launch.Args)
	j.launch.Args = j.launch.Args[:n+1]
	return &j.launch.Args[n]
}

func (j *job) start(k kernel, groups int) {
	if j.err = cmp.Or(j.err, j.ctx.Err()); j.err != nil {
		return
	}
	e, err := j.load(k)
	if err != nil {
		j.err = err
		return
	}
	size := uint64(j.lanes * j.subGroups)
	if k.wide > 0 && j.isGPU {
		size = wideGroup
	}
	j.launch.Range = launch.Range{Dims: 1, Global: [3]uint64{uint64(groups) * size, 1, 1}, Local: [3]uint64{size, 1, 1}}
	var findings []check.Finding
	if j.sequence != nil {
		findings, j.err = j.sequence.Run(j.ctx, e, &j.launch)
	} else {
		findings, j.err = e.Run(j.ctx, &j.launch)
	}
	if j.err == nil && len(findings) > 0 {
		j.err = cmp.Or(j.ctx.Err(), fmt.Errorf("internal error: %s", findings[0].String()))
	}
}

// copy copies all of src to the start of dst, which it does not overlap.
func (j *job) copy(dst, src array) {
	if j.discrete == nil && len(src.Bytes) <= leastSpanBytes && !eager {
		copy(dst.Bytes, src.Bytes)
	} else {
		j.run(kernel{file: "move", name: "copy", t: kind{bytes: src.kind.bytes}}, j.stream(src), dst, src)
	}
}

func (j *job) clone(a array) array {
	own := j.temporary(a.kind, a.len())
	j.copy(own, a)
	return own
}

// ramp returns n counts: 0, step, 2 * step and so on.
func (j *job) ramp(n, step int) array {
	a := j.temporary(countKind, n)
	if j.discrete == nil && step == 0 {
		clear(a.Bytes)
	} else {
		j.run(kernel{file: "move", name: "ramp", t: countKind}, j.stream(a), a, step)
	}
	return a
}
