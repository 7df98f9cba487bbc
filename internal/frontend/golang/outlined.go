package golang

// Kernels that were made from loops. Their source is one generated file, whose line comments lead back to the user's.

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/work"
)

// Outlined is a kernel that kiln go made from a loop.
type Outlined struct {
	Name string // for messages: "main.go:12"
	// Source is one file, which declares the struct _kernel and its Run. A variable at its top level stands for the
	// field of the same name, which holds either its value or its address.
	Source string
	Files  map[string]string // the user's text, by the names in Source's line comments

	Changes    Changes
	OneAtATime bool // as in ir.Kernel
	// Entry is the function that calls Run, once ParseOutlined has built it.
	Entry *ssa.Function
}

// OutlinedCall is such a kernel with its arguments, in the form that a queue takes.
type OutlinedCall struct {
	Loop *Outlined     // the same for each call
	Args reflect.Value // a struct with the fields of _kernel
	// Iteration is as in launch.Launch.
	Iteration func(id [3]uint64) string
}

// Run is never called.
func (OutlinedCall) Run(work.Item) { panic("kiln: only a queue can run an outlined loop") }

// ParseOutlined gives a loop its Entry, unless it has errors.
func ParseOutlined(o Outlined) (Outlined, source.Diagnostics) {
	_, diagnostics := o.compile(func(c *compiler) *Kernel {
		o.Entry = c.outlined.Entry
		return nil
	})
	return o, diagnostics
}

// CompileOutlined is Compile for an outlined loop. real is a struct with the fields of _kernel.
func CompileOutlined(o Outlined, real reflect.Type) (*Kernel, source.Diagnostics) {
	return o.compile(func(c *compiler) *Kernel {
		k := c.lower(c.outlined.Entry, o.Name, real)
		k.OneAtATime = o.OneAtATime
		return k
	})
}

// CheckOutlined is Check for an outlined loop.
func CheckOutlined(o Outlined) source.Diagnostics {
	_, diagnostics := o.compile(func(c *compiler) *Kernel { return c.checkLimits(c.lower(c.outlined.Entry, o.Name, nil)) })
	return diagnostics
}

func (o Outlined) compile(stages func(*compiler) *Kernel) (*Kernel, source.Diagnostics) {
	return newCompiler(nil).run(o.Name, func(c *compiler) *Kernel {
		c.outlined = &outlined{Outlined: o, texts: map[string]*userText{}}
		if o.Entry == nil {
			p := c.newProgram()
			file := p.parse(&source.File{Name: "outlined loop", Text: o.Source})
			p.newPack("outlined", []*ast.File{file})
			c.outlined.Entry = c.check(p.load(TypeName{"outlined", file.Name.Name, "_kernel"})).entry()
		}
		return stages(c)
	})
}

type outlined struct {
	Outlined
	texts map[string]*userText
}

type userText struct {
	file  *source.File
	lines []string
}

// place converts a position that has followed the line comments. One outside the user's files is no place.
func (o *outlined) place(at token.Position) source.Pos {
	name := strings.ReplaceAll(at.Filename, `\`, "/")
	raw, found := o.Files[name]
	if !found {
		return source.Pos{}
	}
	if o.texts[name] == nil {
		file := source.NewFile(name, []byte(raw))
		o.texts[name] = &userText{file, strings.Split(file.Text, "\n")}
	}
	text := o.texts[name]
	line := min(max(at.Line, 1), len(text.lines))
	before := text.lines[line-1]
	before = before[:min(max(at.Column-1, 0), len(before))]
	return source.Pos{File: text.file, Line: int32(line), Column: int32(utf8.RuneCountInString(before) + 1)}
}

// forLoop rewords a refusal for someone who wrote a loop, and no kernel.
func forLoop(text string) string {
	return strings.NewReplacer(
		allocationAdvice, "use an array of a fixed size, or make a slice before the loop and list it in private",
		pointerAdvice, "store an index, or assign a struct's numbers field by field",
		sourceAdvice, "the Go compiler accepts this, so it is a fault in kiln: please report it with the loop",
		"pass the memory in as a slice or a buffer", "make a slice before the loop, and list it in private",
		"launch more work-items", "the iterations already run at once",
		"; work-items of a group can share work.Local memory", "",
		"the launch", "the loop", "a kernel", "a loop", "the kernel", "the loop",
	).Replace(text)
}

// capture gives the address of a variable at the top level.
func (l *lowerer) capture(variable *ssa.Global) *value {
	for i := range l.fields.NumFields() {
		switch field := l.fields.Field(i); {
		case field.Name() != variable.Name():
		case types.Identical(field.Type(), variable.Type()):
			return l.receiver.parts[i]
		case types.Identical(field.Type(), elementOf(variable.Type())):
			return &value{target: l.receiver.parts[i], origin: origin{name: variable.Name()}}
		}
	}
	l.refuse("pass it as a field", "a kernel cannot use the package-level variable %s", variable.Name())
	return nil
}

// Provides reports whether the kernel side of a package has an exported function that loops should use.
func Provides(importPath, name string) bool {
	if importPath == "math" && slices.Contains([]string{"Erfcinv", "Erfinv", "Lgamma", "Pow10"}, name) {
		return false // they have the real ones' source
	}
	text, _ := library.ReadFile("library/" + guessName(importPath) + ".txt")
	return isLibrary(importPath) && token.IsExported(name) && regexp.MustCompile(`(?m)^func `+name+`[(\[]`).Match(text)
}
