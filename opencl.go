package kiln

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/launch/pointsto"
	"github.com/kiln/kiln/internal/runtime/deepcopy"
	"github.com/kiln/kiln/internal/runtime/gotype"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/work"
)

// Program is compiled OpenCL C. It may be used from many goroutines and on any queue. Its global variables
// keep their values from one launch to the next, and order the launches that use them as buffers do.
type Program struct {
	kernels   map[string]*code
	variables map[*ir.Object]*Buffer[byte]
}

// BuildOpenCL compiles OpenCL C. The file name is for messages, and options are those of clBuildProgram, such as
// "-D TILE=16". Each mistake in the text is a [Finding].
func BuildOpenCL(fileName, text string, options ...string) (*Program, error) {
	settings, err := opencl.ParseOptions(strings.Join(options, " "))
	if err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	module, diagnostics := opencl.Compile(source.NewFile(fileName, []byte(text)), settings)
	if module == nil {
		return nil, compileError(diagnostics)
	}
	p := &Program{kernels: map[string]*code{}, variables: map[*ir.Object]*Buffer[byte]{}}
	for _, variable := range module.Variables {
		if p.variables[variable], err = NewBuffer[byte](int(variable.Size)); err != nil {
			return nil, err
		}
		copy(p.variables[variable].owner.memory.Bytes, variable.Data)
	}
	for _, kernel := range module.Kernels {
		compiled := newCode(kernel)
		compiled.calls.New = func() any { return compiled.newCall() }
		p.kernels[kernel.Name] = compiled
	}
	return p, nil
}

// Args are the arguments of an OpenCL C kernel, by the names of its parameters:
//
//	parameter                  argument
//	global or constant T *     a []T, or an accessor of a Buffer[T]: a Reader only if T is const
//	local T *                  LocalBytes
//	image1d_t to image3d_t     an accessor of a buffer with as many dimensions
//	int, float, ...            int32, float32, ...; or an int or a float64, if it fits
//	float4, ...                [4]float32, ...; a vector of 3 takes the room of 4
//	a struct                   a struct with the same fields at the same offsets
//
// A slice is used as a Go kernel's is: in place on the CPU, and only by [Queue.Run]. A nil one is a null pointer.
//
// Fields' names are compared without case or underscores, and Go fields named _ are padding. The elements of an
// image are color.Gray or color.RGBA, which read_imagef scales to 0..1; or 1, 2 or 4 float32 values or integers
// of up to 32 bits. Declare samplers in the kernel's source.
type Args map[string]any

// LocalBytes is an argument that gives each group so many bytes of local memory.
type LocalBytes int

