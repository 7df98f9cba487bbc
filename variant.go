package kiln

// A kernel with fields that are interfaces is compiled for the types that they hold.

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/sys/escape"
)

type variants struct {
	kernel reflect.Type
	source *golang.Source
	fields []reflect.StructField

	mu    sync.Mutex
	known atomic.Pointer[[]variant] // launches read it without the lock
}

type variant struct {
	types   []unsafe.Pointer // the first word of each interface
	compile func() (*goKernel, error)
}

// newVariants returns nil for a kernel that has only one.
func newVariants(t reflect.Type, source *golang.Source) *variants {
	if t.Kind() != reflect.Struct {
		return nil
	}
	isInterface := func(field reflect.StructField) bool { return field.Type.Kind() == reflect.Interface }
	v := &variants{kernel: t, source: source, fields: lists.Filter(slices.Collect(t.Fields()), isInterface)}
	if len(v.fields) == 0 {
		return nil
	}
	v.known.Store(new([]variant))
	return v
}

// lookUp returns the variant for the struct at an address.
func (v *variants) lookUp(given unsafe.Pointer) (*goKernel, error) {
	if found := v.find(given); found != nil {
		return found()
	}
	v.add(given)
	return v.find(given)()
}

func (v *variants) find(given unsafe.Pointer) func() (*goKernel, error) {
next:
	for _, known := range *v.known.Load() {
		for i, t := range known.types {
			if t != *(*unsafe.Pointer)(unsafe.Add(given, v.fields[i].Offset)) {
				continue next
			}
		}
		return known.compile
	}
	return nil
}

func (v *variants) add(given unsafe.Pointer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.find(given) != nil {
		return
	}
	var added variant
	var held []golang.Held
	for _, field := range v.fields {
		words := *(*[2]unsafe.Pointer)(unsafe.Add(given, field.Offset))
		added.types = append(added.types, words[0])
		if words[0] != nil {
			t := reflect.NewAt(field.Type, unsafe.Pointer(&words)).Elem().Elem().Type()
			held = append(held, golang.Held{Field: field.Name, Type: t, IsDirect: escape.IsDirect(t)})
		}
	}
	compile := func() (*golang.Kernel, diagnostics) { return golang.Compile(v.kernel, v.source, held...) }
	added.compile = newGoKernel(compile, v.kernel)
	v.known.Store(new(append(slices.Clip(*v.known.Load()), added)))
}
