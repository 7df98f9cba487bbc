package golang

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed of TestRandomKernels")
	kernelCount = flag.Uint64("kernels", 40, "how many kernels TestRandomKernels tries")
)

var (
	integerTypes = []string{"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64"}
	numberTypes  = slices.Concat(integerTypes, []string{"float32", "float64"})
)

// generator writes a method with a variable, an array and a struct field of each number type.
type generator struct {
	*rand.Rand
	strings.Builder
	loops int // around the statement being written
}

func (g *generator) among(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

// index is nearly always below length.
func (g *generator) index(length string, depth int) string {
	if g.IntN(60) == 0 {
		return fmt.Sprintf("%s%%7", g.number(g.among(integerTypes...), depth))
	}
	return fmt.Sprintf("uint(%s)%%uint(%s)", g.number(g.among(integerTypes...), depth), length)
}

func (g *generator) place(t string, depth int) string {
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("a%s[%s]", t, g.index("5", depth-1))
	case 1:
		return g.among("s", "p") + ".f" + t
	}
	return "v" + t
}

func (g *generator) number(t string, depth int) string {
	isFloat := t[0] == 'f'
	operand := func() string { return g.number(t, depth-1) }
	switch choice := g.IntN(16); {
	case depth < 0:
		return "v" + t
	case depth == 0 || choice < 2:
		return g.place(t, depth)
	case choice < 4 && isFloat:
		return fmt.Sprintf("same[%s](%s)", t, g.among("0", "1", "-1", "2", "0.1", "-3.5", "1e10", "1e-40", "3e38"))
	case choice < 4:
		return fmt.Sprintf("%s(same[int64](%s))", t,
			g.among("0", "1", "-1", "2", "7", "8", "31", "64", "255", "-128", "1000", "1<<31", "-1<<63"))
	case choice < 7:
		return fmt.Sprintf("%s(%s)", t, g.number(g.among(numberTypes...), depth-1))
	case choice == 7:
		return fmt.Sprintf("%s(%s, %s)", g.among("min", "max"), operand(), operand())
	case choice == 8:
		return fmt.Sprintf("%s(rows[i%%3][%s])", t, g.index("len(rows[i%3])", depth-1))
	case isFloat && choice == 9:
		return fmt.Sprintf("(-%s)", operand())
	case isFloat: // the conversion keeps the Go compiler from fusing
		return fmt.Sprintf("%s(%s %s %s)", t, operand(), g.among("+", "-", "*", "/"), operand())
	case choice == 9:
		return fmt.Sprintf("(%s%s)", g.among("-", "^"), operand())
	case choice == 10:
		return fmt.Sprintf("(%s %s (%s & %s))", operand(), g.among("<<", ">>"), g.number(g.among(integerTypes...), depth-1),
			g.among("7", "31", "127"))
	case choice == 11:
		return fmt.Sprintf("(%s %s (%s | %s))", operand(), g.among("/", "%"), operand(),
			g.among("1", "1", "2", "3", "4", "5", "8", "v"+t))
	}
	return fmt.Sprintf("(%s %s %s)", operand(), g.among("+", "-", "*", "&", "|", "^", "&^"), operand())
}

func (g *generator) condition(depth int) string {
	if t := g.among(numberTypes...); depth == 0 || g.IntN(3) > 0 {
		return fmt.Sprintf("%s %s %s", g.number(t, 2), g.among("<", "<=", "==", "!=", ">", ">="), g.number(t, 1))
	}
	return fmt.Sprintf("%s(%s %s %s)", g.among("", "!"), g.condition(depth-1), g.among("&&", "||"), g.condition(depth-1))
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(3) {
		g.statement(depth)
	}
}

