package depend

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/frontend/golang"
)

var loops = flag.Int("loops", 150, "how many random loops to test")

// kernelFields is the struct of kernelText.
type kernelFields struct {
	rows, columns, p, q int
	a, b                []int
	g                   [][]int
}

const kernelText = `package kernel
import "github.com/kiln/kiln/work"
type _kernel struct { rows, columns, p, q int; a, b []int; g [][]int }
func _iteration(level, number, count int) int { return number }
func (f _kernel) Run(it work.Item) {
	i, j, k := _iteration(0, it.Global(1), f.rows), _iteration(1, it.Global(0), f.columns), 0
	%s
}`

// simulation runs a random loop in order, and notes who reaches what.
type simulation struct {
	kernelFields
	i, j, k        int
	stored, loaded map[*int][][2]int
	hasConflict    bool
}

func (s *simulation) reach(p *int, isStore bool) {
	own, others := [2]int{s.i, s.j}, s.stored[p]
	if isStore {
		others = append(s.loaded[p], others...)
		s.stored[p] = append(s.stored[p], own)
	} else {
		s.loaded[p] = append(s.loaded[p], own)
	}
	for _, other := range others {
		s.hasConflict = s.hasConflict || other != own
	}
}

// code is some source with its meaning.
type code[T any] struct {
	text string
	run  func(*simulation) T
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) integer(depth int) code[int] {
	n := g.IntN(9)
	if depth == 0 {
		i := code[int]{"i", func(s *simulation) int { return s.i }}
		j := code[int]{"j", func(s *simulation) int { return s.j }}
		return pick(g, i, i, j, j, code[int]{"k", func(s *simulation) int { return s.k }},
			code[int]{"f.p", func(s *simulation) int { return s.p }},
			code[int]{"f.q", func(s *simulation) int { return s.q }},
			code[int]{fmt.Sprintf("(f.p*0+%d)", n), func(*simulation) int { return n }})
	}
	x, y := g.integer(depth-1), g.integer(g.IntN(depth))
	form := func(format string, apply func(x, y int) int) code[int] {
		return code[int]{fmt.Sprintf(format, x.text, y.text, n+1),
			func(s *simulation) int { return apply(x.run(s), y.run(s)) }}
	}
	scaled := form("(%[1]s*%[3]d+%[2]s)", func(x, y int) int { return x*(n+1) + y })
	return pick(g, scaled, scaled, scaled, scaled,
		form("(%[1]s+%[2]s)", func(x, y int) int { return x + y }),
		form("(%[1]s-%[2]s)", func(x, y int) int { return x - y }),
		form("(%[1]s*%[2]s)", func(x, y int) int { return x * y }),
		form("(%[1]s/%[3]d)", func(x, _ int) int { return x / (n + 1) }),
		form("(%[1]s%%%[3]d)", func(x, _ int) int { return x % (n + 1) }),
		form("(%[1]s&%[3]d)", func(x, _ int) int { return x & (n + 1) }),
		form("(%[1]s<<2|%[2]s)", func(x, y int) int { return x<<2 | y }),
		form("(%[1]s>>1)", func(x, _ int) int { return x >> 1 }),
		form("min(%[1]s, %[2]s)", func(x, y int) int { return min(x, y) }),
		form("max(%[1]s, %[2]s)", func(x, y int) int { return max(x, y) }),
		form("int(uint8(%[1]s)*64)", func(x, _ int) int { return int(uint8(x) * 64) }),
		form("int(uint(%[1]s)%%%[3]d)", func(x, _ int) int { return int(uint(x) % uint(n+1)) }))
}

// element gives nil where Go would panic.
func (g generator) element(x, y code[int]) code[*int] {
	at := func(s []int, i int) *int {
		if i < 0 || i >= len(s) {
			return nil
		}
		return &s[i]
	}
	return pick(g,
		code[*int]{"f.a[" + x.text + "]", func(s *simulation) *int { return at(s.a, x.run(s)) }},
		code[*int]{"f.b[" + x.text + "]", func(s *simulation) *int { return at(s.b, x.run(s)) }},
		code[*int]{"f.a[" + y.text + "*8:][:8][" + x.text + "]", func(s *simulation) *int {
			if low := y.run(s) * 8; low >= 0 && low <= len(s.a) && low+8 <= cap(s.a) {
				return at(s.a[low:][:8], x.run(s))
			}
			return nil
		}},
		code[*int]{"f.g[" + y.text + "][" + x.text + "]", func(s *simulation) *int {
			if row := y.run(s); row >= 0 && row < len(s.g) {
				return at(s.g[row], x.run(s))
			}
			return nil
		}})
}

