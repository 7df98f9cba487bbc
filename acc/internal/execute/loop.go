package execute

// Outlined loops and their directives, which use the default device.

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// defaults has a target for each setting of the environment, which a test may change.
var defaults sync.Map

// Default returns the target of the default device.
func Default() Target {
	setting := [2]string{os.Getenv("KILN_DEVICE"), os.Getenv("KILN_CHECKS")}
	if t, found := defaults.Load(setting); found {
		return t.(Target)
	}
	q, err := kiln.NewQueue()
	if err != nil {
		return Unusable(err)
	}
	t := On(q)
	defaults.Store(setting, t)
	return t
}

// At returns a directive for the default device.
func At(place string, clauses ...Clause) Directive { return Directive{Default(), place, clauses} }

// Log writes a line, if KILN_LOG asks for those of directives.
func Log(format string, args ...any) {
	if output := registry.Log(registry.LogAcc); output != nil {
		_, _ = fmt.Fprintf(output, "acc: "+format+"\n", args...)
	}
}

// Kernel is an outlined loop. It is compiled when it first runs.
type Kernel struct {
	loop   golang.Outlined
	fields reflect.Type
	// Inspector returns the kernel that inspects this one's accesses.
	Inspector func() *Kernel

	mu       sync.Mutex
	variants []*Kernel
}

// NewKernel takes a loop, and the struct type of its arguments.
func NewKernel(loop golang.Outlined, fields reflect.Type) *Kernel {
	inspector := sync.OnceValue(func() *Kernel { return NewKernel(depend.Inspector(loop, fields)) })
	return &Kernel{loop: loop, fields: fields, Inspector: inspector}
}

// Fields is the type of its arguments.
func (k *Kernel) Fields() reflect.Type { return k.fields }

// With returns the kernel with some changes.
func (k *Kernel) With(changes golang.Changes) *Kernel {
	if len(changes) == 0 {
		return k
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, v := range k.variants {
		if maps.Equal(v.loop.Changes, changes) {
			return v
		}
	}
	v := &Kernel{loop: k.loop, fields: k.fields}
	v.loop.Changes, k.variants = changes, append(k.variants, v)
	return v
}

// Run launches the loop, and waits for it.
func (k *Kernel) Run(global, group [3]int, fields reflect.Value, iteration func(id [3]uint64) string) error {
	t := Default()
	if t.err != nil {
		return t.err
	}
	over, start := kiln.Range3(global[0], global[1], global[2]).Group(group[0], group[1], group[2]), time.Now()
	err := t.queue.Run(context.Background(), over, golang.OutlinedCall{Loop: &k.loop, Args: fields, Iteration: iteration})
	if registry.Log(registry.LogAcc) != nil {
		what := "loop"
		if slices.Contains(slices.Collect(maps.Values(k.loop.Changes)), golang.Inspect) {
			what = "inspect loop"
		}
		Log("%s %s on %s with %d work-items in %v", what, k.loop.Name, t.queue.Device().ID,
			global[0]*global[1]*global[2], time.Since(start).Round(time.Microsecond))
	}
	return err
}
