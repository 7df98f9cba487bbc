package golang

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/internal/ir"
)

type subject struct {
	Data []int
	Rows [][]int
}

const preamble = `package golang
import ("errors"; "fmt"; "math"; "math/rand/v2"; "strconv"; "` + kilnPath + `/internal/frontend/golang/helpers"
"` + workPath + `")
type subject struct { Data []int; Rows [][]int }
var table = [2]int{1, 2}
func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }
type named struct { name chan int; n int }; func unreached() { fmt.Println(rand.Int(), make(chan int), elsewhere) }
func (k subject) Run(it work.Item) {
i := it.Global(0); _ = i
`

func compileBody(body string) (*Kernel, string) {
	files := fstest.MapFS{
		"k.go":               {Data: []byte(preamble + body + "\n}\n")},
		"more.go":            {Data: []byte("package golang\nfunc double(n int) int { return 2 * n }\n")},
		"more_plan9.go":      {Data: []byte("package golang\nfunc double(n int) int { return <-make(chan int) }\n")},
		"generate.go":        {Data: []byte("//go:build ignore\n\npackage golang\ntype subject int\n")},
		"other_test.go":      {Data: []byte("package golang_test\nfunc double() {}\n")},
		"helpers/helpers.go": {Data: []byte("package helpers\nfunc Triple(n int) int { return 3 * n }\n")},
	}
	k, diagnostics := NewSource(files).Compile(reflect.TypeFor[subject]())
	return k, diagnostics.String()
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		body, want string
		line       int // 0 for the body's
	}{
		{body: "k.Data[0] = len(make([]int, i))", want: "cannot call make"},
		{body: "var s []int; for j := range i { s = append(s, j) }; k.Data[0] = s[0]", want: "no spare capacity"},
		{body: "k.Data[0] = append([]int{1}, i)[i]", want: "no spare capacity"},
		{body: "k.Data = append(k.Data, 1)", want: "cannot call append"},
		{body: "k.Data = append(k.Data, k.Data...)", want: "cannot call append"},
		{body: "m := map[int]int{}; k.Data[0] = m[i]", want: "cannot use a map"},
		{body: "var m map[int]int; k.Data[0] = m[i]", want: "cannot use a map"},
		{body: "c := make(chan int); c <- 1", want: "cannot use a channel"},
		{body: "var c chan int; k.Data[0] = <-c", want: "cannot use a channel"},
		{body: "select {}", want: "cannot use a channel"},
		{body: `s := "abc"[i:]; k.Data[0] = len(s + s)`, want: "cannot make or copy a string"},
		{body: `b := []byte("abc"[i:]); b[i] = 0; k.Data[0] = int(b[0])`, want: "cannot make or copy a string"},
		{body: `var b [2]byte; s := string(b[:]); b[i] = 1; k.Data[0] = int(s[0])`, want: "cannot make or copy a string"},
		{body: `k.Data[0] = len(string(rune(i)))`, want: "cannot make or copy a string"},
		{body: "x := []any{i}; k.Data[0] = x[0].(int)", want: "cannot use an interface value that lies in"},
		{body: "var s struct{ x any }; s.x = i; k.Data[0] = s.x.(int)", want: "cannot use an interface value that lies in"},
		{body: "var x any; func() { x = i }(); k.Data[0] = x.(int)", want: "cannot use an interface value that lies in"},
		{body: "var x any; for range i { k.Data[0], _ = x.(int); x = i }", want: "into the next iteration"},
		{body: "if _, ok := any(k).(error); ok { k.Data[0] = 1 }", want: "cannot tell whether"},
		{body: `_, a := strconv.Atoi("a"); if _, b := strconv.Atoi("b"); a == b { return }`, want: "cannot be compared"},
		{body: "go func() {}()", want: "cannot start a goroutine"},
		{body: "defer func() {}()", want: "cannot use defer"},
		{body: "recover()", want: "cannot call recover"},
		{body: "k.Data[0] = len(fmt.Sprint(i))", want: "can only print what fmt.Sprint returns"},
		{body: "k.Data[0], _ = fmt.Print(i)", want: "how many bytes"},
		{body: "fmt.Println(named{n: i})", want: "cannot print a value that holds a chan int"},
		{body: "type tree []tree; fmt.Println(tree{nil})", want: "cannot print a golang.tree"},
		{body: "s := fmt.Sprint(k.Data); k.Data[0]++; println(s)", want: "memory has been written since"},
		{body: "func(a ...any) { fmt.Println(a[1:]...) }(i, i)", want: "which arguments fmt.Println has"},
		{body: "func(a ...any) { k.Data[0] = a[0].(int) }(i, i)", want: "lies in a struct, array or slice"},
		{body: `if e := errors.New("a"); errors.Is(fmt.Errorf("%w", e), e) { return }`, want: "cannot call errors.Is"},
		{body: `k.Data[0] = len(fmt.Errorf("a").Error())`, want: "cannot use fmt.wrapError.Error"},
		{body: "k.Data[0] = fib(i)", want: "cannot use recursion", line: 6},
		{body: "var f func(); f = func() { f() }; f()", want: "must know which function"},
		{body: "f := math.Sin; for range i { k.Data[0] = int(f(1)); f = math.Cos }", want: "must know which function"},
		{body: "f := double; if i > 0 { f = func(int) int { return i } }; k.Data[0] = f(1)", want: "must know which"},
		{body: `var b [2]byte; s := ""; for range i { b[0]++; k.Data[0] = int(s[0]); s = string(b[:]) }`,
			want: "cannot make or copy a string"},
		{body: "k.Rows[0] = k.Data", want: "cannot store a pointer, slice or string"},
		{body: "copy(k.Rows, k.Rows[1:])", want: "cannot store a pointer, slice or string"},
		{body: "p := &k.Data; if i > 0 { p = &k.Rows[0] }; *p = nil", want: "cannot store a pointer, slice or string"},
		{body: "_ = work.Local[[]int](it)", want: "cannot store a pointer, slice or string"},
		{body: "var ps [4]*int; for j := range 4 { ps[j] = &j }; k.Data[0] = *ps[i]", want: "cannot allocate"},
		{body: "var ps [4]*int; for j := 0; j < 4; j++ { ps[j] = &j }; k.Data[0] = *ps[i]", want: "cannot allocate"},
		{body: "type n struct{ next *n }; var p *n; for range i { p = &n{p} }; if p.next == p { k.Data[0] = 1 }",
			want: "cannot allocate"},
		{body: "var a [1 << 40]int; a[i] = 1", want: "a private variable may have"},
		{body: "var a, b named; a.n = i; if a == b { k.Data[0] = 1 }", want: "cannot use a channel"},
		{body: "var a named; a.n = i; k.Data[0] = len(a.name)", want: "cannot use a channel"},
		{body: "*work.Local[named](it) = named{n: i}", want: "cannot use a channel"},
		{body: "fmt.Sscan(``)", want: "cannot use fmt.Sscan"},
		{body: "k.Data[0] = rand.Int()", want: "cannot use rand.Int"},
		{body: "k.Data[0] = int(math.J0(1))", want: "cannot use math.J0"},
		{body: "k.Data[0] = elsewhere(i)", want: "elsewhere is not declared in the embedded files"},
		{body: "k.Data[0] = )", want: "expected operand"},
	} {
		line := test.line
		if line == 0 {
			line = strings.Count(preamble, "\n") + 1
		}
		k, log := compileBody(test.body)
		if k != nil || !strings.HasPrefix(log, fmt.Sprintf("k.go:%d:", line)) || !strings.Contains(log, test.want) ||
			strings.Count(log, ": error: ") != 1 {
			t.Errorf("%s: want %q at line %d, got:\n%s", test.body, test.want, line, log)
		}
	}
}

