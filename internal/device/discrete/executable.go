package discrete

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// The threads in the blocks that kiln chooses.
const (
	warp           = simt.Warp
	preferredBlock = 256
)

type executable struct {
	*gpu
	kernel  *ir.Kernel
	level   check.Level
	written []atomic.Bool // by parameter: some code that was built stores there, whatever its declaration says

	// The first code may leave the reports of its faults to a replay. Once it has, launches use the second.
	optimistic, reporting specialize.Set[*compiled]
	hasFaulted            atomic.Bool
}

// compiled is a variant's code on the device.
type compiled struct {
	*simt.Program
	code   Code
	tables launch.Storage // nil if it has none
	starts map[*ir.Object]int64
}

func newExecutable(d *gpu, kernel *ir.Kernel, level check.Level) *executable {
	e := &executable{gpu: d, kernel: kernel, level: level, written: make([]atomic.Bool, len(kernel.Params))}
	for _, set := range []*specialize.Set[*compiled]{&e.optimistic, &e.reporting} {
		set.Kernel, set.Level, set.Passes, set.Describe = kernel, level, d.options, e.describe
		set.Build = func(job specialize.Job) (*compiled, error) { return e.build(job, set == &e.optimistic) }
		set.Variants.Free = (*compiled).free
	}
	return e
}

func (e *executable) Usage() launch.Usage { return lower.Usage(e.kernel) }

func (e *executable) Release() {
	e.optimistic.Clear()
	e.reporting.Clear()
}

func (e *executable) Device() device.Discrete { return e.gpu }

func (e *executable) MayWrite(param int) bool { return e.written[param].Load() }

// prepare is Launch.Prepared within the device's limit on groups.
func (d *gpu) prepare(kernel *ir.Kernel, given *launch.Launch) (*launch.Launch, error) {
	l, err := given.Prepared(kernel)
	if err != nil || l.GroupSize() <= uint64(d.MaxGroupSize) {
		return l, err
	}
	if given.HasLocal() || kernel.GroupSize != [3]uint64{} {
		return nil, device.Unsupported(fmt.Sprintf("the local size %s is more than the %d work-items that a group may have "+
			"on the %s device", l.Spell(l.Local), d.MaxGroupSize, d.Name))
	}
	for i := 2; i >= 0; i-- {
		for l.Local[i] > 1 && (l.GroupSize() > uint64(d.MaxGroupSize) || l.Global[i]%l.Local[i] != 0) {
			l.Local[i]--
		}
	}
	return l, nil
}

func (e *executable) Assembly(l *launch.Launch) (text string, err error) {
	if l, err = e.prepare(e.kernel, l); err != nil {
		return "", err
	}
	err = e.optimistic.Inspect(l, func(job specialize.Job) error {
		p, err := e.compile(job, true)
		if err == nil {
			text = e.Language.Write(p)
		}
		return err
	})
	return text, err
}

func (e *executable) describe(numbers []uint64, l *launch.Launch, grouped bool) []uint64 {
	for _, size := range e.blockFor(l, grouped) {
		numbers = append(numbers, uint64(size))
	}
	for i := range l.Args {
		numbers = append(numbers, uint64(alignmentOf(&l.Args[i])))
	}
	return numbers
}

func alignmentOf(arg *launch.Arg) int64 {
	return 1 << bits.TrailingZeros64(uint64(arg.StorageOffset|simt.MaxAlign))
}

// blockFor gives the block's size. A kernel that has no use for its groups gets blocks of whole warps, small enough
// to reach every compute unit, unless the launch asks for a tile that is as good.
func (e *executable) blockFor(l *launch.Launch, grouped bool) (block [3]int) {
	if size := l.GroupSize(); grouped || l.Local[1] > 1 && size >= preferredBlock/4 && size%warp == 0 {
		return [3]int{int(l.Local[0]), int(l.Local[1]), int(l.Local[2])}
	}
	share := l.Global[0] * l.Global[1] * l.Global[2] / uint64(2*e.Threads)
	size := min(1<<bits.Len64(min(max(share, warp), preferredBlock))/2, 1<<bits.Len(uint(e.MaxGroupSize))/2)
	covering := func(d, most int) int { return min(most, 1<<bits.Len64(min(l.Global[d], preferredBlock)-1)) }
	block[0] = covering(0, max(size/covering(1, 4), min(size, warp)))
	block[1] = covering(1, size/block[0])
	block[2] = covering(2, size/block[0]/block[1])
	return block
}

