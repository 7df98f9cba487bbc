package queue

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/sys/threadpool"
)

// briefBytes is the most that a transfer may move and still be Brief: it then takes about as long as waking a worker.
const briefBytes = 256 << 10

// View is a rect that lies within its memory.
type View struct {
	Memory *Memory
	Rect
}

// rowOf is the view's nth row in its memory's bytes.
func (v View) rowOf(n uint64) []byte { return v.Memory.Bytes[v.row(n):][:v.Size[0]] }

// absolute is the view's rect within the host's address space.
func (v View) absolute() Rect { return v.At([3]uint64{uint64(alloc.Address(v.Memory.Bytes))}) }

func (v View) isBrief() bool { return v.byteCount() <= briefBytes }

// inPieces covers the view with calls of work, each for some bytes of its nth row that are whole units. They run on
// several threads, unless inOrder is set or the view's memory is guarded.
func (v View) inPieces(unit uint64, inOrder bool, work func(n, start, end uint64)) error {
	rowUnits := v.Size[0] / unit
	cover := func(start, end uint64) {
		for start < end {
			n, x := start/rowUnits, start%rowUnits
			count := min(end-start, rowUnits-x)
			work(n, x*unit, (x+count)*unit)
			start += count
		}
	}
	total := rowUnits * v.rowCount()
	if v.isBrief() || inOrder || v.Memory.Root().IsGuarded {
		cover(0, total)
		return nil
	}
	var mu sync.Mutex
	var failure error
	threadpool.Split(total, max(alloc.Piece/unit, 1), func(start, end uint64) {
		if err := launch.CatchBadAddress(func() { cover(start, end) }); err != nil {
			mu.Lock()
			defer mu.Unlock()
			failure = cmp.Or(failure, err)
		}
	})
	return failure
}

// transfer is the command whose work touches memories on the host.
func transfer(work func() error, isBrief bool, memories ...*Memory) Command {
	command := Command{Run: work, Brief: isBrief, Keeps: make([]*Lifetime, len(memories))}
	for i, m := range memories {
		if command.Keeps[i] = &m.Lifetime; m.Root().mirror.IsWindowed() {
			all := slices.Clone(memories)
			command.Run, command.Brief = func() error { return inTurn(all, false, work) }, false
		}
	}
	return command
}

// Copy is the command that copies between two views with as many rows, of the same length.
func Copy(to, from View) Command {
	run := func() error {
		if err := to.copy(from); err != nil {
			return err
		}
		return to.markCopied(from)
	}
	command := transfer(run, to.isBrief(), to.Memory, from.Memory)
	command.To, command.From = to, from
	return command
}

func (v View) copy(from View) error {
	if done, err := copyOnDevice(v, from); done || err != nil {
		return err
	}
	if err := from.OnHost(true, false); err != nil {
		return err
	}
	return v.overwrite(func() error { return copyOnHost(v, from) })
}

// copyOnHost allows for views that overlap, as a buffer in the host's memory may with what it is read into. It then
// copies whole rows, starting at the end that they move towards.
func copyOnHost(to, from View) error {
	overlap := to.SharesAddresses(from)
	isBackwards := overlap && to.absolute().End() > from.absolute().End()
	return to.inPieces(1, overlap || from.Memory.Root().IsGuarded, func(n, start, end uint64) {
		if isBackwards {
			n = to.rowCount() - 1 - n
		}
		copy(to.rowOf(n)[start:end], from.rowOf(n)[start:])
	})
}

// Fill is the command that repeats pattern along each row of a view. The pattern's length divides a row's.
func Fill(to View, pattern []byte) Command {
	run := func() error {
		if err := to.fill(pattern); err != nil {
			return err
		}
		return to.markWritten()
	}
	command := transfer(run, to.isBrief(), to.Memory)
	command.To = to
	return command
}

func (v View) fill(pattern []byte) error {
	return v.overwrite(func() error {
		return v.inPieces(uint64(len(pattern)), false, func(n, start, end uint64) { repeat(v.rowOf(n)[start:end], pattern) })
	})
}

