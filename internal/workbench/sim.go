package workbench

// This file reads Oclgrind's launch files. One names a source file and a kernel, gives three global and three
// local sizes, and then describes each argument as <SETTINGS> followed by its values. A # starts a comment.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
)

// simulation is a launch file's arguments, in the order of the kernel's parameters.
type simulation struct {
	path      string
	arguments []*simArgument
}

// simArgument is one <SETTINGS> and the values after it.
type simArgument struct {
	line             int
	settings, values []string
}

func isSimulation(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sim") }

// expandSimulation makes a job that names a launch file into one that names its source. What the job says itself
// takes precedence.
func (job *Job) expandSimulation() error {
	if !isSimulation(job.File) {
		return nil
	}
	text, err := array.ReadFile(job.File, maxSourceBytes)
	if err != nil {
		return Usagef("%v", err)
	}
	sim := &simulation{path: job.File}
	head, err := sim.parse(source.NewFile(job.File, text).Text)
	if err != nil {
		return Usagef("%s: %v", job.File, err)
	}
	// Oclgrind looks in the working folder.
	job.File, job.simulation = head[0], sim
	if _, err := os.Stat(job.File); err != nil && !filepath.IsAbs(job.File) {
		job.File = filepath.Join(filepath.Dir(sim.path), job.File)
	}
	job.Kernel = cmp.Or(job.Kernel, head[1])
	if job.Global == "" {
		job.Global, job.Local = strings.Join(head[2:5], ","), cmp.Or(job.Local, strings.Join(head[5:], ","))
	}
	return nil
}

// parse returns the eight words before the first argument.
func (s *simulation) parse(text string) (head []string, err error) {
	words, isOpen, number := &head, false, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(strings.NewReplacer("<", " < ", ">", " > ").Replace(line)) {
			switch {
			case word == "<" && !isOpen:
				s.arguments = append(s.arguments, &simArgument{line: number})
				words, isOpen = &s.arguments[len(s.arguments)-1].settings, true
			case word == ">" && isOpen:
				words, isOpen = &s.arguments[len(s.arguments)-1].values, false
			case word == "<" || word == ">":
				return nil, fmt.Errorf("line %d has a stray %s", number, word)
			default:
				*words = append(*words, word)
			}
		}
	}
	switch {
	case isOpen:
		return nil, fmt.Errorf("the < on line %d is never closed", s.arguments[len(s.arguments)-1].line)
	case len(head) != 8:
		return nil, errors.New("it must start with a source file, a kernel's name, three global sizes and three local sizes")
	}
	return head, nil
}

// takeSimulation makes the arguments that a launch file describes, unless they were given by name. sim may be nil.
func (b *binding) takeSimulation(sim *simulation) {
	if sim == nil {
		return
	}
	count := len(b.kernel.Declared())
	if len(sim.arguments) > count {
		b.mistakes.addf("%s:%d: kernel %q takes only %s", sim.path, sim.arguments[count].line, b.kernel.Name,
			words.Counted(count, "argument"))
	}
	for i, given := range sim.arguments[:min(len(sim.arguments), count)] {
		a := &b.arguments[i]
		settings, err := parseSimSettings(given.settings, a.param)
		if len(a.texts) == 0 {
			a.texts, a.progress = []string{"<" + strings.Join(given.settings, " ") + ">"}, made
			if err == nil {
				err = settings.make(a, given.values)
			}
			if err != nil {
				a.err = errReported
				b.mistakes.addf("%s:%d: argument %q: %v", sim.path, given.line, a.param.Name, err)
			}
		}
		if err == nil && settings.dump {
			b.dumps = append(b.dumps, dump{a, settings.scalar})
		}
	}
}

// simSettings is what stands between < and >.
type simSettings struct {
	size                            int64
	scalar                          simScalar
	fill, span                      string
	null, noinit, dump, read, write bool
}

func parseSimSettings(words []string, param *ir.Param) (s simSettings, err error) {
	data := param.Data
	s.size = -1
	flags := map[string]*bool{"null": &s.null, "noinit": &s.noinit, "dump": &s.dump, "ro": &s.read, "wo": &s.write,
		"hex": &s.scalar.isHex}
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); {
		case flags[word] != nil:
			*flags[word] = true
		case key == "fill" && value != "":
			s.fill = value
		case key == "range" && value != "":
			s.span = value
		case key == "size":
			if _, err := fmt.Sscanf(value+"\n", "%d\n", &s.size); err != nil || s.size < 0 {
				return s, fmt.Errorf("%s: a size is a number of bytes", word)
			}
		case slices.Contains(strings.Fields("char uchar short ushort int uint long ulong half float double"), word):
			data = &ir.DataType{Scalar: word}
		default:
			return s, fmt.Errorf("%q is not a type, size=, fill=, range=, null, noinit, hex, dump, ro or wo", word)
		}
	}
	if param.Kind == ir.ParamSampler && data == nil {
		data = &ir.DataType{Scalar: "uint"}
	}
	s.scalar.Type = args.ScalarType(data)
	return s, s.validate(param)
}

func (s *simSettings) validate(param *ir.Param) error {
	switch {
	case param.Kind == ir.ParamImage:
		return fmt.Errorf("a launch file cannot describe an image: add %s=@FILE to the command", param.Name)
	case param.Kind != ir.ParamBuffer && (s.null || s.dump || s.read || s.write):
		return errors.New("null, dump, ro and wo are only for buffers")
	case s.null && (s.size >= 0 || s.dump):
		return errors.New("a null pointer has neither a size nor anything to dump")
	case !s.null && s.size < 0:
		return errors.New("its size is missing: add size=BYTES")
	case s.read && s.write:
		return errors.New("it cannot be both ro and wo")
	case s.fill != "" && s.span != "" || s.noinit && s.fill+s.span != "":
		return errors.New("give only one of fill=, range= and noinit")
	}
	return nil
}
