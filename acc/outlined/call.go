package outlined

// A loop with its arguments: the plan that makes it right, and its launches. Calls are reused, so that a launch on the
// CPU allocates nothing.

import (
	"context"
	"errors"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/depend"
)

// Call takes a loop's arguments, in the order of its kernel's fields, and then does what they are wanted for.
type Call struct {
	loop *Loop
	*prepared
	progress

	fields    reflect.Value
	launch    depend.Launch
	spans     []Span
	counts    []int
	copies    []*copies
	cells     []reflect.Value
	iteration func(id [3]uint64) string
	tiling    tiling
	shape     shape // that the tiling was made for

	latestPlan   *depend.Plan
	latestKernel *execute.Kernel // with its changes
}

type shape struct {
	iterations, inner int
	Purpose
}

// progress is the part of a call that starts afresh.
type progress struct {
	Purpose
	Outcome
	directive Directive
	ndrange
	iterations int
	plan       *depend.Plan
	data       []execute.Clause

	next, usedCopies, usedCells int // how many fields, copies and cells it has taken
}

func newCall(l *Loop, p *prepared) *Call {
	c := &Call{loop: l, prepared: p, fields: reflect.New(p.code.Fields()).Elem()}
	c.launch = depend.Launch{Fields: c.fields.Addr().UnsafePointer(), Fetch: c.fetch}
	c.iteration = func(id [3]uint64) string { return spellIteration(l.Counters, c.spans, id) }
	return c
}

// IsLaunch reports whether the directive's clauses are to be evaluated.
func (p Purpose) IsLaunch() bool { return p.task == toLaunch }

// Begin starts a call of the loop over spans, outermost first.
func (l *Loop) Begin(p Purpose, d Directive, instance reflect.Type, spans ...Span) *Call {
	c := l.prepare(instance).calls.Get().(*Call)
	d.isAsync = d.isAsync && !c.usesVariables
	if !d.isAsync {
		d.wait() // before the arguments and the plan read the data
	}
	c.Purpose, c.directive, c.serial, c.spans = p, d, l.Serial, append(c.spans[:0], spans...)
	var ok bool
	if c.counts, ok = countsOf(c.counts[:0], spans); !ok && c.serial == "" {
		c.serial = "its counter overflows, or never reaches its bound"
	}
	if c.serial == "" && p.task != toFetch {
		c.iterations = product(c.counts)
	}
	for _, s := range spans {
		c.putInts(s.First, s.Step, s.Count)
	}
	switch {
	case c.iterations == 0:
	case l.IsTiled:
		if key := (shape{c.iterations, c.counts[len(c.counts)-1], p}); key != c.shape {
			c.shape, c.tiling = key, l.tile(c.counts, p)
		}
		c.ndrange = c.tiling.ndrange
	default:
		c.ndrange = spread(c.counts)
	}
	if t := &c.tiling; l.IsTiled {
		c.putInts(t.tiles, t.perItem, t.segments, t.length)
	}
	return c
}

// HasIterations reports whether all of the loop's headers have been evaluated, and so can be again.
func (c *Call) HasIterations() bool { return c.iterations > 0 }

// Do follows the last argument.
func (c *Call) Do() {
	c.Globals(c)
	if c.iterations > 0 && c.serial == "" {
		c.serial = c.decide()
	}
	switch {
	case c.task == toExplain:
		c.runDry()
	case c.task == toFetch || c.serial != "":
		c.fetchData()
	case c.directive.isAsync && (c.plan == nil || c.plan.Inspector == nil):
	default:
		c.directive.isAsync = false
		c.directive.wait()
		if raise(c.within(context.Background())); c.serial != "" {
			c.fetchData()
		}
	}
}

// End follows the last use of a cell.
func (c *Call) End() Outcome {
	outcome := c.Outcome
	if c.directive.isAsync && c.serial == "" {
		c.directive.wait()
		execute.AsyncLoop(c.directive.queue, c.directive.after, c.loop.Place, c.within)
		return outcome
	}
	c.fields.SetZero()
	for _, cell := range c.cells {
		cell.Elem().SetZero()
	}
	for _, own := range c.copies {
		own.forget()
	}
	c.progress, c.launch.Read, c.launch.Reduced = progress{}, c.launch.Read[:0], c.launch.Reduced[:0]
	c.calls.Put(c)
	return outcome
}