func repeat(to, pattern []byte) {
	// The part that is copied doubles only while it stays in the nearest cache.
	const largestStep = 16 << 10
	filled := copy(to, pattern)
	for step := filled; filled < len(to); {
		if step < largestStep {
			step = filled
		}
		filled += copy(to[filled:], to[:step])
	}
}

// Map returns the two commands between which the host may use a view's bytes in place.
func Map(v View, writes bool) (begin, end Command) {
	m := v.Memory
	m.clearStale() // now, since the host gets the address even if begin is skipped
	mapping := &launch.Mapping{Start: int64(m.offset + v.Offset), End: int64(m.offset + v.End()), Writable: writes}
	var mapped, exposed atomic.Bool
	use := m.use(v.Offset, v.End())
	begin = transfer(func() error {
		mapped.Store(true)
		m.setMapped(mapping, true)
		err := v.OnHost(true, false)
		if err == nil && writes {
			err = v.markWritten()
		}
		if err == nil && writes && use.IsWindowed() && !use.IsExposed() { // so that no launch on its neighbours undoes them
			exposed.Store(true)
			use.Reset(true)
		}
		return err
	}, true, m)
	end = transfer(func() error {
		m.setMapped(mapping, false)
		if exposed.Load() {
			use.Reset(false)
		}
		return v.OnHost(false, writes && mapped.Load())
	}, true, m)
	end.Always = true // or a failure in between would leave the view mapped for good, and lose the host's writes
	return begin, end
}

// Overlaps reports whether two views share a byte.
func (v View) Overlaps(other View) bool {
	v.Offset += v.Memory.offset
	other.Offset += other.Memory.offset
	return v.Memory.Root() == other.Memory.Root() && v.Rect.Overlaps(other.Rect)
}

// Kernel is an executable that is released once its creator and all its launches have let go of it.
type Kernel struct {
	Lifetime
	device.Executable
	usage launch.Usage
}

// NewKernel takes over an executable.
func NewKernel(executable device.Executable) *Kernel {
	k := &Kernel{Executable: executable, usage: executable.Usage()}
	k.AtEnd(executable.Release)
	return k
}

// Usage is the executable's as NewKernel found it, since a device may walk all the code to answer.
func (k *Kernel) Usage() launch.Usage { return k.usage }

// Release removes a user.
func (k *Kernel) Release() { k.Lifetime.Release() }

// Launch is the command that runs a kernel. Where memories[i] is not nil it supplies the memory of l.Args[i]. The
// command owns l and memories. It passes what the launch came to through judge, whose result is the command's.
func Launch(ctx context.Context, k *Kernel, l *launch.Launch, memories []*Memory,
	judge func([]check.Finding, error) error) Command {
	keeps := append(make([]*Lifetime, 0, 1+len(memories)), &k.Lifetime)
	for _, m := range memories {
		if m != nil {
			keeps = append(keeps, &m.Lifetime)
		}
	}
	return Command{Run: func() error { return judge(RunKernel(ctx, k.Executable, l, memories)) }, Keeps: keeps}
}

// RunKernel is the work of a Launch, for a caller whose turn it is, and who keeps the code and the memory alive.
func RunKernel(
	ctx context.Context, e device.Executable, l *launch.Launch, memories []*Memory,
) (findings []check.Finding, err error) {
	remote, _ := e.(device.Remote)
	run := func() (err error) {
		for i, m := range memories {
			if m == nil {
				continue
			}
			m.bind(&l.Args[i])
			if err := m.useAll().Bind(remote, &l.Args[i]); err != nil {
				return err
			}
			if m.unset != nil {
				if err := m.unset.useAll().BindUnset(remote, &l.Args[i]); err != nil {
					return err
				}
			}
		}
		defer func() {
			for i, m := range memories {
				for ; m != nil; m = m.unset {
					err = cmp.Or(err, m.useAll().Unbind(remote, i))
				}
			}
		}()
		findings, err = e.Run(ctx, l)
		return err
	}
	err = protect(func() error { return inTurn(memories, true, run) })
	return findings, err
}
