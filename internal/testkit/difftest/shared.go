package difftest

// Arguments in shared virtual memory.

import (
	"context"
	"encoding/binary"
	"regexp"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

const hostAddress = 0x1234_5000

var addresses = regexp.MustCompile(`0x[0-9a-f]+`)

func usesHeap(c *fuzzgen.Case) bool {
	isShared := func(arg fuzzgen.Arg) bool { return arg.Kind == fuzzgen.Shared }
	return len(c.Launches) > 0 && slices.ContainsFunc(c.Launches[0].Args, isShared)
}

// sharing is an executable whose Shared arguments are made for each launch.
type sharing struct {
	device.Executable
	kernel *ir.Kernel
	heap   *svm.Heap
	args   []fuzzgen.Arg
	rows   map[int][]byte // by argument: what its live rows held afterwards, end to end
}

// heapFor gives one of the few that a process can have.
func (w *worker) heapFor(config Config) (heap *svm.Heap, err error) {
	options := svm.Options{IsDiscrete: config.IsGPU, TracksUnset: config.Checks == check.All}
	if w.heaps[options] == nil {
		w.heaps[options], err = svm.NewHeap(options)
	}
	return w.heaps[options], err
}

func (s *sharing) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	defer s.heap.FreeAll(func(*svm.Allocation) bool { return true })
	l.Args = append(l.Args, make([]launch.Arg, len(s.kernel.Params)-len(l.Args))...)
	live := map[int][]*svm.Allocation{}
	for i, arg := range s.args {
		if arg.Kind == fuzzgen.Shared {
			var err error
			if l.Args[i].Address, live[i], err = s.share(arg); err != nil {
				return nil, err
			}
		}
	}
	memories := make([]*queue.Memory, len(l.Args))
	s.heap.Bind(s.kernel, l, memories)
	findings, err := queue.RunKernel(ctx, s.Executable, l, memories)
	for i := range findings {
		findings[i].Message = addresses.ReplaceAllString(findings[i].Message, "0x")
	}
	for i, rows := range live {
		s.rows[i] = nil
		for _, row := range rows {
			data := make([]byte, row.Size)
			if failed := queue.Copy(viewOf(data), s.view(row)).RunNow(); failed != nil {
				return nil, failed
			}
			s.rows[i] = append(s.rows[i], data...)
		}
	}
	return findings, err
}

// share returns the address of an argument's table, and its rows that are not freed.
func (s *sharing) share(arg fuzzgen.Arg) (address uint64, live []*svm.Allocation, err error) {
	table, err := s.heap.Allocate(svm.Request{Size: 8 * int64(len(arg.Links))})
	if err != nil {
		return 0, nil, err
	}
	var starts []uint64
	for _, row := range arg.Rows {
		a, err := s.heap.Allocate(svm.Request{Size: int64(len(row.Data))})
		if err == nil {
			err = queue.Copy(s.view(a), viewOf(row.Data)).RunNow()
		}
		if err != nil {
			return 0, nil, err
		}
		if starts = append(starts, a.Address+uint64(row.Start)); row.IsFreed {
			defer s.heap.Free(a)
		} else {
			live = append(live, a)
		}
	}
	var entries []byte
	for _, link := range arg.Links {
		to := uint64(0)
		switch link.To {
		case fuzzgen.ToRow:
			to = starts[link.Index]
		case fuzzgen.ToEntry:
			to = table.Address + 8*uint64(link.Index)
		case fuzzgen.ToHost:
			to = hostAddress
		}
		entries = binary.LittleEndian.AppendUint64(entries, to)
	}
	return table.Address, live, queue.Copy(s.view(table), viewOf(entries)).RunNow()
}

func (s *sharing) view(a *svm.Allocation) queue.View {
	return queue.View{Memory: s.heap.Memory(a, 0, uint64(a.Size)), Rect: queue.Run(0, uint64(a.Size))}
}

func viewOf(data []byte) queue.View {
	return queue.Borrow(data).All()
}
