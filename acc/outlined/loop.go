package outlined

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/acc/outlined/variables"
	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/directive/typekey"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// Loop is a "parallel loop".
type Loop struct {
	Place string // "FILE:LINE"
	// Kernels has one for each instance of the function that holds the loop.
	Kernels []Kernel
	Traits
	// Strands is how many running sums a float has in a short loop, on the host as in a launch.
	Strands int
	// IsTiled says that each work-item runs many iterations, and takes a tiling after its spans.
	IsTiled bool
	// IsIndependent says that the iterations need no test: the user has said so, or they run in order.
	IsIndependent bool
	// MustLaunch says that the serial loop cannot do what the clauses ask.
	MustLaunch bool
	// Serial says why the serial loop must always run, if it must.
	Serial string
	// Counters has the name of each span's, or "" if findings cannot tell its value. A "seq" loop has no spans.
	Counters []string

	prepared sync.Map // from the instance's reflect.Type
	// few is above the numbers of iterations for which the serial loop runs untimed. It is zero until the loop is reached.
	few      atomic.Int64
	contests [64]atomic.Pointer[contest] // by the bits in the number of iterations
}

// Traits holds for all the kernels of a loop.
type Traits = depend.Traits

// Kernel is a loop's body, with all that it calls.
type Kernel struct {
	Instance   string // the key of the type arguments
	Source     string
	Files      map[string]string
	OneAtATime bool // as in ir.Kernel
	// Fields is a nil pointer to a struct like the kernel's. Its fields take the spans, the tiling, the call's
	// arguments, and those that Globals passes.
	Fields  any
	Globals func(*Call)
}

// Global returns the address of another package's variable, or nil if that has not been initialised yet.
func Global(name string) any { return variables.Find(name) }

// prepared is a kernel whose loop has been reached.
type prepared struct {
	*Kernel
	code     *execute.Kernel
	analysis func() *depend.Analysis
	offsets  []uintptr // of its fields
	// usesVariables says that it reaches the host's variables themselves, which the host may go on to read or change.
	usesVariables bool
	calls         sync.Pool
}

// Instance stands for a function's type arguments, which are the parameters of F.
func Instance[F any]() reflect.Type { return reflect.TypeFor[F]() }

func (l *Loop) prepare(t reflect.Type) *prepared {
	if known, ok := l.prepared.Load(t); ok {
		return known.(*prepared)
	}
	key := typekey.OfParameters(t)
	i := slices.IndexFunc(l.Kernels, func(k Kernel) bool { return k.Instance == key })
	if i < 0 {
		raise(fmt.Errorf("%s: the loop has no kernel for the type arguments in %s: "+
			"call its function directly with them, and kiln go will make one or say why it cannot", l.Place, t))
	}
	k, fields := &l.Kernels[i], reflect.TypeOf(l.Kernels[i].Fields).Elem()
	loop, mistakes := golang.ParseOutlined(
		golang.Outlined{Name: l.Place, Source: k.Source, Files: k.Files, OneAtATime: k.OneAtATime})
	if loop.Entry == nil {
		raise(errors.New(mistakes.String()))
	}
	p := &prepared{
		Kernel: k, code: execute.NewKernel(loop, fields), usesVariables: l.IsTiled,
		analysis: sync.OnceValue(func() *depend.Analysis { return depend.Analyse(loop.Entry) }),
	}
	for field := range fields.Fields() {
		p.offsets = append(p.offsets, field.Offset)
		p.usesVariables = p.usesVariables || field.Type.Kind() == reflect.Pointer
	}
	p.calls.New = func() any { return newCall(l, p) }
	known, _ := l.prepared.LoadOrStore(t, p)
	return known.(*prepared)
}

// Fetch brings up to date what a pointer points to, for the host to work out a loop's bounds from.
func Fetch[T any](place string, pointer *T) {
	if !execute.IsDirect() {
		fetch(place, pointer)
	}
}

func fetch(place string, pointer any) {
	raise(execute.Drain())
	raise(execute.At(place, execute.Clause{Motion: execute.Written, Name: "the loop's bound", Value: pointer}).Update())
}
