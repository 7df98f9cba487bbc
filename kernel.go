package kiln

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/escape"
	"github.com/kiln/kiln/work"
)

// Kernel is a function together with its arguments: a value of a struct type whose source was given to [Register]
// or [Offer], or what [Program.Kernel] returns.
type Kernel interface {
	// Run is the work of one work-item. kiln runs what it compiles from this method's source, and calls the method
	// itself only with KILN_DEVICE=go.
	Run(it work.Item)
}

// Register says where the source of a kernel type is. Call it from an init function, with an [embed.FS] that holds
// the Go file which declares the type, and those of the helpers that it calls. It does what [Offer] does for the
// package that declares K, and has [Check] compile K. K may be a pointer to the struct, as it must if Run has a pointer
// receiver: a launch still copies the struct, so such a Run may not write the fields.
//
// The kernel is compiled by its first launch or by [Check], which return its mistakes as findings. One is that the
// files do not declare K as the program has it, because the wrong ones were embedded. Registering K again with the
// same embed.FS does nothing; any other tree may have changed, and is read again.
func Register[K Kernel](source fs.FS) {
	t := reflect.TypeFor[K]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	registered.Lock()
	defer registered.Unlock()
	files := golang.NewSource(source)
	if old := registrationOf(t); old != nil && old.source == files {
		return
	}
	offerKernel(callersOffer(files), t)
	if !slices.Contains(registered.order, t) {
		registered.order = append(registered.order, t)
	}
	setRegistration(t, newRegistration(t, files))
}

// Check compiles every registered kernel, and returns their mistakes as findings. One test can so stand for all:
//
//	func TestKernels(t *testing.T) {
//		if err := kiln.Check(); err != nil {
//			t.Fatal(err)
//		}
//	}
func Check() error {
	registered.Lock()
	types := slices.Clone(registered.order)
	registered.Unlock()
	var all []error
	for _, t := range types {
		k, err := lookUp(t, nil)
		if err == nil {
			_, err = lower.Kernel(k.Kernel.Kernel, nil, check.Safe)
		}
		all = append(all, err)
	}
	return errors.Join(all...)
}

var registered = struct {
	// byType is by the address of each reflect.Type. It is replaced and never changed, so launches need no lock.
	byType atomic.Pointer[map[*byte]*registration]
	sync.Mutex
	order []reflect.Type
}{}

type registration struct {
	source   *golang.Source // nil if the kernel was only offered
	compile  func() (*goKernel, error)
	variants *variants
}

func newRegistration(t reflect.Type, source *golang.Source) *registration {
	compile := func() (*golang.Kernel, diagnostics) { return golang.Compile(t, source) }
	return &registration{source, newGoKernel(compile, t), newVariants(t, source)}
}

func registrationOf(t reflect.Type) *registration {
	if byType := registered.byType.Load(); byType != nil {
		return (*byType)[escape.Word(t)]
	}
	return nil
}

// setRegistration needs the lock.
func setRegistration(t reflect.Type, r *registration) {
	byType := map[*byte]*registration{}
	if old := registered.byType.Load(); old != nil {
		byType = maps.Clone(*old)
	}
	byType[escape.Word(t)] = r
	registered.byType.Store(&byType)
}

// goKernel is a compiled kernel type.
type goKernel struct {
	*golang.Kernel
	code      *code
	forSlabs  func() *code // gives that of its ForSlabs, or nil
	size      uintptr      // of its struct
	isDirect  bool         // as in package escape
	accessors []use        // by slot: what each does with any buffer
}

type diagnostics = source.Diagnostics

