package kiln_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/testdata/talk"
)

// printed gives the lines that go to a stream, sorted.
func printed(t *testing.T, stream **os.File, run func()) []string {
	file, old := must(os.Create(filepath.Join(t.TempDir(), "printed"))), *stream
	*stream = file
	defer func() { *stream = old }()
	run()
	succeed(t, file.Close())
	return slices.Sorted(strings.Lines(string(must(os.ReadFile(file.Name())))))
}

func TestKernelsPrintAsGoDoes(t *testing.T) {
	k, over := talk.Talk{Name: "kiln", Rows: [][]int16{{1, -2}, {}, nil}, Wait: time.Second}, kiln.Range1(70).Offset(3)
	k.List = &talk.Link{Weight: 1, Next: &talk.Link{Weight: 2.5}}
	var want []string
	t.Run("as ordinary Go", func(t *testing.T) {
		want = printed(t, &os.Stdout, func() { succeed(t, queueOn(t, "go").Run(t.Context(), over, k)) })
	})
	if !slices.Contains(want, "HEARTS 3 talk.Suit {first:3 Second:HEARTS} talk.local{n:-3} []int16(nil) 1s\n") {
		t.Fatalf("ordinary Go printed %q", want)
	}
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		equal(t, printed(t, &os.Stdout, func() { succeed(t, q.Run(t.Context(), over, k)) }), want...)
	})
}

func TestPrintlnGoesToTheStandardError(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		if q.Device().ID == "go" {
			t.Skip("the runtime does not write through os.Stderr")
		}
		k := talk.BuiltIn{Name: "kiln"}
		got := printed(t, &os.Stderr, func() { succeed(t, q.Run(t.Context(), kiln.Range1(2), k)) })
		equal(t, got, "0 0 0 0 false kiln [0/0]0x0 (0+2i)\n", "0a98\n", "1 1 0.1 1e+06 true kiln [0/0]0x0 (0+2i)\n", "1a98\n")
	})
}

func TestPanicsKeepTheirValues(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for which, want := range []any{
			-301, talk.Suit(45), talk.Pair[[3]float32]{Second: [3]float32{1, 301}}, "kiln has [1 2.5] at 301", "constant",
			errors.New("no kiln"), []float64{2.5}, talk.Validate(7), new(runtime.PanicNilError), talk.ErrOdd,
			talk.Validate(10), fmt.Errorf("%w and %w", talk.Validate(7), talk.ErrOdd),
		} {
			k := talk.GiveUp{Which: which, Name: "kiln", Row: []float64{1, 2.5}}
			err := q.Run(t.Context(), kiln.Range1(2048).Group(64), k)
			f, found := errors.AsType[*kiln.Finding](err)
			if !found || !reflect.DeepEqual(f.Value, want) || f.Kind != "panic" || f.Message != fmt.Sprintf("%+v", want) ||
				f.WorkItem[0] != 301 || f.Count != 2048-301 {
				t.Fatalf("want %#v, got %#v", want, f)
			}
			_, isRange := errors.AsType[*talk.RangeError](err)
			equal(t, []bool{errors.Is(err, talk.ErrOdd), isRange}, which >= 9, which == 7 || which == 11)
		}
	})
}
