package golang

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/internal/source"
)

const taintPreamble = `package p
import "github.com/kiln/kiln/work"
type stats struct{ N, Most int32 }
func (s *stats) count()  { work.AtomicAdd(&s.N, 1) }
func (s stats) miscount() { work.AtomicAdd(&s.N, 1) }
func (s *stats) bump()   { s.N++ }
func (s stats) misbump() { s.N++ }
func (s stats) doubled() stats { s.N *= 2; s.Most *= 2; return s }
func (k K) add(x float32) { work.AtomicAdd(&k.Total, x) }
func (k K) weight(j int) float32 { return k.X[j] }
type K struct { X, Y []float32; I []int32; Total float32; N int
	Hist [64]int32; Few [2]int32; S stats; P *stats; All []stats }
`

// compileRun compiles a kernel whose Run has a body, which starts on line 14.
func compileRun(receiver, body string) (*Kernel, source.Diagnostics) {
	text := fmt.Sprintf("%sfunc (k %s) Run(it work.Item) { i, l := it.Global(0), it.Local(0); _, _ = i, l\n%s\n}",
		taintPreamble, receiver, body)
	offer := &Offer{Source: NewSource(fstest.MapFS{"k.go": {Data: []byte(text)}}), ImportPath: "p"}
	return newCompiler([]*Offer{offer}).run("K", func(c *compiler) *Kernel {
		return c.lower(c.check(c.newProgram().load(TypeName{"p", "p", "K"})).entry(), "K", nil)
	})
}

func TestLostWrites(t *testing.T) {
	for _, test := range []struct {
		receiver, body string
		line           int // 0 if it is accepted
		want           string
	}{
		{"K", "work.AtomicAdd(&k.Total, k.X[i])", 14, "Total *float32"},
		{"K", "k.I[work.AtomicAdd(&k.N, 1)] = 1", 14, "N *int"},
		{"K", "work.AtomicAdd(&k.Hist[i], 1)", 14, "Hist []int32"},
		{"K", "s := k.Few[:]; for range i { s = s[1:] }; work.AtomicMax(&s[0], 1)", 14, "Few []int32"},
		{"K", "p := &k.P.N; if i > 0 { p = &k.S.N }; work.AtomicOr(p, 1)", 14, "S *stats"},
		{"K", "k.S.count()", 4, "S *stats"},
		{"K", "k.S.miscount()", 5, "s is only a copy"},
		{"K", "k.P.miscount()", 5, "s is only a copy"},
		{"K", "for _, s := range k.All { s.count() }", 4, "s is only a copy"},
		{"K", "h := k.Hist; k.I[work.AtomicAdd(&h[i], 1)] = 1", 14, "h is only a copy"},
		{"K", "k.add(1)", 9, "Total *float32"},
		{"K", "func() { work.AtomicUpdate(&k.Total, func(x float32) float32 { return x + 1 }) }()", 14, "Total *float32"},
		{"K", "k.Total += k.X[i]", 14, "Total *float32"},
		{"K", "for j := range k.X { k.Total += k.weight(j); k.Y[j] = k.weight(j) }", 14, "Total *float32"},
		{"K", "for j := range k.X { if k.X[j] > k.Total { k.Total = k.X[j] }; k.Y[j] = 1 }", 14, "Total *float32"},
		{"K", "k.Hist[i] = 1", 14, "Hist []int32"},
		{"K", "copy(k.Few[:], k.I)", 14, "Few []int32"},
		{"K", "k.I[k.N] = 1; k.N++", 14, "N *int"},
		{"K", "k.Y = k.X", 14, "write through the field"},
		{"K", "k.S.bump()", 6, "S *stats"},
		{"K", "for range i { k.S.misbump() }", 7, "s is only a copy"},
		{"*K", "work.AtomicAdd(&k.Total, 1)", 14, "Total *float32"},
		{"*K", "k.N++; k.I[k.N] = 1", 14, "N *int"},
		{"*K", "k.S.bump()", 6, "S *stats"},

		{"*K", "k.Y[i] = k.Total + k.weight(int(k.Hist[i])); k.P.count(); k.All[i].bump()", 0, ""},
		{"*K", "var own [2]int32; own[i] = 1; s := own[:]; if i > 0 { s = k.Few[:] }; k.I[i] = s[0]", 0, ""},
		{"K", "k.N += i; k.X = k.X[k.N:]; k.Y[i] = k.X[0]; k.N++", 0, ""},
		{"K", "for ; k.N > 0; k.N-- { k.Y[i]++ }", 0, ""},
		{"K", "k.Hist[i]++; k.S.bump(); k.I[i] = k.Hist[0] + k.S.N", 0, ""},
		{"K", "k.Total = k.X[i]; k.Y[i] = work.GroupSum(it, k.Total)", 0, ""},
		{"K", "k.I[i] = k.S.doubled().N; _ = k.S.doubled()", 0, ""},
		{"K", "var unused stats; unused.count(); s := k.All[i]; s.count(); k.All[i] = s", 0, ""},
	} {
		k, log := compileRun(test.receiver, test.body)
		text := log.String()
		if (k != nil) != (test.line == 0) ||
			k == nil && (!strings.HasPrefix(text, fmt.Sprintf("k.go:%d:", test.line)) || !strings.Contains(text, test.want)) {
			t.Errorf("%s: want %q at line %d, got:\n%s", test.body, test.want, test.line, text)
		}
	}
}

