package outlined

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/typekey"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// Loop is a "parallel loop".
type Loop struct {
	// Kernels has one for each instance of the function that holds the loop.
	Kernels []Kernel
	// IsTiled says that each work-item runs many iterations, and takes a tiling after its spans.
	IsTiled bool
	// Counters has the name of each span's, or "" if findings cannot tell its value.
	Counters []string

	prepared sync.Map // from the instance's reflect.Type
}

// Kernel is a loop's body, with all that it calls.
type Kernel struct {
	Instance string // the key of the type arguments
	Source   string
	Files    map[string]string
	// Fields is a nil pointer to a struct like the kernel's. Its fields take the spans, the tiling, the launch's
	// arguments, and what Globals returns.
	Fields  any
	Globals func() []any
}

type prepared struct {
	*Kernel
	fields reflect.Type
	code   *execute.Kernel
}

// Instance stands for a function's type arguments, which are the parameters of F.
func Instance[F any]() reflect.Type { return reflect.TypeFor[F]() }

func (l *Loop) prepare(place string, t reflect.Type) *prepared {
	if known, ok := l.prepared.Load(t); ok {
		return known.(*prepared)
	}
	key := typekey.OfParameters(t)
	i := slices.IndexFunc(l.Kernels, func(k Kernel) bool { return k.Instance == key })
	if i < 0 {
		raise(fmt.Errorf("%s: the loop has no kernel for the type arguments in %s: call its function directly with them, and kiln go will make one or say why it cannot", place, t))
	}
	p := &prepared{Kernel: &l.Kernels[i], fields: reflect.TypeOf(l.Kernels[i].Fields).Elem()}
	p.code = execute.NewKernel(golang.Outlined{Name: place, Source: p.Source, Files: p.Files}, p.fields)
	known, _ := l.prepared.LoadOrStore(t, p)
	return known.(*prepared)
}

// Run runs the loop over spans, outermost first. An argument is a value for the kernel's next field, or an [Own].
func (l *Loop) Run(d Directive, instance reflect.Type, spans []Span, args ...any) {
	p := l.prepare(d.place, instance)
	args = append(args, p.Globals()...)
	// The host may go on to change the variables themselves, such as by swapping a struct's slices, or to read them.
	d.isAsync = d.isAsync && !slices.ContainsFunc(args, func(arg any) bool {
		_, isOwn := arg.(Own)
		return isOwn || reflect.TypeOf(arg).Kind() == reflect.Pointer
	})
	d.perform(func() error {
		if len(d.data) == 0 {
			return l.launch(p, d.place, spans, args)
		}
		region, err := execute.Begin(d.place, d.data)
		if err != nil {
			return err
		}
		return errors.Join(l.launch(p, d.place, spans, args), region.End())
	})
}

func (l *Loop) launch(p *prepared, place string, spans []Span, args []any) error {
	counts, err := countsOf(spans)
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	} else if slices.Contains(counts, 0) {
		return nil
	}
	fields := filler{all: reflect.New(p.fields).Elem()}
	for _, s := range spans {
		fields.addInts(s.First, s.Step, s.Count)
	}
	shape := spread(counts)
	if l.IsTiled {
		t := tile(counts, ownBytes(args))
		shape = t.shape
		fields.addInts(t.tiles, t.perItem, t.segments, t.length)
	}
	var reductions []copies
	for _, arg := range args {
		own, isOwn := arg.(Own)
		if !isOwn {
			fields.add(reflect.ValueOf(arg))
			continue
		}
		c, err := own.multiply(place, shape.global[0]*shape.global[1])
		if err != nil {
			return err
		}
		fields.add(c.all)
		fields.addInts(c.one.Len(), c.used)
		if own.Operator != "" {
			reductions = append(reductions, c)
		}
	}
	iteration := func(id [3]uint64) string { return spellIteration(l.Counters, spans, id) }
	err = p.code.Run(shape.global, shape.group, fields.all.Addr().UnsafePointer(), iteration)
	for _, c := range reductions {
		err = errors.Join(err, c.reduce(place))
	}
	return err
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

// Fetch brings up to date what a pointer points to, for the host to work out a loop's bounds from.
func Fetch(place string, pointer any) {
	raise(execute.Drain())
	raise(execute.Update(place, []execute.Clause{{Motion: execute.Written, Name: "the loop's bound", Value: pointer}}))
}

// OnHost prepares for a loop whose "if" clause is false: what kernels wrote of its data comes back from the device.
// The function that it returns sends that there again.
func (l *Loop) OnHost(place string, instance reflect.Type, args ...any) (done func()) {
	args = append(args, l.prepare(place, instance).Globals()...)
	move := func(motion execute.Motion) {
		var clauses []execute.Clause
		for _, arg := range args {
			if own, isOwn := arg.(Own); isOwn {
				arg = own.elements().Interface()
			}
			if kind := reflect.TypeOf(arg).Kind(); kind == reflect.Slice || kind == reflect.Pointer {
				clauses = append(clauses, execute.Clause{Motion: motion, Name: "the loop's data", Value: arg})
			}
		}
		raise(execute.Update(place, clauses))
	}
	raise(execute.Drain())
	move(execute.Written)
	return func() { move(execute.Device) }
}