func (e *executable) compile(job specialize.Job, mayReplay bool) (*simt.Program, error) {
	l := job.Launch
	job.Facts.OnGPU = true
	if err := opt.Pipeline.Run(job.Unit); err != nil {
		return nil, err
	}
	job.Grouped = job.Grouped && simt.NeedsGroups(job.Unit)
	wanted := simt.Job{
		Traits: e.Language.Traits, Kernel: e.kernel, Level: e.level, Grouped: job.Grouped,
		Block: e.blockFor(l, job.Grouped), Silenced: check.NewCollector(e.kernel, l).Silences,
		Units: int64(e.Threads), SpareLocalBytes: e.SpareLocalBytes, MaxLocalBytes: e.MaxLocalBytes, MayReplay: mayReplay,
	}
	for d, size := range wanted.Block {
		wanted.Flat = wanted.Flat || size > e.MaxBlock[d]
	}
	for i := range l.Args {
		wanted.Alignment = append(wanted.Alignment, alignmentOf(&l.Args[i]))
	}
	if err := e.checkAtomics(job.Func, wanted.Alignment); err != nil {
		return nil, err
	}
	p, err := simt.Compile(job.Unit, wanted)
	if err != nil {
		return nil, err
	}
	if dump := e.options.CodeDump(); dump != nil {
		_, _ = fmt.Fprintf(dump, "; for the driver\n%s\n", e.Language.Write(p))
	}
	return p, e.checkMemory(p)
}

// checkAtomics refuses the one access that cannot be made byte by byte.
func (e *executable) checkAtomics(f *ir.Func, alignment []int64) error {
	for v := range ir.Values(f.Blocks) {
		if !v.IsAtomic() {
			continue
		}
		if object := v.Access().Object; object.IsParam && alignment[object.Param] < v.AccessBytes() {
			return device.Unsupported(fmt.Sprintf("kernel %q has atomics on %q, "+
				"whose memory the %s device needs aligned to %d bytes", e.kernel.Name, object.Name, e.Name, v.AccessBytes()))
		}
	}
	return nil
}

func (e *executable) checkMemory(p *simt.Program) error {
	private := min(e.MaxPrivateBytes, e.MaxBlockPrivateBytes/int64(p.Threads[0]*p.Threads[1]*p.Threads[2]))
	buffers := max(e.MaxBuffers, e.Language.MaxParameters)
	switch {
	case len(p.Buffers) > buffers:
		return device.Unsupported(fmt.Sprintf(
			"kernel %q uses %d buffers, counting its constant tables and kiln's own; the %s device has parameters for %d",
			e.kernel.Name, len(p.Buffers), e.Name, buffers))
	case p.LocalBytes > e.MaxLocalBytes:
		return device.Unsupported(fmt.Sprintf("kernel %q needs %d bytes of local memory; "+
			"a group may have %d on the %s device", e.kernel.Name, p.LocalBytes, e.MaxLocalBytes, e.Name))
	case p.PrivateBytes > private:
		return device.Unsupported(fmt.Sprintf("kernel %q needs %d bytes of private memory; "+
			"a work-item may have %d on the %s device", e.kernel.Name, p.PrivateBytes, private, e.Name))
	}
	return nil
}

func (e *executable) build(job specialize.Job, mayReplay bool) (*compiled, error) {
	p, err := e.compile(job, mayReplay)
	if err != nil {
		return nil, err
	}
	c := &compiled{Program: p}
	if c.code, err = e.driver.Build(p, e.Language.Write(p)); err != nil {
		return nil, fmt.Errorf("kernel %q: %w", e.kernel.Name, err)
	}
	p.Func = nil
	for object := range p.Written {
		if object.IsParam {
			e.written[object.Param].Store(true)
		}
	}
	if err := c.uploadTables(e.gpu); err != nil {
		c.free()
		return nil, err
	}
	return c, nil
}

func (c *compiled) uploadTables(d *gpu) (err error) {
	var all []byte
	c.starts = map[*ir.Object]int64{}
	for _, object := range c.Buffers {
		if !object.IsParam {
			c.starts[object] = int64(len(all))
			all = append(append(all, object.Data...), make([]byte, simt.MaxAlign-len(object.Data)%simt.MaxAlign)...)
		}
	}
	if all == nil {
		return nil
	}
	if c.tables, err = d.Allocate(int64(len(all))); err != nil {
		return err
	}
	return c.tables.Upload(0, all)
}

func (c *compiled) free() {
	c.code.Free()
	if c.tables != nil {
		c.tables.Free()
	}
}
