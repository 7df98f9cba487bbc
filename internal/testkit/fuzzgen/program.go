// Package fuzzgen makes random OpenCL C kernels with their launches, and shrinks them.
//
// A well-defined program has one result by the language's rules. Expressions have no side effects, signed arithmetic
// goes through unsigned, and indices are in range by a guard or because the buffer is sized to fit them exactly.
// A work-item writes only its own cells of a buffer, and shared memory changes only between two barriers, which stand
// only where a whole group arrives. A faulty program leaves some of that out, but in ways whose outcome kiln defines.
package fuzzgen

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

// Mode says what sort of program to make.
type Mode string

// The modes.
const (
	WellDefined Mode = "well-defined"
	Faulty      Mode = "faulty"
)

// Kernel is the name of every program's kernel.
const Kernel = "test"

// Case is a program as it is run. Its launches are made one after another on one executable, each on fresh data.
type Case struct {
	Source   string
	Launches []Launch
	Portable bool // other OpenCL runtimes must give the same results
	Racy     bool // its results and findings need not repeat
	Endless  bool // it may never end
	Strays   bool // it is well-defined, but for using the zero of an absent lane, which counts as not set
}

// Launch is a range with its arguments.
type Launch struct {
	launch.Range
	Args []Arg
}

// ArgKind says what an argument is.
type ArgKind string

// The kinds of argument.
const (
	Value  ArgKind = "value"
	Input  ArgKind = "input"  // a buffer that the kernel only reads
	Output ArgKind = "output" // a buffer that it may write
	Alias  ArgKind = "alias"  // the same buffer as the argument before
	Null   ArgKind = "null"
	Local  ArgKind = "local"  // only the length of Data counts
	Shared ArgKind = "shared" // a table of pointers in shared virtual memory
)

// Arg is an argument.
type Arg struct {
	Name   string
	Kind   ArgKind
	Scalar string // the type of the value, or of the buffer's elements
	Data   []byte
	Image  launch.Image // if it is one
	Rows   []Row        // of a Shared one
	Links  []Link
}

// Program is a kernel in the form that can be shrunk.
type Program struct {
	top, body *node  // the text before the kernel, and inside it
	attribute string // of the kernel
	params    []*param
	plans     []launchPlan
	traits    Case // without source or launches
}

// param is a parameter of the kernel.
type param struct {
	name      string
	kind      ArgKind
	qualifier string
	scalar    scalar
	value     func(*launchPlan) uint64
	needs     []extent    // each is a number of elements that a buffer must have
	twin      *param      // the one before it, whose memory it may share
	image     *imageParam // if it is an image
	rows      *param      // what each row is like, if it is Shared
}

// extent is a number that depends on the launch.
type extent func(*launchPlan) int

func fixed(n int) extent { return func(*launchPlan) int { return n } }

// Case returns the program as it now stands. Parameters that it does not use are left out.
func (p *Program) Case() *Case {
	c, body := p.traits, p.body.String()
	words := map[string]bool{}
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsDigit(r) && !unicode.IsLower(r) }
	for word := range strings.FieldsFuncSeq(body, isSeparator) {
		words[word] = true
	}
	used := lists.Filter(p.params, func(q *param) bool { return words[q.name] })
	list := lists.Join(used, ", ", (*param).declaration)
	c.Source = indent(p.top.String() + p.attribute + "kernel void " + Kernel + "(" + list + ") {\n" + body + "}\n")
	for i := range p.plans {
		s := &p.plans[i]
		l := Launch{Range: s.Range}
		for k, q := range used {
			arg := q.argument(s, newRNG(s.seed, uint64(slices.Index(p.params, q))))
			if k > 0 && used[k-1] == q.twin && s.aliased && l.Args[k-1].Kind == Output {
				arg.Kind, arg.Data = Alias, nil
			}
			l.Args = append(l.Args, arg)
		}
		c.Launches = append(c.Launches, l)
	}
	return &c
}

func (q *param) declaration() string {
	if q.kind == Value {
		return q.scalar.String() + " " + q.name
	}
	if q.image != nil {
		return q.qualifier + " " + launch.KindName(q.image.kind) + " " + q.name
	}
	if q.rows != nil {
		return q.rows.qualifier + " " + q.scalar.String() + " *global *" + q.name
	}
	return q.qualifier + " " + q.scalar.String() + " *" + q.name
}

func (q *param) argument(s *launchPlan, d rng) Arg {
	arg := Arg{Name: q.name, Kind: q.kind, Scalar: q.scalar.String()}
	if q.kind == Value {
		arg.Data = appendBits(nil, q.scalar, q.value(s))
		return arg
	}
	if q.image != nil {
		q.image.fill(&arg, q.scalar, s, d)
		return arg
	}
	if q.rows != nil {
		q.fillShared(&arg, s, d)
		return arg
	}
	count := 1
	for _, need := range q.needs {
		count = max(count, need(s))
	}
	if s.shortBuffers && q.name != resultName && q.name != lockName && d.chance(40) {
		if q.kind != Local && d.chance(5) {
			arg.Kind = Null
			return arg
		}
		count = max(1, oneOf(d, count-1, count-d.IntN(20), count/2, 1+d.IntN(count)))
	}
	if s.blankOutputs && q.kind == Output || q.name == lockName {
		arg.Data = make([]byte, count*q.scalar.bytes())
		return arg
	}
	arg.Data = make([]byte, 0, count*q.scalar.bytes()+8)
	for range count {
		arg.Data = appendBits(arg.Data, q.scalar, d.bits(q.scalar))
	}
	return arg
}
