// Package specialize keeps the code that a device has compiled for a kernel's launches, and decides how far the next
// compilation is specialised.
package specialize

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

const (
	maxFamilies = 16 // combinations of image formats and samplers that a kernel keeps code for
	maxVariants = 32 // kept at once in a family
)

// Set is a kernel's variants. It may be used from many goroutines.
type Set[Code any] struct {
	Kernel     *ir.Kernel
	Level      check.Level
	Passes     pass.Options
	Specialise bool // on sizes and integer arguments
	// Describe, if it is not nil, appends whatever else of a launch the device's code depends on.
	Describe func(numbers []uint64, l *launch.Launch, grouped bool) []uint64
	Build    func(Request) (Code, error)
	Free     func(Code)

	mu       sync.Mutex
	families map[string]*kept[Code] // by lower.Key
}

// Request is what to compile.
type Request struct {
	*pass.Unit                // of ir.StageCore
	Grouped    bool           // the kernel uses its groups, so Facts has their size
	Launch     *launch.Launch // one of those that the code is to serve
}

// Variant is code for some of a kernel's launches.
type Variant[Code any] struct {
	Code Code

	*choice
	free  func(Code)
	users atomic.Int32 // launches, and the set while it keeps it
}

// Release lets go of the variant.
func (v *Variant[Code]) Release() {
	if v.users.Add(-1) == 0 {
		v.free(v.Code)
	}
}

type kept[Code any] struct {
	*family
	variants []*Variant[Code] // oldest first, which is also the most specialised
	latest   []uint64
}

// For returns code that suits a prepared launch. The caller releases it.
func (s *Set[Code]) For(l *launch.Launch) (v *Variant[Code], err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.recoverInto(&err)
	f, err := s.familyFor(l)
	if err != nil {
		return nil, err
	}
	f.latest = s.describe(f.family, l, f.latest[:0])
	if i := slices.IndexFunc(f.variants, func(v *Variant[Code]) bool { return v.suits(f.latest) }); i >= 0 {
		v = f.variants[i]
	} else if v, err = s.add(f, l); err != nil {
		return nil, err
	}
	v.users.Add(1)
	return v, nil
}

// Inspect hands to look what would be compiled for a launch if it were the first. It keeps nothing.
func (s *Set[Code]) Inspect(l *launch.Launch, look func(Request) error) (err error) {
	if l, err = l.Prepared(s.Kernel); err != nil {
		return err
	}
	defer s.recoverInto(&err)
	f, err := s.newFamily(l)
	if err != nil {
		return err
	}
	return look(f.request(s.Passes, f.choose(s.describe(f, l, nil)), l))
}

// Clear frees the code, once the launches that use it have ended.
func (s *Set[Code]) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clear()
}

func (s *Set[Code]) clear() {
	for _, f := range s.families {
		for _, v := range f.variants {
			v.Release()
		}
	}
	s.families = nil
}

func (s *Set[Code]) familyFor(l *launch.Launch) (*kept[Code], error) {
	key := lower.Key(s.Kernel, l)
	if s.families[key] == nil {
		f, err := s.newFamily(l)
		if err != nil {
			return nil, err
		}
		if s.families == nil || len(s.families) == maxFamilies {
			s.clear()
			s.families = map[string]*kept[Code]{}
		}
		s.families[key] = &kept[Code]{family: f}
	}
	return s.families[key], nil
}

func (s *Set[Code]) newFamily(l *launch.Launch) (*family, error) {
	program, err := lower.KernelWith(s.Passes, s.Kernel, l, s.Level)
	if err != nil {
		return nil, err
	}
	opt.ReadStructArguments(program.Func, s.Kernel)
	return newFamily(s.Kernel, program.Func, s.Specialise), nil
}

func (s *Set[Code]) describe(f *family, l *launch.Launch, numbers []uint64) []uint64 {
	if numbers = f.describe(l, numbers); s.Describe != nil {
		numbers = s.Describe(numbers, l, f.grouped)
	}
	return numbers
}

func (s *Set[Code]) add(f *kept[Code], l *launch.Launch) (v *Variant[Code], err error) {
	v = &Variant[Code]{choice: f.choose(f.latest), free: s.Free}
	if v.Code, err = s.Build(f.request(s.Passes, v.choice, l)); err != nil {
		return nil, err
	}
	if len(f.variants) == maxVariants {
		f.variants[0].Release()
		f.variants = slices.Delete(f.variants, 0, 1)
	}
	v.users.Store(1)
	f.variants, f.previous = append(f.variants, v), v.description
	f.compiled++
	return v, nil
}

// recoverInto keeps a bug in the compiler from ending the program that uses it.
func (s *Set[Code]) recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case launch.Refusal:
		*err = launch.Refusef("kernel %q: %v", s.Kernel.Name, cause)
	default:
		*err = fmt.Errorf("internal error compiling kernel %q: %v\nplease report this with the kernel's source and its launch\n%s",
			s.Kernel.Name, cause, debug.Stack())
	}
}