// decide makes the plan. It returns why the serial loop must run, or "".
func (c *Call) decide() (serial string) {
	if c.loop.IsIndependent {
		c.plan = c.analysis().Trusting()
		return c.plan.Serial
	}
	for i, own := range c.copies {
		overlaps := func(other *copies) bool { return other.Operator != "" && other.span().Overlaps(own.span()) }
		if own.Operator != "" &&
			(slices.ContainsFunc(c.copies[:i], overlaps) || slices.ContainsFunc(c.launch.Read, own.span().Overlaps)) {
			return "a reduction shares memory with a bound or another variable"
		}
	}
	c.plan = c.analysis().Plan(&c.launch)
	switch {
	case c.plan.Serial != "":
	case c.plan.IsLight && c.setting.SharesMemory():
		return c.plan.Doubt + ", and the loop is too light to repay guarding that"
	case c.plan.Inspector != nil && c.items() > depend.MaxItems:
		return c.plan.Doubt + ", and there are too many iterations to inspect"
	}
	return c.plan.Serial
}

func (c *Call) fetch(number []byte) {
	if c.setting.SharesMemory() {
		raise(execute.Drain())
	} else {
		fetch(c.loop.Place, number)
	}
}

// fetchData prepares for the serial loop: what kernels wrote of its data comes back from the device.
func (c *Call) fetchData() {
	raise(execute.Drain())
	if c.setting.SharesMemory() {
		return
	}
	data := execute.At(c.loop.Place, c.data...)
	raise(data.Update())
	c.sendBack = func() {
		for i := range data.Clauses {
			data.Clauses[i].Motion = execute.Device
		}
		raise(data.Update())
	}
}

// within runs the loop in the region of its own data clauses.
func (c *Call) within(ctx context.Context) error {
	if len(c.directive.data) == 0 {
		return c.run(ctx)
	}
	region, err := c.directive.onDevice().Begin()
	if err != nil {
		return err
	}
	return errors.Join(c.run(ctx), region.End())
}

func (c *Call) start(ctx context.Context, k *execute.Kernel, fields reflect.Value) error {
	return c.setting.Run(ctx, k, c.global, c.group, fields, c.iteration)
}

func (c *Call) run(ctx context.Context) error {
	if c.iterations == 0 {
		return nil
	}
	if c.plan.Inspector != nil {
		if err := c.inspect(); err != nil || c.serial != "" {
			return err
		}
	}
	if c.plan != c.latestPlan {
		c.latestPlan, c.latestKernel = c.plan, c.code.With(c.plan.Changes)
	}
	err := c.start(ctx, c.latestKernel, c.fields)
	isTied := false
	for _, own := range c.copies {
		isTied = own.combine() || isTied
	}
	if (isTied || err != nil && c.analysis().RefusesNaN) && !c.analysis().HasStores {
		c.serial = "a NaN or the sign of a zero makes a minimum or maximum depend on the order"
		return nil
	}
	for _, own := range c.copies {
		err = errors.Join(err, own.store(c))
	}
	return err
}

// runDry looks for the fault that the serial loop has met, and changes nothing.
func (c *Call) runDry() {
	c.files = c.Files
	if c.serial != "" || c.iterations == 0 {
		return
	}
	if c.plan.Inspector != nil {
		c.findings = c.inspect()
	} else if changes, ok := c.analysis().DryRun(); ok {
		c.findings = c.start(context.Background(), c.code.With(changes), c.fields)
	}
}

// maxCells bounds the inspector's table, at 768 MiB.
const maxCells = 1 << 25

// inspect sets c.serial unless the iterations prove to be independent. It changes nothing else.
func (c *Call) inspect() error {
	inspector := c.code.Inspector().With(c.plan.Inspector)
	expected := min(c.plan.Numbers, min(c.iterations, maxCells/c.plan.Inspected+1)*c.plan.Inspected, maxCells/2)
	for size := 2 << bits.Len(uint(max(expected-1, 0))); ; size *= 4 {
		table, fields := make(depend.Table, min(size, maxCells)+1), reflect.New(inspector.Fields()).Elem()
		reflect.NewAt(c.code.Fields(), unsafe.Pointer(fields.UnsafeAddr())).Elem().Set(c.fields)
		*(*depend.Table)(fields.Field(c.next).Addr().UnsafePointer()) = table
		err := c.start(context.Background(), inspector, fields)
		for _, own := range c.copies {
			own.reset()
		}
		switch {
		case table.HasConflict():
			c.serial = c.plan.Doubt + ", and the inspector has seen it"
			return nil
		case !table.IsFull():
			return err
		case size >= maxCells:
			c.serial = c.plan.Doubt + ", and there are too many elements to inspect"
			return nil
		}
	}
}