func TestAccepted(t *testing.T) {
	for _, body := range []string{
		"unreached, table := double(i), helpers.Triple(i); k.Data[unreached] = table",
		"var a, b []int; p := &a; if i > 0 { p = &b }; *p = k.Rows[0]; k.Data[0] = len(a)",
		"for range i { var a [4]int; for s := a[:]; len(s) > 0; s = s[1:] { s[0] = i }; k.Data[0] += a[i] }",
		"var a [2]named; a[i].n = i; b := a[0]; k.Data[0] = b.n",
		`if errors.New("wrong") != nil { k.Data[0] = 1 }`,
		"for { }",
		`panic("always")`,
	} {
		k, log := compileBody(body)
		if k == nil {
			t.Errorf("%s:\n%s", body, log)
		} else if err := ir.Verify(k.Entry); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAFolderStandsForOnePackage(t *testing.T) {
	for other, want := range map[string]string{
		"fmt": "", kilnPath + "/internal/frontend/golang/helpers": "example.com/helpers must offer its source",
	} {
		files := NewSource(fstest.MapFS{
			"k.go": {Data: fmt.Appendf(nil, `package golang; import ("example.com/helpers"; %q; other %q)
				type subject struct { Data []int; Rows [][]int }
				func (k subject) Run(work.Item) { k.Data[0] = helpers.Size }`, workPath, other)},
			"helpers/helpers.go": {Data: []byte("package helpers; const Size = 1")},
		})
		k, log := files.Compile(reflect.TypeFor[subject]())
		if (k == nil) == (want == "") || !strings.Contains(log.String(), want) {
			t.Errorf("beside %s: want %q, got:\n%s", other, want, log)
		}
	}
}

func TestExponentialInliningIsRefused(t *testing.T) {
	body := "f0 := func() { k.Data[i]++ }\n"
	for n := range 40 {
		body += fmt.Sprintf("f%d := func() { f%d(); f%d() }\n", n+1, n, n)
	}
	if _, log := compileBody(body + "f40()"); !strings.Contains(log, "operations once its calls are inlined") {
		t.Error(log)
	}
}

func TestEmbeddedStructMustBeTheRealOne(t *testing.T) {
	for declaration, want := range map[string]string{
		"type subject struct { Data []int32; Rows [][]int }": "subject.Data is int32 in the embedded files, " +
			"but int in the program",
		"type subject struct { Rows [][]int; Data []int }":  "but struct{Data []int; Rows [][]int} in the program",
		"type subject struct { Data []int }":                "subject is struct{Data []int} in the embedded files",
		"type subject struct { Data string; Rows [][]int }": "subject.Data is",
		"type another struct{}":                             "golang.subject is not declared at the top level",
	} {
		text := fmt.Sprintf("package golang\nimport %q\n%s\nfunc (subject) Run(work.Item) {}", workPath, declaration)
		files := NewSource(fstest.MapFS{"k.go": {Data: []byte(text)}})
		if _, log := files.Compile(reflect.TypeFor[subject]()); !strings.Contains(log.String(), want) {
			t.Errorf("%s: want %q, got:\n%s", declaration, want, log)
		}
	}
}
