package kiln

// Turning a kernel's struct into the arguments of a launch. Calls are reused, so that a launch allocates nothing.

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/sys/escape"
)

// call is a kernel with its arguments, ready for one launch.
type call struct {
	code     *code     // nil if the kernel does not compile
	kernel   *goKernel // nil for OpenCL C
	launch   launch.Launch
	uses     []use
	memories []*queue.Memory // by parameter
	memory   deepcopy.Launch // the Go memory that it refers to
	ctx      context.Context
	standIn  []byte        // see bindDirect
	ordinary *ordinaryCall // if it is to run as ordinary Go
	whole    golang.Whole  // see runInSlabs

	wrongRange error

	// These last from one launch to the next.
	values     [][]byte        // by parameter: a Go kernel's own copy of its struct, and of what is Copied
	roots      []deepcopy.Root // one for each slot that is Flat or Linked
	queue      *Queue
	loaded     *code             // the call's, or else the kernel's forSlabs
	executable device.Executable // of that, on that queue
}

func (c *code) newCall() *call {
	params := len(c.kernel.Params)
	made := &call{code: c, launch: launch.Launch{Args: make([]launch.Arg, params, params+1)}} // see runInSlabs
	made.memories, made.memory.Run = make([]*queue.Memory, params), made.run
	return made
}

// use gives a parameter its buffer.
func (c *call) use(how *use, o *owner) {
	c.uses, c.memories[how.param] = append(c.uses, *how), o.memory
	c.uses[len(c.uses)-1].storage, c.uses[len(c.uses)-1].owner = o.storage, o
}

// recycle ends the use of a call, and lets go of all that was the caller's.
func (c *call) recycle() {
	if c.code == nil {
		return
	}
	clear(c.launch.Args)
	clear(c.uses)
	clear(c.memories)
	c.memory.Roots = c.roots
	c.memory.Forget()
	c.uses, c.ctx, c.standIn, c.ordinary, c.launch.Iteration = c.uses[:0], nil, nil, nil, nil
	c.code.calls.Put(c)
}

// callOf copies a kernel's arguments. With an error, it still gives the buffers that it could find.
//
// What the fields point to escapes, as it must, since other threads will use it. k itself must not.
func callOf(k Kernel) (*call, error) {
	switch k := k.(type) {
	case *openCLKernel:
		return k.call(), nil
	case golang.OutlinedCall:
		return callOutlined(k)
	}
	t, word := reflect.TypeOf(k), escape.Word(k)
	if k == nil || t.Kind() == reflect.Pointer && word == nil {
		return &call{}, errors.New("kiln: the kernel is nil")
	}
	escape.Contents(unsafe.Pointer(word))
	isPointer := t.Kind() == reflect.Pointer
	if isPointer {
		t = t.Elem()
	}
	compiled, err := lookUp(t, unsafe.Pointer(word))
	switch {
	case err != nil:
		fields := escape.Hide(word)
		if !isPointer && escape.IsDirect(t) {
			return &call{uses: usesAt(unsafe.Pointer(escape.Hide(&fields)), t)}, err
		}
		return &call{uses: usesAt(unsafe.Pointer(fields), t)}, err
	case compiled.isDirect && !isPointer:
		return compiled.bindDirect(word)
	}
	return compiled.bind(unsafe.Pointer(word))
}

func callOutlined(k golang.OutlinedCall) (*call, error) {
	args := k.Args
	compiled, err := compileOnce(k.Loop, args.Type(), compileOutlined)
	if err != nil {
		return &call{}, err
	}
	if !args.CanAddr() {
		args = copyOf(args)
	}
	c, err := compiled.bind(args.Addr().UnsafePointer())
	c.memory.Caller.Place, c.launch.Iteration = k.Loop.Name, k.Iteration
	return c, err
}

func compileOutlined(loop *golang.Outlined, fields reflect.Type) (*golang.Kernel, diagnostics) {
	return golang.CompileOutlined(*loop, fields)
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

// newCall lays out what is the same in all of a kernel's calls.
func (k *goKernel) newCall() *call {
	c := k.code.newCall()
	c.launch.ArgsAreValid = true
	c.kernel, c.values = k, make([][]byte, len(k.Params))
	c.memory.Capacity, c.memory.Linked = k.Capacity, &c.launch.Args[golang.ParamLinked]
	c.values[golang.ParamFields] = make([]byte, k.size)
	for _, slot := range k.Slots {
		switch slot.Kind {
		case golang.Copied:
			c.values[slot.Param] = make([]byte, slot.Type.Elem().Size())
		case golang.Flat, golang.Linked:
			root := deepcopy.Root{Name: slot.Name, Type: slot.Type, Path: slot.Path, Word: c.values[slot.Holder][slot.Offset:]}
			if slot.Kind == golang.Flat {
				root.Arg = &c.launch.Args[slot.Param]
			}
			c.roots = append(c.roots, root)
		}
	}
	c.memory.Roots = c.roots
	return c
}

// bind returns a call with the arguments in the struct at an address.
func (k *goKernel) bind(given unsafe.Pointer) (c *call, err error) {
	c = k.code.calls.Get().(*call)
	args, roots := c.launch.Args, c.roots
	args[golang.ParamFields].Bytes = c.values[golang.ParamFields]
	copy(c.values[golang.ParamFields], bytesAt(given, k.size))
	for i := range k.Slots {
		slot := &k.Slots[i]
		at := unsafe.Add(unsafe.Pointer(unsafe.SliceData(c.values[slot.Holder])), slot.Offset)
		switch slot.Kind {
		case golang.Accessor:
			if o := *(**owner)(at); o != nil {
				c.use(&k.accessors[i], o)
				args[slot.Param+1].Bytes = bytesAt(unsafe.Pointer(&o.shape), unsafe.Sizeof(o.shape))
			} else {
				err = errors.Join(err, fmt.Errorf("kiln: %s is not set: give it a buffer's accessor", k.accessors[i].name))
			}
		case golang.Copied:
			own, original := c.values[slot.Param], slot.Variable
			if original == nil {
				original = *(*unsafe.Pointer)(at)
			}
			if args[slot.Param].Bytes = own; original != nil {
				copy(own, bytesAt(original, uintptr(len(own))))
			} else {
				clear(own)
				err = errors.Join(err, fmt.Errorf("kiln: %s.%s is nil: give it an image", k.Name, slot.Name))
			}
		default:
			c.memory.Point(&roots[0], at)
			roots = roots[1:]
		}
	}
	runtime.KeepAlive(given) // the collector does not see the pointers in the copies
	return c, err
}

// bindDirect is bind for a struct that is one pointer. An interface has no copy of that, so what it points to has not
// escaped, and may be on the caller's stack. The kernel then works on a stand-in, which the caller must copy back.
func (k *goKernel) bindDirect(word *byte) (*call, error) {
	var standIn []byte
	pointer := escape.Hide(word)
	if len(k.Slots) > 0 && k.Slots[0].Variable == nil && escape.IsOnStack(pointer) {
		t := k.Slots[0].Type.Elem()
		pointer = (*byte)(copyOf(reflect.NewAt(t, unsafe.Pointer(pointer)).Elem()).Addr().UnsafePointer())
		standIn = unsafe.Slice(pointer, t.Size())
	}
	c, err := k.bind(unsafe.Pointer(&pointer))
	c.standIn = standIn
	return c, err
}

func copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

func bytesOf[T any](data []T) []byte {
	return bytesAt(unsafe.Pointer(unsafe.SliceData(data)), uintptr(len(data))*reflect.TypeFor[T]().Size())
}
