package outlined

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/acc/outlined/variables"
	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/directive/typekey"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// Loop is a "parallel loop".
type Loop struct {
	// Kernels has one for each instance of the function that holds the loop.
	Kernels []Kernel
	// IsTiled says that each work-item runs many iterations, and takes a tiling after its spans.
	IsTiled bool
	// IsIndependent says that the iterations need no test: the user has said so, or they run in order.
	IsIndependent bool
	// Serial says why the serial loop must always run, if it must.
	Serial string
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

// Shared is an argument that fills a field with the value of a variable, which the loop could reach through a pointer.
type Shared struct{ Variable any }

// Bounds is an argument that fills no field. It points to the numbers that the spans were worked out from.
type Bounds []any

// Add adds a pointer.
func (b *Bounds) Add(pointer any) { *b = append(*b, pointer) }

// Global returns the address of another package's variable, or nil if that has not been initialised yet.
func Global(name string) any { return variables.Find(name) }

// prepared is a kernel whose loop has been reached.
type prepared struct {
	*Kernel
	code     *execute.Kernel
	analysis func() *depend.Analysis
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
		raise(fmt.Errorf("%s: the loop has no kernel for the type arguments in %s: "+
			"call its function directly with them, and kiln go will make one or say why it cannot", place, t))
	}
	k := &l.Kernels[i]
	loop, mistakes := golang.ParseOutlined(golang.Outlined{Name: place, Source: k.Source, Files: k.Files})
	if loop.Entry == nil {
		raise(errors.New(mistakes.String()))
	}
	known, _ := l.prepared.LoadOrStore(t, &prepared{
		Kernel: k, code: execute.NewKernel(loop, reflect.TypeOf(k.Fields).Elem()),
		analysis: sync.OnceValue(func() *depend.Analysis { return depend.Analyse(loop.Entry) }),
	})
	return known.(*prepared)
}

// Run runs the loop over spans, outermost first. An argument is a value for the kernel's next field, or an [Own], a
// [Shared] or [Bounds]. If Run returns false, it has changed nothing, and the caller must run the serial loop.
func (l *Loop) Run(d Directive, instance reflect.Type, spans []Span, args ...any) (hasRun bool) {
	c := &call{Loop: l, prepared: l.prepare(d.place, instance), place: d.place, spans: spans}
	args = append(args, c.Globals()...)
	// The host may go on to change the variables themselves, such as by swapping a struct's slices, or to read them.
	d.isAsync = d.isAsync && !slices.ContainsFunc(args, func(arg any) bool {
		_, isOwn := arg.(Own)
		return isOwn || dataOf(arg).Kind() == reflect.Pointer
	})
	if !d.isAsync {
		d.perform(func() error { return nil }) // which waits for the queues, before the plan reads the data
	}
	serial := c.decide(args)
	if serial == "" {
		d.isAsync = d.isAsync && c.plan.Inspector == nil
		d.perform(func() error { return c.within(d.data) })
		if !d.isAsync {
			serial = c.serial
		}
	}
	if serial != "" {
		execute.Log("loop %s runs in order: %s", d.place, serial)
	}
	return serial == ""
}

// dataOf returns what an argument stands for.
func dataOf(arg any) reflect.Value {
	switch arg := arg.(type) {
	case Own:
		return arg.elements()
	case Shared:
		return reflect.Indirect(reflect.ValueOf(arg.Variable))
	}
	return reflect.ValueOf(arg)
}

// Fetch brings up to date what a pointer points to, for the host to work out a loop's bounds from. It returns pointer.
func Fetch(place string, pointer any) any {
	raise(execute.Drain())
	raise(execute.At(place, execute.Clause{Motion: execute.Written, Name: "the loop's bound", Value: pointer}).Update())
	return pointer
}

// OnHost prepares for the serial loop: what kernels wrote of its data comes back from the device. The function that it
// returns sends that there again.
func (l *Loop) OnHost(place string, instance reflect.Type, args ...any) (done func()) {
	var clauses []execute.Clause
	for _, arg := range append(args, l.prepare(place, instance).Globals()...) {
		if v := dataOf(arg); v.Kind() == reflect.Slice || v.Kind() == reflect.Pointer {
			clauses = append(clauses, execute.Clause{Motion: execute.Written, Name: "the loop's data", Value: v.Interface()})
		}
	}
	raise(execute.Drain())
	raise(execute.At(place, clauses...).Update())
	return func() {
		for i := range clauses {
			clauses[i].Motion = execute.Device
		}
		raise(execute.At(place, clauses...).Update())
	}
}