func (g *generator) statement(depth int) {
	t := g.among(numberTypes...)
	switch choice := g.IntN(14); {
	case depth == 0 || choice < 5:
		g.line("%s %s %s", g.place(t, 2), g.among("=", "+=", "-="), g.number(t, 3))
	case choice < 7:
		g.line("if %s {", g.condition(2))
		g.block(depth - 1)
		g.line("} else {")
		g.block(depth - 1)
		g.line("}")
	case choice < 9:
		g.loop(t, depth)
	case choice == 9:
		g.line("switch %s & 3 {\ncase 0, 2:", g.number("uint8", 2))
		g.block(depth - 1)
		g.line("%s\ndefault:", g.among("", "fallthrough"))
		g.block(depth - 1)
		g.line("}")
	case choice == 10:
		loops := g.loops
		g.loops = 0
		g.line("func(x %s) {\nif %s {\nreturn\n}", t, g.condition(1))
		g.block(depth - 1)
		g.line("v%s += x\n}(%s)", t, g.number(t, 2))
		g.loops = loops
	case choice == 11 && g.loops > 0:
		g.line("if %s {\n%s l%d\n}", g.condition(1), g.among("break", "continue"), g.loops)
	case choice == 12:
		g.line("copy(a%s[%s:], a%[1]s[%[3]s:])", t, g.index("6", 1), g.index("6", 1))
	default:
		g.line("%s", g.among("p = &s", "p = &other", "s, other = other, s", "*p = other"))
	}
}

func (g *generator) loop(t string, depth int) {
	outer := g.loops
	g.loops = g.Len() // a number that no other label has
	g.line("l%d:", g.loops)
	g.line("%s", g.among("for j := range i % 4 {", "for j := 3; j > i%5; j-- {", "for j := range rows[i%3] {",
		"for j := range aint {"))
	g.line("if v%s += %[1]s(j); j == 9 {\ncontinue l%d\n}", t, g.loops)
	g.block(depth - 1)
	g.line("}")
	g.loops = outer
}

func (g *generator) kernel(name string) {
	g.line("type %s struct{}\nfunc (%[1]s) eval(i int, seed uint64, rows [][]int32) (sum uint64) {\n"+
		"var s, other fields\np := &s\n_ = other", name)
	for n, t := range numberTypes {
		g.line("v%s := %[1]s(int64(seed) >> %d)\na%[1]s := [5]%[1]s{1, v%[1]s, 3}", t, n)
	}
	for range 6 {
		g.statement(3)
	}
	for _, t := range numberTypes {
		bits := "uint64(%s)"
		if t[0] == 'f' {
			bits = "floatBits(float64(%s))"
		}
		for _, place := range []string{"v" + t, "a" + t + "[i%5]", "p.f" + t} {
			g.line("sum = (sum ^ sum>>29 + "+bits+") * 1000003", place)
		}
	}
	g.line("return sum\n}")
}

// TestRandomKernels has the Go compiler build a program that runs random methods both as they are and as kernels.
func TestRandomKernels(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("kernels convert floats that are out of range as the Go compiler does for amd64")
	}
	var g generator
	g.line("package main\ntype fields struct {")
	for _, t := range numberTypes {
		g.line("f%s %[1]s", t)
	}
	g.line("}")
	calls := ""
	for seed := *firstSeed; seed < *firstSeed+*kernelCount; seed++ {
		g.Rand = rand.New(rand.NewPCG(seed, 0))
		g.kernel(fmt.Sprint("seed", seed))
		calls += fmt.Sprintf("compare(seed%d{})\n", seed)
	}
	harness, err := os.ReadFile("testdata/harness.go")
	if err != nil {
		t.Fatal(err)
	}
	args, folder := []string{"run"}, t.ArtifactDir()
	for name, text := range map[string]string{"harness.go": string(harness),
		"kernels.go": g.String() + "func compareAll() {\n" + calls + "}\n"} {
		args = append(args, filepath.Join(folder, name))
		if err := os.WriteFile(args[len(args)-1], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// Only the program is to run under the caller's GOGC, since the compiler would take minutes.
	run := exec.Command("go", slices.Insert(args, 1, "-exec", "env GOGC="+os.Getenv("GOGC"))...)
	run.Env = append(os.Environ(), "GOGC=100")
	if runtime.GOOS == "windows" {
		run = exec.Command("go", args...)
	}
	output, err := run.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Errorf("%v; to keep the program, add -artifacts", err)
	}
}
