package golang_test

import (
	"cmp"
	"embed"
	"errors"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln/kiln"
)

//go:embed cases_test.go standard_cases_test.go
var cases embed.FS

// devices is the one that KILN_DEVICE names, or else the two that every machine has.
var devices = strings.Fields(cmp.Or(os.Getenv("KILN_DEVICE"), "cpu interp"))

func plainly(e evaluator, i int) (result uint64, finished bool) {
	defer func() { finished = recover() == nil }()
	return e.eval(i), true
}

func agree[E evaluator](t *testing.T, name string, e E, same func(got, want uint64) bool) {
	kiln.Register[apply[E]](cases)
	for _, id := range devices {
		t.Run(name+"/"+id, func(t *testing.T) {
			t.Setenv("KILN_DEVICE", id)
			q, err := kiln.NewQueue()
			if err != nil {
				t.Fatal(err)
			}
			k := apply[E]{e, make([]uint64, inputs), make([]bool, inputs)}
			err = q.Run(t.Context(), kiln.Range1(inputs), k)
			if finding := new(*kiln.Finding); err != nil && (!errors.As(err, finding) || (*finding).Kind == "compile-error") {
				t.Fatal(err)
			}
			panics := 0
			for i, got := range k.Results {
				want, finished := plainly(e, i)
				if !same(got, want) || finished != k.Finished[i] {
					t.Fatalf("input %d: got %#x (finished: %v), want %#x (%v)\n%v", i, got, k.Finished[i], want, finished, err)
				}
				if !finished {
					panics++
				}
			}
			if (panics > 0) != (err != nil) || panics > inputs*2/3 {
				t.Errorf("%d inputs panic in Go, and the launch gave: %v", panics, err)
			}
		})
	}
}

func equal(got, want uint64) bool { return got == want }

func TestKernelsAgreeWithGo(t *testing.T) {
	_ = hidden
	rows := [][]uint8{{1, 2, 3}, nil, {4, 5, 6, 7}}
	tree := &node{Weight: 1, Rows: rows, Left: &node{Weight: 20, Rows: [][]uint8{rows[2][2:]}}}
	tree.Right = &node{Weight: 300, Left: tree, Right: tree.Left, Rows: rows[1:]}
	agree(t, "closures", closures{}, equal)
	agree(t, "choices", choices{}, equal)
	agree(t, "control", control{}, equal)
	agree(t, "arrays", arrays{[40]int16{3: -5, 17: 900, 39: 1}}, equal)
	agree(t, "slices", slicing{[]int32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20}[:5]}, equal)
	agree(t, "pointers", pointers{Value: new(int32(41))}, equal)
	agree(t, "linked", linked{tree, [2][]uint8{rows[2][1:], {9}}}, equal)
	agree(t, "strings", texts{"aé€😀\xff\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe0\x9f\xbf\xe2\x82",
		[]string{"same", "abc", "", "same", "z"}}, equal)
	agree(t, "iterators", iterators{}, equal)
	agree(t, "interfaces", interfaces{}, equal)
	agree(t, "appending", appending{}, equal)
	agree(t, "faults", faults{}, equal)
	if runtime.GOARCH == "amd64" { // elsewhere the Go compiler fuses the products
		agree(t, "complex", complexes{}, equal)
	}
	agree(t, "exact maths", exactMaths{}, equal)
	agree(t, "bits", bitwise{}, equal)
	agree(t, "rough maths", roughMaths{}, func(got, want uint64) bool {
		tolerance, x := 1e-14, math.Float64frombits(want)
		if float64(float32(x)) == x {
			tolerance = 2e-6
		}
		return math.Abs(math.Float64frombits(got)/x-1) < tolerance
	})
}
