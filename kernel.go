package kiln

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/work"
)

// Kernel is a function together with its arguments: a value of a struct type that was given to [Register], or what
// [Program.Kernel] returns.
type Kernel interface {
	// Run is the work of one work-item. kiln never calls this method, but runs what it compiles from its source.
	Run(it work.Item)
}

// Register says where the source of a kernel type is. Call it from an init function, with an [embed.FS] that holds
// the Go file which declares the type, and those of the helpers that it calls. It does what [Offer] does for the
// package that declares K, and has [Check] compile K. K may be a pointer to the struct, as it must if Run has a pointer
// receiver: a launch still copies the struct, so such a Run may not write the fields.
//
// The kernel is compiled by its first launch or by [Check], which return its mistakes as findings. One is that the
// files do not declare K as the program has it, because the wrong ones were embedded.
func Register[K Kernel](source fs.FS) {
	t := reflect.TypeFor[K]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	registered.Lock()
	defer registered.Unlock()
	files := golang.NewSource(source)
	offerKernel(callersOffer(files), t)
	if !slices.Contains(registered.order, t) {
		registered.order = append(registered.order, t)
	}
	registered.byType[t] = newGoKernel(func() (*golang.Kernel, diagnostics) { return files.Compile(t) })
}

// Check compiles every registered kernel, and returns their mistakes as findings. One test can so stand for all:
//
//	func TestKernels(t *testing.T) {
//		if err := kiln.Check(); err != nil {
//			t.Fatal(err)
//		}
//	}
func Check() error {
	registered.RLock()
	types := slices.Clone(registered.order)
	registered.RUnlock()
	var all []error
	for _, t := range types {
		k, err := lookUp(t)
		if err == nil {
			_, err = lower.Kernel(k.Kernel.Kernel, nil, check.Safe)
		}
		all = append(all, err)
	}
	return errors.Join(all...)
}

var registered = struct {
	sync.RWMutex
	byType map[reflect.Type]func() (*goKernel, error)
	order  []reflect.Type
}{byType: map[reflect.Type]func() (*goKernel, error){}}

// goKernel is a compiled kernel type.
type goKernel struct {
	*golang.Kernel
	code *code
}

type diagnostics = source.Diagnostics

func newGoKernel(compile func() (*golang.Kernel, diagnostics)) func() (*goKernel, error) {
	return sync.OnceValues(func() (*goKernel, error) {
		compiled, mistakes := compile()
		if compiled == nil {
			return nil, compileError(mistakes)
		}
		return &goKernel{compiled, newCode(compiled.Kernel)}, nil
	})
}

// unregistered has the compilers of kiln's own kernels and of outlined loops, which Check leaves out.
var unregistered sync.Map

// callUnregistered binds a kernel that is compiled the first time that its key is seen.
func callUnregistered(key any, compile func() (*golang.Kernel, diagnostics), args reflect.Value) (*call, error) {
	compiler, found := unregistered.Load(key)
	if !found {
		compiler, _ = unregistered.LoadOrStore(key, newGoKernel(compile))
	}
	k, err := compiler.(func() (*goKernel, error))()
	if err != nil {
		return &call{}, err
	}
	return k.bind(args)
}