func TestGroupDependence(t *testing.T) {
	const (
		sum       = "s := work.GroupSum(it, k.X[i]); "
		most      = "m := work.GroupMax(it, k.I[i]); "
		add       = "work.AtomicAdd(&k.Y[0], s)"
		histogram = `bins := work.Local[[64]int32](it)
			for j := l; j < 64; j += it.GroupSize(0) { bins[j] = 0 }
			it.Barrier(); work.AtomicAdd(&bins[k.I[i]], 1); it.Barrier(); `
		never, always, inPlanes = 0, 1, 2 // the fewest dimensions with which the result can depend on the groups
	)
	for want, bodies := range [...][]string{never: {
		"k.Y[it.Group(0)*it.GroupSize(0)+l] = 1",
		"k.Y[int32(l)+3+int32(it.GroupSize(0))*int32(it.Group(0))] = 1",
		"for j := i; j < k.N; j += it.GlobalSize(0) / it.GroupSize(0) * it.GroupSize(0) { k.Y[j]++ }",
		"k.Y[it.Group(0)*it.GroupSize(0):][l] = 1",
		"k.Y[i] = 1; it.Barrier(); k.Y[i] += float32(it.Local(2))",
		"if it.GroupSize(0) > 4096 { panic(`large`) }; k.Y[i] = 1",
		sum + "if l == 0 && it.Local(1) == 0 { " + add + " }",
		sum + "leads := l == 0 && it.Local(1) == 0; if !leads { return }; " + add,
		sum + "if it.Local(1)*it.GroupSize(0)+l == 0 && s != 0 { s /= float32(k.N); " + add + " }",
		most + "work.AtomicMax(&k.P.Most, m)",
		most + "if l == 0 { work.AtomicUpdate(&k.P.N, func(old int32) int32 { return max(old, m) }) }",
		"table := work.Local[[64]float32](it); for j := l; j < 64; j += it.GroupSize(0) { table[j] = k.X[j] }; " +
			"it.Barrier(); k.Y[i] = table[k.I[i]]",
		"m := work.GroupMin(it, k.X[i]); " +
			"if l == 0 { work.AtomicUpdate(&k.Y[0], func(old float32) float32 { if m < old { return m }; return old }) }",
	}, always: {
		"k.Y[it.Group(0)*64+l] = 1",
		"k.I[i] = int32(it.GroupSize(0))",
		"k.Y[i] = k.X[l]",
		"if l < 4 { k.Y[i] = 1 }",
		"if l == 0 { k.Y[i] = 1 }",
		"x := 0; if l == 0 { x = 1 }; k.I[i] = int32(x)",
		"var x [1]int32; if l == 0 { x[0] = 1 }; k.I[i] = x[0]",
		"if l == 0 { work.AtomicAdd(&k.P.N, 1) }",
		"if l == 0 { work.AtomicAdd(&k.Y[0], 1) }",
		"for j := l; j < k.N; j += it.GroupSize(0) { k.Y[i] += k.X[j] }",
		"for j := l; j < i; j += it.GroupSize(0) { k.Y[j] = 1 }",
		"x := k.X[i+1]; it.Barrier(); k.X[i] = x",
		"work.AtomicAdd(&k.P.N, 1); it.Barrier(); k.I[i] = k.P.N",
		sum + "k.Y[i] = s",
		sum + add,
		sum + "if l == 0 { k.Y[it.Group(0)] = s }",
		sum + "if l == 0 { k.Y[0] = s }",
		sum + "if l == 0 { work.AtomicAdd(&k.Y[i/64], s) }",
		sum + "if l == 0 { s *= s; " + add + " }",
		sum + "if l == 0 { s /= float32(it.GroupSize(0)); " + add + " }",
		sum + "if k.X[i] > 0 && l == 0 { " + add + " }",
		sum + "if s > 0 { k.Y[i] = 1 }",
		most + "if l == 0 { work.AtomicAdd(&k.P.N, m) }",
		histogram + "work.AtomicAdd(&k.All[l].N, bins[l])",
		histogram + "k.All[i].N = bins[0]",
		"tile := work.Local[[64]float32](it); tile[i%64] = k.X[i]; it.Barrier(); k.Y[i] = tile[63-i%64]",
		sum + "if l < 2 { " + add + " }",
		sum + "if l > 0 { " + add + " }",
	}, inPlanes: {
		sum + "if l < 1 { " + add + " }",
		sum + "if l > 0 { return }; " + add,
		sum + "if l >= 1 { return }; " + add,
		sum + "if i%it.GroupSize(0) == 0 { " + add + " }",
		sum + "if l == 0 { " + add + " }",
		sum + "if l == it.GroupSize(0)-1 { k.Y[1] = 1; " + add + " }",
		"if i >= k.N { return }; " + sum + "if l == 0 { " + add + " }",
		"var x float32; if i < k.N { x = k.X[i] }; s := work.GroupSum(it, x); if l == 0 { " + add + " }",
		histogram + "for j := l; j < 64; j += it.GroupSize(0) { if bins[j] > 0 { work.AtomicAdd(&k.All[j].N, bins[j]) } }",
		"k.Y[it.Group(1)] = 1",
		"n := work.Local[int32](it); if l == 0 { *n = 0 }; it.Barrier(); if k.X[i] > 0 { work.AtomicAdd(n, 1) }; " +
			"it.Barrier(); if l == 0 { work.AtomicAdd(&k.P.N, *n) }",
		"for j := i; j < k.N; j += it.GlobalSize(0) { s := work.GroupSum(it, k.X[j]); if l == 0 { " + add + " } }",
		"s := [2]float32{work.GroupSum(it, k.X[i]), work.GroupSum[float32](it, 1)}; " +
			"if l == 0 { for j := range s { work.AtomicAdd(&k.Y[j], s[j]) } }",
	}} {
		for _, body := range bodies {
			k, log := compileRun("K", body)
			if k == nil {
				t.Fatalf("%s:\n%s", body, log)
			}
			for dims, global := range [][3]uint64{{1, 1, 1}, {512, 1, 1}, {512, 8, 1}} {
				if _, found := k.GroupDependence(global); found != (want != never && dims >= want) {
					t.Errorf("%s: over %v, a dependence is found: %v", body, global, found)
				}
			}
		}
	}
}
