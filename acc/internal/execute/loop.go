package execute

// Outlined loops and their directives, which use the default device.

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/golang"
)

// defaults has a target for each setting of the environment, which a test may change.
var defaults sync.Map

func onDefault(use func(*Target) error) error {
	setting := [2]string{os.Getenv("KILN_DEVICE"), os.Getenv("KILN_CHECKS")}
	t, found := defaults.Load(setting)
	if !found {
		q, err := kiln.NewQueue()
		if err == nil {
			t, err = On(q)
		}
		if err != nil {
			return err
		}
		defaults.Store(setting, t)
	}
	return use(t.(*Target))
}

// Begin is Target.Begin on the default device.
func Begin(place string, clauses []Clause) (r *Region, err error) {
	err = onDefault(func(t *Target) (err error) {
		r, err = t.Begin(place, clauses)
		return err
	})
	return r, err
}

// Enter is Target.Enter on the default device.
func Enter(place string, clauses []Clause) error {
	return onDefault(func(t *Target) error { return t.Enter(place, clauses) })
}

// Exit is Target.Exit on the default device.
func Exit(place string, finalize bool, clauses []Clause) error {
	return onDefault(func(t *Target) error { return t.Exit(place, finalize, clauses) })
}

// Update is Target.Update on the default device.
func Update(place string, clauses []Clause) error {
	return onDefault(func(t *Target) error { return t.Update(place, clauses) })
}

// Kernel is an outlined loop. It is compiled when it first runs.
type Kernel struct {
	loop golang.Outlined
	args reflect.Type
}

// NewKernel takes a loop, and the struct type of its arguments.
func NewKernel(loop golang.Outlined, args reflect.Type) *Kernel { return &Kernel{loop, args} }

// Run launches the loop with the struct that args points to, and waits for it.
func (k *Kernel) Run(global, group [3]int, args unsafe.Pointer, iteration func(id [3]uint64) string) error {
	return onDefault(func(t *Target) error {
		over, start := kiln.Range3(global[0], global[1], global[2]).Group(group[0], group[1], group[2]), time.Now()
		err := t.queue.Run(context.Background(), over, golang.OutlinedCall{Loop: &k.loop, Args: reflect.NewAt(k.args, args).Elem(), Iteration: iteration})
		if output := registry.Log(registry.LogAcc); output != nil {
			_, _ = fmt.Fprintf(output, "acc: loop %s on %s with %d work-items in %v\n", k.loop.Name, t.queue.Device().ID,
				global[0]*global[1]*global[2], time.Since(start).Round(time.Microsecond))
		}
		return err
	})
}
