package outlined

// One execution of a loop: its kernel's fields, the plan that makes it right, and its launches.

import (
	"errors"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/depend"
)

type call struct {
	*Loop
	*prepared
	place string
	spans []Span

	ndrange
	iterations int
	fields     filler
	copies     []*copies
	plan       *depend.Plan
	// serial says why the serial loop must run after all, where only a launch could show that.
	serial string
}

// decide fills the fields and makes the plan. It returns why the serial loop must run, or "".
func (c *call) decide(args []any) (serial string) {
	counts, ok := countsOf(c.spans)
	c.iterations, c.plan = product(counts), &depend.Plan{}
	switch {
	case c.Serial != "":
		return c.Serial
	case !ok:
		return "its counter overflows, or never reaches its bound"
	case slices.ContainsFunc(args, func(arg any) bool { return arg == nil || arg == Shared{} }):
		return "it uses a package variable that is not initialised yet"
	case c.iterations == 0:
		return ""
	}
	launch := c.fill(counts, args)
	if c.IsIndependent {
		c.plan = c.analysis().Trusting()
		return c.plan.Serial
	}
	for i, own := range c.copies {
		overlaps := func(other *copies) bool { return other.Operator != "" && other.span().Overlaps(own.span()) }
		if own.Operator != "" &&
			(slices.ContainsFunc(c.copies[:i], overlaps) || slices.ContainsFunc(launch.Read, own.span().Overlaps)) {
			return "a reduction shares memory with a bound or another variable"
		}
	}
	c.plan = c.analysis().Plan(launch)
	switch {
	case c.plan.Serial != "":
	case c.plan.IsLight && execute.Default().SharesMemory():
		return c.plan.Doubt + ", and the loop is too light to repay guarding that"
	case c.plan.Inspector != nil && c.items() > depend.MaxItems:
		return c.plan.Doubt + ", and there are too many iterations to inspect"
	}
	return c.plan.Serial
}

func (c *call) fill(counts []int, args []any) *depend.Launch {
	c.fields, c.ndrange = filler{all: reflect.New(c.code.Fields()).Elem()}, spread(counts)
	for _, s := range c.spans {
		c.fields.addInts(s.First, s.Step, s.Count)
	}
	if c.IsTiled {
		t := tile(counts, ownBytes(args))
		c.ndrange = t.ndrange
		c.fields.addInts(t.tiles, t.perItem, t.segments, t.length)
	}
	launch := &depend.Launch{Fields: c.fields.all.Addr().UnsafePointer(), Fetch: c.fetch}
	read := func(pointer any) reflect.Value {
		v := reflect.ValueOf(pointer)
		if v.Elem().Kind() <= reflect.Complex128 {
			launch.Read = append(launch.Read, depend.Span{Start: v.Pointer(), Size: int64(v.Elem().Type().Size())})
		}
		return v.Elem()
	}
	for _, arg := range args {
		switch arg := arg.(type) {
		case Bounds:
			for _, pointer := range arg {
				read(pointer)
			}
		case Shared:
			c.fields.add(read(arg.Variable))
		case Own:
			own := arg.multiply(c.place, c.items())
			c.copies = append(c.copies, own)
			c.fields.add(own.all)
			c.fields.addInts(own.one.Len(), own.used)
			if arg.IsShared {
				launch.Reduced = append(launch.Reduced, own.span())
			}
		default:
			c.fields.add(reflect.ValueOf(arg))
		}
	}
	return launch
}

func (c *call) fetch(number []byte) {
	if execute.Default().SharesMemory() {
		raise(execute.Drain())
	} else {
		Fetch(c.place, number)
	}
}

// within runs the loop in the region of its own data clauses.
func (c *call) within(data []execute.Clause) error {
	if len(data) == 0 {
		return c.run()
	}
	region, err := execute.At(c.place, data...).Begin()
	if err != nil {
		return err
	}
	return errors.Join(c.run(), region.End())
}

func (c *call) launch(k *execute.Kernel, fields reflect.Value) error {
	return k.Run(c.global, c.group, fields, func(id [3]uint64) string { return spellIteration(c.Counters, c.spans, id) })
}

func (c *call) run() error {
	if c.iterations == 0 {
		return nil
	}
	if c.plan.Inspector != nil {
		if err := c.inspect(); err != nil || c.serial != "" {
			return err
		}
	}
	err := c.launch(c.code.With(c.plan.Changes), c.fields.all)
	isTied := false
	for _, own := range c.copies {
		isTied = own.combine() || isTied
	}
	if (isTied || err != nil && len(c.plan.Changes) > 0) && !c.analysis().HasStores {
		c.serial = "a NaN or the sign of a zero makes a minimum or maximum depend on the order"
		return nil
	}
	for _, own := range c.copies {
		err = errors.Join(err, own.store(c.place))
	}
	return err
}

// maxCells bounds the inspector's table, at 768 MiB.
const maxCells = 1 << 25

// inspect sets c.serial unless the iterations prove to be independent. It changes nothing else.
func (c *call) inspect() error {
	inspector := c.code.Inspector().With(c.plan.Inspector)
	expected := min(c.plan.Numbers, min(c.iterations, maxCells/c.plan.Inspected+1)*c.plan.Inspected, maxCells/2)
	for size := 2 << bits.Len(uint(max(expected-1, 0))); ; size *= 4 {
		table, fields := make(depend.Table, min(size, maxCells)+1), reflect.New(inspector.Fields())
		reflect.NewAt(c.code.Fields(), fields.UnsafePointer()).Elem().Set(c.fields.all)
		last := filler{fields.Elem(), c.fields.next}
		last.add(reflect.ValueOf(table))
		err := c.launch(inspector, fields.Elem())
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

// filler sets a struct's fields in order, from values of other types with the same layout.
type filler struct {
	all  reflect.Value
	next int
}

func (f *filler) take() unsafe.Pointer {
	f.next++
	return f.all.Field(f.next - 1).Addr().UnsafePointer()
}

func (f *filler) add(v reflect.Value) {
	reflect.NewAt(v.Type(), f.take()).Elem().Set(v)
}

func (f *filler) addInts(values ...int) {
	for _, v := range values {
		*(*int)(f.take()) = v
	}
}
