package workbench

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
	"github.com/kiln/kiln/internal/workbench/jobfile"
)

// errReported is the failure of something that depends on a mistake which has been listed already.
var errReported = errors.New("depends on an earlier mistake")

// initial is the value with which a global variable of the program starts, unless the job gives it another.
const initial = "initial"

// binding is a job's arguments matched with a kernel's parameters.
type binding struct {
	job       *Job
	kernel    *ir.Kernel
	arguments []argument // one for each parameter
	launch    launch.Launch
	dumps     []dump
	mistakes  mistakes

	saved     jobfile.Launch // if the job is a saved one
	variables []*variable
}

// argument is what was given for one parameter. It is made on demand, since it may refer to a later one.
type argument struct {
	binding  *binding
	param    *ir.Param
	texts    []string // one, unless it was left out or repeated
	progress progress
	err      error
	value    launch.Arg
	data     *args.Data // of a buffer or image that is not null

	line     int       // in a saved job
	variable *variable // that it takes
	isView   bool      // its data belongs to another argument
}

func (a *argument) name() string {
	if a.variable != nil {
		return a.variable.Name
	}
	return a.param.Name
}

type progress uint8

const (
	unmade progress = iota
	making
	made
)

// newBinding assigns the job's arguments to parameters, but does not make them yet.
func newBinding(job *Job, kernel *ir.Kernel) *binding {
	b := &binding{job: job, kernel: kernel, arguments: make([]argument, len(kernel.Params))}
	for i := range kernel.Params {
		b.arguments[i].binding, b.arguments[i].param = b, &kernel.Params[i]
	}
	for _, text := range job.Arguments {
		b.assign(text)
	}
	for i := len(kernel.Declared()); i < len(b.arguments) && job.saved == nil; i++ {
		if a := &b.arguments[i]; a.texts == nil {
			a.texts = []string{initial}
		}
	}
	return b
}

// finish makes the arguments and the range, and lists every mistake in them.
func (b *binding) finish() {
	b.takeSimulation(b.job.simulation)
	b.makeAll()
	b.validate()
}

func (b *binding) makeAll() {
	for i := range b.arguments {
		b.make(&b.arguments[i])
	}
	b.launch = launch.Launch{Range: b.parseRange(b.job), Output: b.job.Printed, Strict: b.job.Strict}
}

// validate gives the launch its arguments, and lists those that are missing or wrong.
func (b *binding) validate() {
	job := b.job
	for i := range b.arguments {
		a := &b.arguments[i]
		b.launch.Args = append(b.launch.Args, a.value)
		switch {
		case len(a.texts) == 0 && job.saved != nil:
			b.mistakes.addf("%smissing argument %q (%s): under [variables], add %s", job.saved.At(max(b.saved.Line, 1)),
				a.param.Name, args.DeclaredType(a.param), jobfile.Setting{Name: a.param.Name, Value: b.suggestion(a.param)})
		case len(a.texts) == 0:
			b.mistakes.addf("missing argument %q (%s): add %s", a.param.Name, args.DeclaredType(a.param), b.advice(a.param))
		case a.err != nil && !errors.Is(a.err, errReported):
			b.mistakes.addf("%s%s=%.200s: %v", job.saved.At(a.line), a.name(), a.texts[len(a.texts)-1], a.err)
		}
	}
	if len(b.mistakes) == 0 {
		b.mistakes.add(b.launch.Validate(b.kernel))
	}
}

// CheckArgument says why a parameter cannot take a value that refers to no other.
func CheckArgument(param *ir.Param, value string) error {
	b := newBinding(&Job{Arguments: []string{param.Name + "=" + value}, Messages: io.Discard},
		&ir.Kernel{Params: []ir.Param{*param}})
	defer b.free()
	b.make(&b.arguments[0])
	return b.arguments[0].err
}

func splitArgument(text string) (name, value string, err error) {
	name, value, isPair := strings.Cut(text, "=")
	if !isPair || name == "" {
		return "", "", fmt.Errorf("%q is not an argument: write NAME=VALUE, with no spaces around the =", text)
	}
	return name, value, nil
}

func (b *binding) assign(text string) {
	if name, value, err := splitArgument(text); err != nil {
		b.mistakes.add(err)
	} else if a, err := b.find(name); err != nil {
		b.mistakes.addf("%s: %v", text, err)
	} else {
		a.texts = append(a.texts, value)
	}
}

func (b *binding) parameterNames() []string {
	return lists.Map(b.kernel.Params, func(param ir.Param) string { return param.Name })
}

func (b *binding) find(name string) (*argument, error) {
	names := b.parameterNames()
	if i := slices.Index(names, name); i >= 0 {
		return &b.arguments[i], nil
	}
	return nil, fmt.Errorf("kernel %q has no parameter %q: %s", b.kernel.Label(), name,
		words.Choices(name, "parameters", names))
}