// newGoKernel returns a function that compiles a kernel with the struct type t when it is first called.
func newGoKernel(compile func() (*golang.Kernel, diagnostics), t reflect.Type) func() (*goKernel, error) {
	return sync.OnceValues(func() (*goKernel, error) {
		compiled, mistakes := compile()
		if compiled == nil {
			return nil, compileError(mistakes)
		}
		if err := chooseSubGroupSize(compiled); err != nil {
			return nil, err
		}
		k := &goKernel{Kernel: compiled, code: newCode(compiled.Kernel), size: t.Size(), isDirect: escape.IsDirect(t)}
		k.accessors = make([]use, len(k.Slots))
		k.forSlabs = sync.OnceValue(func() *code {
			if kernel := k.ForSlabs(); kernel != nil {
				return newCode(kernel)
			}
			return nil
		})
		for i, slot := range k.Slots {
			if slot.Kind == golang.Accessor {
				k.accessors[i] = reflect.Zero(slot.Type).Interface().(accessor).use()
				k.accessors[i].param, k.accessors[i].name = slot.Param, k.Name+"."+slot.Name
			}
		}
		k.code.calls.New = func() any { return k.newCall() }
		return k, nil
	})
}

// chooseSubGroupSize gives the environment's to a kernel that requires none.
func chooseSubGroupSize(k *golang.Kernel) error {
	size := os.Getenv("KILN_SUB_GROUP_SIZE")
	if size == "" || k.SubGroupSize != 0 || !k.HasSubGroups() {
		return nil
	}
	options, err := opencl.ParseOptions(opencl.SubGroupOption + size)
	if err != nil {
		return fmt.Errorf("kiln: KILN_SUB_GROUP_SIZE: %w", err)
	}
	k.SubGroupSize = options.SubGroupSize
	return nil
}

// unregistered has the compilers of kiln's own kernels and of outlined loops, which Check leaves out.
var unregistered sync.Map

// compileOnce returns the kernel that compile made of a key and a struct type when it first saw that key.
func compileOnce[K comparable](
	key K, t reflect.Type, compile func(K, reflect.Type) (*golang.Kernel, diagnostics),
) (*goKernel, error) {
	compiler, found := unregistered.Load(key)
	if !found {
		first := newGoKernel(func() (*golang.Kernel, diagnostics) { return compile(key, t) }, t)
		compiler, _ = unregistered.LoadOrStore(key, first)
	}
	return compiler.(func() (*goKernel, error))()
}

// lookUp compiles a kernel for the struct at an address, which is nil if the kernel is only checked.
func lookUp(t reflect.Type, given unsafe.Pointer) (*goKernel, error) {
	switch r := registrationOf(t); {
	case r != nil && r.variants != nil && given != nil:
		return r.variants.lookUp(given)
	case r != nil:
		return r.compile()
	case !golang.IsOffered(t):
		return nil, errUnregistered(t)
	}
	registered.Lock()
	if registrationOf(t) == nil {
		setRegistration(t, newRegistration(t, nil))
	}
	registered.Unlock()
	return lookUp(t, given)
}

func errUnregistered(t reflect.Type) error {
	if t.Name() == "" {
		return fmt.Errorf("kiln: kernel %s has no name: declare it as a type, and register that", t)
	}
	return fmt.Errorf("kiln: kernel %s is not registered, nor declared at the top level of offered source: %s", t,
		golang.OfferAdvice(t.PkgPath()))
}

// code is a kernel in any language, with what each device has made of it.
type code struct {
	kernel *ir.Kernel
	calls  sync.Pool
	mu     sync.Mutex
	loaded map[setting]device.Executable
}

// setting is what queues that can share code have in common.
type setting struct {
	device device.Info
	checks check.Level
}

func newCode(kernel *ir.Kernel) *code {
	return &code{kernel: kernel, loaded: map[setting]device.Executable{}}
}

// on returns the executable for a queue. It is good for as long as c is reachable.
func (c *code) on(q *Queue) (device.Executable, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded[q.setting] == nil {
		executable, err := q.device.device.Load(c.kernel, q.setting.checks)
		if err != nil {
			return nil, err
		}
		c.loaded[q.setting] = executable
		runtime.AddCleanup(c, device.Executable.Release, executable)
	}
	return c.loaded[q.setting], nil
}
