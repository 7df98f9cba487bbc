package outlined

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/acc/internal/execute"
)

func TestWhileCountsAsTheLoopWould(t *testing.T) {
	relations := map[string]func(a, b int) bool{
		"<": func(a, b int) bool { return a < b }, "<=": func(a, b int) bool { return a <= b },
		"!=": func(a, b int) bool { return a != b },
		">":  func(a, b int) bool { return a > b }, ">=": func(a, b int) bool { return a >= b },
	}
	for relation, holds := range relations {
		for n := range 11 * 11 * 7 {
			first, end, step := n%11-5, n/11%11-5, n/121-3
			want := 0
			for i := first; holds(i, end) && want != math.MaxInt; i += step {
				if want++; want > 100 {
					want = math.MaxInt
				}
			}
			if got := While(From(int8(first), 1, int8(step)), int8(first), relation, int8(end)).Count; got != want {
				t.Errorf("for i := %d; i %s %d; i += %d: got %d, want %d", first, relation, end, step, got, want)
			}
		}
	}
	if got := While(From[uint64](math.MaxUint64, -1, 1<<62), uint64(math.MaxUint64), ">", 1<<62).Count; got != 3 {
		t.Errorf("down from the greatest uint64: got %d", got)
	}
}

func TestRangesCoverTheLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		counts := make([]int, 1+random.IntN(4))
		for i := range counts {
			counts[i] = 1 + random.IntN(1<<random.IntN(14))
		}
		inner, ownBytes := counts[len(counts)-1], 1<<random.IntN(24)
		l := &Loop{Strands: 1}
		l.Work, l.HasLoops, l.Scatters = 1<<random.IntN(12), random.IntN(2) == 0, random.IntN(2) == 0
		plain, tiled := spread(counts), l.tile(counts, Purpose{setting: &execute.Setting{}, ownBytes: ownBytes})
		for _, s := range []ndrange{plain, tiled.ndrange} {
			if s.global[0]%s.group[0] != 0 || s.global[1]%s.group[1] != 0 || product(s.group[:]) > maxGroup {
				t.Fatalf("%v: groups do not fit in %v", counts, s)
			}
		}
		if plain.global[0] < inner || product(plain.global[:]) < product(counts) {
			t.Fatalf("%v: %v is too small", counts, plain)
		}
		if tiled.segments*tiled.length < inner || tiled.tiles != product(counts)/inner*tiled.segments ||
			tiled.global[1]*tiled.perItem < tiled.tiles {
			t.Fatalf("%v: %+v leaves iterations out", counts, tiled)
		}
		if items := product(tiled.global[:]); items*ownBytes > 2*maxOwnBytes || items > 2*manyItems {
			t.Fatalf("%v: %d work-items of %d bytes are too many", counts, items, ownBytes)
		}
	}
}

func TestIterationsAreSpelledByTheirCounters(t *testing.T) {
	spans := []Span{{10, -2, 3, 0}, {0, 1, 4, 0}, {0, 1, 5, 0}, {1, 3, 6, 0}}
	if got := spellIteration([]string{"a", "b", "", "d"}, spans, [3]uint64{5, 4, 2*4 + 3}); got != "a = 6, b = 3, d = 16" {
		t.Error(got)
	}
}
