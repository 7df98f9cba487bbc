package kiln

// Launches on the device "go", which calls a kernel's own Run method.

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/ordinary"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/escape"
)

// ordinaryCall is a copy of a kernel's struct. It is the executable of its one launch.
type ordinaryCall struct {
	kernel *goKernel
	fields reflect.Value
}

// callOf is the function of that name, for a launch on q's device.
func (q *Queue) callOf(k Kernel) (*call, error) {
	c, err := callOf(k)
	if q.device.ID != registry.Ordinary || err != nil || c.kernel == nil {
		return c, err
	}
	given := *escape.Hide(&k) // callOf has let its fields escape, or has made a stand-in
	if _, isLoop := given.(golang.OutlinedCall); isLoop {
		return c, nil
	}
	c.ordinary = &ordinaryCall{c.kernel, reflect.New(reflect.Indirect(reflect.ValueOf(given)).Type())}
	if c.standIn != nil {
		*(**byte)(c.ordinary.fields.UnsafePointer()) = unsafe.SliceData(c.standIn)
	} else {
		c.ordinary.fields.Elem().Set(reflect.Indirect(reflect.ValueOf(given)))
	}
	return c, nil
}

// Run lends each accessor its buffer's elements.
func (c *ordinaryCall) Run(ctx context.Context, l *launch.Launch) ([]check.Finding, error) {
	loans := map[*storage]*owner{}
	for i, slot := range c.kernel.Slots {
		if slot.Kind != golang.Accessor {
			continue
		} else if slot.Holder != golang.ParamFields {
			return nil, fmt.Errorf("kiln: with KILN_DEVICE=go an accessor cannot lie in an interface's struct or in a "+
				"package-level variable, as %s does: make it a field of the kernel", slot.Name)
		}
		field, memory := (**owner)(unsafe.Add(c.fields.UnsafePointer(), slot.Offset)), l.Args[slot.Param].Bytes
		s := (*field).storage
		if loans[s] == nil {
			elements := memory
			if ordinary.DetectsRaces { // and only in Go's own memory
				elements = slices.Clone(memory)
			}
			loans[s] = &owner{s, &elements}
		}
		if *field = loans[s]; ordinary.DetectsRaces && c.kernel.accessors[i].writes {
			defer copy(memory, *loans[s].lent)
		}
	}
	return ordinary.Run(ctx, c.kernel.code.kernel, l, c.fields.Interface().(Kernel).Run)
}

func (*ordinaryCall) Usage() launch.Usage { return launch.Usage{} }

func (*ordinaryCall) Release() {}

func lent[T any](o *owner) []T {
	if o == nil || o.lent == nil {
		panic("kiln: only a kernel can reach elements through an accessor: use Buffer.Host, Read or Write")
	}
	return elementsIn[T](*o.lent, o.count())
}

func lentAt[T any](o *owner, coordinates ...int) *T { return &lent[T](o)[o.index(coordinates)] }