// statement gives false where Go would panic.
func (g generator) statement() code[bool] {
	x, y := g.integer(g.IntN(3)), g.integer(g.IntN(2))
	to, from := g.element(x, y), g.element(pick(g, x, g.integer(g.IntN(3))), y)
	inner := code[bool]{fmt.Sprintf("%s = 3*%s + i", to.text, from.text), func(s *simulation) bool {
		if to.run(s) == nil || from.run(s) == nil {
			return false
		}
		s.reach(from.run(s), false)
		s.reach(to.run(s), true)
		return true
	}}
	for range g.IntN(3) {
		inner = g.around(inner)
	}
	return inner
}

func (g generator) around(body code[bool]) code[bool] {
	x, y, step := g.integer(g.IntN(2)), g.integer(g.IntN(2)), 1+g.IntN(2)
	form := func(format string, values func(s *simulation, x int) (all []int)) code[bool] {
		return code[bool]{fmt.Sprintf(format+" { %[4]s }", x.text, y.text, step, body.text), func(s *simulation) bool {
			outer, ok := s.k, true
			for _, s.k = range values(s, x.run(s)) {
				ok = ok && body.run(s)
			}
			s.k = outer
			return ok
		}}
	}
	when := func(relation string, holds func(x, y int) bool) code[bool] {
		return form("if %[1]s "+relation+" %[2]s", func(s *simulation, x int) []int {
			return map[bool][]int{true: {s.k}}[holds(x, y.run(s))]
		})
	}
	sequence := func(first, last, step int) (all []int) {
		for k := first; k*step <= last*step; k += step {
			all = append(all, k)
		}
		return all
	}
	return pick(g,
		when("<", func(x, y int) bool { return x < y }), when(">=", func(x, y int) bool { return x >= y }),
		when("==", func(x, y int) bool { return x == y }), when("!=", func(x, y int) bool { return x != y }),
		form("for k := range %[1]s", func(_ *simulation, x int) []int { return sequence(0, x-1, 1) }),
		form("for k, end := %[1]s, %[2]s; k < end; k += %[3]d",
			func(s *simulation, x int) []int { return sequence(x, y.run(s)-1, step) }),
		form("for k, end := %[1]s, %[2]s; k >= end; k -= %[3]d",
			func(s *simulation, x int) []int { return sequence(x, y.run(s), -step) }))
}

func (g generator) fields(last *kernelFields) kernelFields {
	all := make([]int, 400)
	window := func(size int) []int { return all[g.IntN(4)*g.IntN(100):][:size] }
	f := kernelFields{last.rows, last.columns, last.p, last.q, window(80), window(40), nil}
	if last.rows == 0 || g.IntN(2) == 0 { // otherwise a plan that was kept may seem to serve
		f.rows, f.columns, f.p, f.q = 1+g.IntN(5), 1+g.IntN(4), g.IntN(9), g.IntN(5)-1
	}
	for y, stride := 0, pick(g, 8, 8, 8, 7, 0); y < 6; y++ {
		f.g = append(f.g, all[300+y*stride:][:8])
	}
	if g.IntN(4) == 0 {
		f.g[g.IntN(6)], f.b = window(8), f.g[g.IntN(6)]
	}
	return f
}

// kept makes fields escape to the heap, where they do not move.
var kept = &kernelFields{}

func TestPlansAgreeWithBruteForce(t *testing.T) {
	independent, proved := 0, 0
	for seed := range uint64(*loops) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		body := g.statement()
		loop, mistakes := golang.ParseOutlined(golang.Outlined{Name: "loop", Source: fmt.Sprintf(kernelText, body.text)})
		if loop.Entry == nil {
			t.Fatal(body.text, mistakes)
		}
		analysis := Analyse(loop.Entry)
		for range 12 {
			s := &simulation{kernelFields: g.fields(kept), stored: map[*int][][2]int{}, loaded: map[*int][][2]int{}}
			for s.i = range s.rows {
				for s.j = range s.columns {
					body.run(s)
				}
			}
			kept = &s.kernelFields
			plan := analysis.Plan(&Launch{Fields: unsafe.Pointer(kept), Fetch: func([]byte) {}})
			isProved := plan.Serial == "" && plan.Inspector == nil
			if s.hasConflict && isProved {
				t.Fatalf("seed %d: a conflict is missed in %s, with %d by %d iterations, p = %d and q = %d",
					seed, body.text, s.rows, s.columns, s.p, s.q)
			} else if !s.hasConflict {
				independent++
				if isProved {
					proved++
				}
			}
		}
	}
	t.Logf("%d of %d independent launches are proved", proved, independent)
	if proved < independent*3/4 {
		t.Error("that is too few")
	}
}