// Kernel returns the named kernel with its arguments, for [Queue.Run] and [Queue.Submit]. Its Run method cannot be
// called. The error lists every argument that is missing, unknown or of the wrong type.
func (p *Program) Kernel(name string, args Args) (Kernel, error) {
	compiled := p.kernels[name]
	if compiled == nil {
		return nil, fmt.Errorf("kiln: the program has no kernel %q; it has %q", name, slices.Sorted(maps.Keys(p.kernels)))
	}
	params, all := compiled.kernel.Declared(), compiled.kernel.Params
	k := &openCLKernel{code: compiled, args: make([]launch.Arg, len(all))}
	k.slices = make([]deepcopy.Root, len(params))
	for i := len(params); i < len(all); i++ {
		u := p.variables[all[i].Variable].owner.use(true, !all[i].Const)
		u.param, u.name = i, all[i].Name
		k.uses = append(k.uses, u)
	}
	var problems []error
	for i := range params {
		if err := k.bind(i, &params[i], args[params[i].Name]); err != nil {
			problems = append(problems,
				fmt.Errorf("kiln: kernel %q, argument %q (%s): %w", name, params[i].Name, params[i].TypeName, err))
		}
	}
	for _, given := range slices.Sorted(maps.Keys(args)) {
		if !slices.ContainsFunc(params, func(param ir.Param) bool { return param.Name == given }) {
			problems = append(problems, fmt.Errorf("kiln: kernel %q has no parameter %q", name, given))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return k, nil
}

type openCLKernel struct {
	code *code
	args []launch.Arg
	uses []use
	// slices are by parameter, and have no Type where that takes none.
	slices []deepcopy.Root
}

func (k *openCLKernel) call() *call {
	c := k.code.calls.Get().(*call)
	copy(c.launch.Args, k.args)
	for i := range k.uses {
		c.use(&k.uses[i], k.uses[i].owner)
	}
	c.roots = c.roots[:0]
	for i := range k.slices {
		if root := k.slices[i]; root.Type != nil {
			root.Arg = &c.launch.Args[i]
			c.roots = append(c.roots, root)
		}
	}
	c.memory.Roots = c.roots
	return c
}

func (*openCLKernel) Run(work.Item) { panic("kiln: only a queue can run an OpenCL C kernel") }

func (k *openCLKernel) bind(index int, param *ir.Param, given any) (err error) {
	arg := &k.args[index]
	switch {
	case param.Kind == ir.ParamSampler:
		return errors.New("a sampler cannot be passed from Go: declare it in the kernel's source")
	case given == nil:
		return errors.New("it is missing")
	case param.Kind == ir.ParamValue:
		arg.Bytes, err = gotype.Value(reflect.ValueOf(given), param.Data)
		return err
	case param.Kind == ir.ParamLocal:
		size, ok := given.(LocalBytes)
		if !ok {
			return fmt.Errorf("it takes a kiln.LocalBytes, not a %T", given)
		}
		arg.LocalBytes = int64(size)
		return nil
	case param.Kind == ir.ParamBuffer && reflect.TypeOf(given).Kind() == reflect.Slice:
		return bindSlice(&k.slices[index], param, reflect.ValueOf(given))
	}
	a, ok := given.(accessor)
	if !ok || reflect.TypeOf(given).Kind() != reflect.Struct || a.use().storage == nil {
		wanted := "a buffer's Reader, Writer or ReadWriter"
		if param.Kind == ir.ParamBuffer {
			wanted = "a slice or " + wanted
		}
		return fmt.Errorf("it takes %s, and this %T is none", wanted, given)
	}
	u := a.use()
	u.param, u.name = index, param.Name
	k.uses = append(k.uses, u)
	if param.Kind == ir.ParamImage {
		arg.Image, err = gotype.Image(u.element, u.shape[:u.shape[3]], param.Image)
	} else {
		err = gotype.Elements(u.element, param.Data)
	}
	return errors.Join(err, checkDirection(param, u))
}

func bindSlice(root *deepcopy.Root, param *ir.Param, slice reflect.Value) error {
	if element := slice.Type().Elem(); !isPlain(element) {
		return fmt.Errorf("%s is not made of numbers alone, so OpenCL C cannot use a slice of it", element)
	}
	*root = deepcopy.Root{Name: param.Name, Type: slice.Type(), Path: pointsto.New()}
	if root.Path.Use(param.Pos); !param.Const {
		root.Path.Write(param.Pos)
	}
	new(deepcopy.Launch).Point(root, copyOf(slice).Addr().UnsafePointer())
	return gotype.Elements(slice.Type().Elem(), param.Data)
}

// lostWrites reports a write through a const pointer to a slice, of which a GPU had only a copy.
func (c *call) lostWrites() error {
	if c.kernel != nil {
		return nil
	}
	remote, isRemote := c.executable.(device.Remote)
	for i := 0; isRemote && i < len(c.launch.Args); i++ {
		param := &c.code.kernel.Params[i]
		if param.Const && c.memories[i] == nil && len(c.launch.Args[i].Bytes) > 0 && remote.MayWrite(i) {
			return fmt.Errorf("kiln: kernel %q writes %q, which is const, so the slice does not get that back: "+
				"declare it without const", c.code.kernel.Name, param.Name)
		}
	}
	return nil
}

// checkDirection makes sure that an accessor tells the queue all that the kernel may do.
func checkDirection(param *ir.Param, u use) error {
	onlyReads := param.Const || param.Kind == ir.ParamImage && !param.CanWrite
	switch {
	case !onlyReads && !u.writes:
		return errors.New("the kernel may write it, which a Reader does not allow: " +
			"declare it const or read_only, or pass a Writer or ReadWriter")
	case (onlyReads || param.CanRead) && !u.reads:
		return errors.New("the kernel reads it, which a Writer does not allow: pass a Reader or ReadWriter")
	}
	return nil
}