func lookUp(t reflect.Type) (*goKernel, error) {
	registered.RLock()
	compile := registered.byType[t]
	registered.RUnlock()
	if compile != nil {
		return compile()
	} else if !golang.IsOffered(t) {
		return nil, errUnregistered(t)
	}
	registered.Lock()
	if registered.byType[t] == nil {
		registered.byType[t] = newGoKernel(func() (*golang.Kernel, diagnostics) { return golang.Compile(t, nil) })
	}
	registered.Unlock()
	return lookUp(t)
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

// call is a kernel with its arguments, ready for one launch.
type call struct {
	code   *code
	kernel *golang.Kernel // nil for OpenCL C
	args   []launch.Arg
	uses   []use
	memory deepcopy.Launch // the Go memory that it refers to
	plain  string          // the name of a field that refers to Go memory, if there is one

	iteration func(id [3]uint64) string // as in launch.Launch
}

// newCall copies a kernel's arguments. With an error, it still gives the buffers that it could find.
func newCall(k Kernel) (*call, error) {
	switch k := k.(type) {
	case *openCLKernel:
		c := k.call
		c.args, c.uses = slices.Clone(c.args), slices.Clone(c.uses)
		return &c, nil
	case golang.OutlinedCall:
		compile := func() (*golang.Kernel, diagnostics) { return golang.CompileOutlined(*k.Loop, k.Args.Type()) }
		c, err := callUnregistered(k.Loop, compile, k.Args)
		c.memory.Caller.Place, c.iteration = k.Loop.Name, k.Iteration
		return c, err
	}
	given := reflect.Indirect(reflect.ValueOf(k))
	if !given.IsValid() {
		return &call{}, errors.New("kiln: the kernel is nil")
	}
	compiled, err := lookUp(given.Type())
	if err != nil {
		return &call{uses: usesAt(copyOf(given), given.Type())}, err
	}
	return compiled.bind(given)
}

// usesAt finds the accessors in a kernel that does not compile, so that their buffers can carry the error.
func usesAt(p unsafe.Pointer, t reflect.Type) (uses []use) {
	switch {
	case isPlain(t):
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			uses = append(uses, usesAt(unsafe.Add(p, i*t.Elem().Size()), t.Elem())...)
		}
	case t.PkgPath() == reflect.TypeFor[use]().PkgPath():
		if a, ok := reflect.NewAt(t, p).Interface().(accessor); ok && a.use().storage != nil {
			uses = []use{a.use()}
		}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			uses = append(uses, usesAt(unsafe.Add(p, field.Offset), field.Type)...)
		}
	}
	return uses
}

func (k *goKernel) bind(given reflect.Value) (*call, error) {
	c := &call{code: k.code, kernel: k.Kernel, args: make([]launch.Arg, len(k.Params))}
	c.memory = deepcopy.Launch{Capacity: k.Capacity, Linked: &c.args[golang.ParamLinked]}
	own := copyOf(given)
	fields := slices.Clone(bytesAt(own, given.Type().Size()))
	c.args[golang.ParamFields].Bytes = fields
	var problems []error
	for _, slot := range k.Slots {
		root := deepcopy.Root{
			Name: slot.Name, At: unsafe.Add(own, slot.Offset), Type: slot.Type, Path: slot.Path,
			Word: fields[slot.Offset:], Arg: &c.args[slot.Param],
		}
		switch slot.Kind {
		case golang.Accessor:
			a := reflect.NewAt(slot.Type, root.At).Interface().(accessor).use()
			if a.storage == nil {
				problems = append(problems, fmt.Errorf("kiln: %s.%s is not set: give it a buffer's accessor", k.Name, slot.Name))
				continue
			}
			a.param, a.name = slot.Param, k.Name+"."+slot.Name
			c.uses, c.args[slot.Param+1].Bytes = append(c.uses, a), bytesOf(a.shape[:])
			continue
		case golang.Picture:
			picture := reflect.NewAt(slot.Type, root.At).Elem()
			if picture.IsNil() {
				problems = append(problems, fmt.Errorf("kiln: %s.%s is nil: give it an image", k.Name, slot.Name))
				continue
			}
			root.At, root.Type = copyOf(picture.Elem()), reflect.TypeFor[[]byte]()
			root.Word = slices.Clone(bytesAt(root.At, slot.Type.Elem().Size()))
			c.args[slot.Param+1].Bytes = root.Word
		case golang.Linked:
			root.Arg = nil
		}
		c.memory.Roots, c.plain = append(c.memory.Roots, root), k.Name+"."+slot.Name
	}
	return c, errors.Join(problems...)
}

func copyOf(v reflect.Value) unsafe.Pointer {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.UnsafePointer()
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

func bytesOf[T any](data []T) []byte {
	return bytesAt(unsafe.Pointer(unsafe.SliceData(data)), uintptr(len(data))*reflect.TypeFor[T]().Size())
}