func TestManyConditionalStepsAreProved(t *testing.T) {
	body := "at := (i*f.columns + j) * 128; for k = range 2 { " +
		strings.Repeat("if f.b[k] > i { at++ }; ", 36) + "f.a[at] = i }"
	loop, mistakes := golang.ParseOutlined(golang.Outlined{Name: "loop", Source: fmt.Sprintf(kernelText, body)})
	if loop.Entry == nil {
		t.Fatal(mistakes)
	}
	kept = &kernelFields{rows: 4, columns: 4, a: make([]int, 2048), b: make([]int, 2)}
	if plan := Analyse(loop.Entry).Plan(&Launch{Fields: unsafe.Pointer(kept)}); plan.Doubt != "" {
		t.Error(plan.Doubt)
	}
}

func TestSolverNeverDeniesASolution(t *testing.T) {
	random, denied := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var s system
		for i := range 3 { // each unknown is from -4 to 4
			low, high := row{4, 0, 0, 0}, row{4, 0, 0, 0}
			low[i+1], high[i+1] = 1, -1
			s.inequalities = append(s.inequalities, low, high)
		}
		for range 1 + random.IntN(4) {
			rows := []*[]row{&s.equalities, &s.inequalities, &s.inequalities}[random.IntN(3)]
			*rows = append(*rows, row{random.Int64N(41) - 20, random.Int64N(15) - 7, random.Int64N(15) - 7,
				random.Int64N(7) - 3})
		}
		all, hasSolution := append(s.equalities, s.inequalities...), false
		for n := range int64(9 * 9 * 9) {
			holds := true
			for i, r := range all {
				sum := r[0] + r[1]*(n%9-4) + r[2]*(n/9%9-4) + r[3]*(n/81-4)
				holds = holds && (sum == 0 || sum > 0 && i >= len(s.equalities))
			}
			hasSolution = hasSolution || holds
		}
		if before := fmt.Sprint(s); !s.isSolvable(new(int)) {
			denied++
			if hasSolution {
				t.Fatal(before)
			}
		}
	}
	if denied < 150 {
		t.Errorf("only %d systems are shown to have no solution", denied)
	}
}

// BenchmarkPlan times a launch's test, with the same slices as the one before, and with other lengths.
func BenchmarkPlan(b *testing.B) {
	for name, body := range map[string]string{
		"flat":  "at := i*f.columns + j; f.a[at] = f.b[at-1] + f.b[at+1] + f.a[at]",
		"inner": "for k := 1; k < f.p; k++ { at := (i*f.columns+j)*f.p + k; f.a[at] += f.a[at-1] }",
		"rows":  "f.g[i][j] = 3*f.g[i][j] + f.b[j]",
	} {
		loop, _ := golang.ParseOutlined(golang.Outlined{Name: "loop", Source: fmt.Sprintf(kernelText, body)})
		all := make([]int, 1<<20)
		kept = &kernelFields{rows: 100, columns: 100, p: 10, a: all[:100000], b: all[200000:][:100000]}
		for y := range kept.rows {
			kept.g = append(kept.g, all[400000+y*100:][:100])
		}
		analysis, launch := Analyse(loop.Entry), &Launch{Fields: unsafe.Pointer(kept)}
		for _, sets := range []int{1, 2 * maxRecent} {
			b.Run(fmt.Sprint(name, "/", sets), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					kept.a, kept.b = all[:100000+i%sets], all[200000:][:100000+i%sets]
					if plan := analysis.Plan(launch); plan.Doubt != "" {
						b.Fatal(plan.Doubt)
					}
				}
			})
		}
		b.Run(name+"/analyse", func(b *testing.B) {
			for b.Loop() {
				Analyse(loop.Entry)
			}
		})
	}
}