// dataNamed gives the buffer or image that another argument, the range or an output refers to.
func (b *binding) dataNamed(name string) (*args.Data, error) {
	a, err := b.find(name)
	if v := findVariable(b.variables, name); v != nil && v.owner != nil {
		a, err = v.owner, nil
	} else if v != nil && err != nil {
		return nil, fmt.Errorf("no launch takes %q, so it has no type", name)
	} else if err != nil && b.variables != nil {
		return nil, fmt.Errorf("there is no variable %q: %s", name, words.Choices(name, "variables", b.variableNames()))
	}
	switch {
	case err != nil:
		return nil, err
	case !isMemory(a.param):
		return nil, fmt.Errorf("%q is %s, not a buffer or an image", name, args.DeclaredType(a.param))
	case a.progress == making:
		return nil, fmt.Errorf("the size of %q depends on itself: give it one, as in %s=zeros:1024", name, name)
	}
	a.binding.make(a)
	if a.err != nil {
		return nil, errReported
	}
	if a.data == nil {
		return nil, fmt.Errorf("%q is null", name)
	}
	return a.data, nil
}

func (b *binding) make(a *argument) {
	if a.progress == unmade {
		a.progress = making
		a.err = b.parse(a)
		a.progress = made
	}
}

func (b *binding) parse(a *argument) (err error) {
	if len(a.texts) == 0 {
		return errReported
	}
	if v := a.variable; v != nil && v.owner != a && isMemory(a.param) {
		return a.share(v.owner)
	}
	text := a.texts[0]
	if isStruct(a.param) && !strings.HasPrefix(text, "bytes:") && !strings.HasPrefix(text, "{") {
		text = "{" + strings.Join(a.texts, ",") + "}" // A shell turns opts={a=1,b=2} into opts=a=1 opts=b=2.
	} else if len(a.texts) > 1 {
		return a.repeated()
	}
	switch a.param.Kind {
	case ir.ParamValue:
		a.value.Bytes = make([]byte, a.param.Data.Size)
		err = b.scope().Value(a.value.Bytes, a.param.Data, text)
	case ir.ParamSampler:
		var bits uint32
		bits, err = args.ParseSampler(text)
		a.value.Bytes = binary.LittleEndian.AppendUint32(nil, bits)
	case ir.ParamLocal:
		a.value.LocalBytes, err = b.scope().LocalBytes(text)
	default:
		if a.data, err = b.parseData(a.param, a.name(), text); a.data != nil {
			a.data.Name, a.value = a.name(), a.data.Arg()
		}
		return err
	}
	if err != nil {
		return fmt.Errorf("%w; write %s", err, b.example(a.param))
	}
	return nil
}

func (a *argument) repeated() error {
	if _, err := strconv.ParseFloat(a.texts[0], 64); err == nil && a.param.Kind == ir.ParamBuffer {
		return fmt.Errorf("the shell has split its list: quote it, as in '%s={%s}'", a.name(), strings.Join(a.texts, ","))
	}
	return fmt.Errorf("%q was given already, as %s=%s: keep one", a.name(), a.name(), a.texts[0])
}

func (b *binding) free() {
	for _, a := range b.arguments {
		if a.data != nil && !a.isView {
			a.data.Free()
		}
	}
}

// scope lets an argument refer to the others.
func (b *binding) scope() args.Scope { return b.dataNamed }

// parseData makes a buffer or image. It returns nil for a null pointer.
func (b *binding) parseData(param *ir.Param, name, text string) (*args.Data, error) {
	switch path, isFile := strings.CutPrefix(text, "@"); {
	case strings.EqualFold(text, "null") && param.Kind == ir.ParamBuffer:
		return nil, nil
	case text == initial && param.Variable != nil:
		d, err := b.scope().Generate(param, name, fmt.Sprint("zeros:", param.Variable.Size/args.ElementSize(param.Data)))
		if err == nil {
			copy(d.Bytes, param.Variable.Data)
		}
		return d, err
	case isFile && path == "":
		return nil, errors.New("a file's name follows the @")
	case isFile:
		return b.scope().Load(param, path, nil)
	case strings.HasPrefix(text, "{"):
		return b.scope().Listed(param, text)
	case args.IsGenerated(text):
		d, err := b.scope().Generate(param, name, text)
		if err != nil {
			return nil, fmt.Errorf("%w; write %s", err, b.example(param))
		}
		return d, nil
	}
	if format, _ := array.FormatOf(text); format != array.Other {
		return nil, fmt.Errorf("a file's name follows an @; write %s", b.written(param, "@"+text))
	}
	return nil, fmt.Errorf("%s takes a file or a size; write %s", args.DeclaredType(param), b.advice(param))
}
