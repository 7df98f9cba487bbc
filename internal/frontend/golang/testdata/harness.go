// This is the fixed half of the program that TestRandomKernels writes.
package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/kiln/kiln"
	_ "github.com/kiln/kiln/gpu"
	"github.com/kiln/kiln/work"
)

//go:embed *.go
var source embed.FS

type evaluator interface {
	eval(i int, seed uint64, rows [][]int32) uint64
}

type apply[E evaluator] struct {
	Case           E
	Rows           [][]int32
	Seeds, Results []uint64
}

func (k apply[E]) Run(it work.Item) {
	i := it.Global(0)
	k.Results[i] = k.Case.eval(i, k.Seeds[i], k.Rows) | 1
}

func floatBits(x float64) uint64 {
	if x != x {
		return 1
	}
	return math.Float64bits(x)
}

// same hides a constant from the compiler, which would refuse one that overflows or divides by zero.
func same[T any](x T) T { return x }

func plainly(e evaluator, i int, seed uint64, rows [][]int32) (result uint64) {
	defer func() { _ = recover() }()
	return e.eval(i, seed, rows) | 1
}

var finished, ended int

var devices = strings.Fields(cmp.Or(os.Getenv("KILN_DEVICE"), "cpu interp"))

func compare[E evaluator](e E) {
	const items = 100
	kiln.Register[apply[E]](source)
	rows := [][]int32{{1, -2, 3}, {4, 5, 6, math.MinInt32, 8}, {9, 10, 11, 12}}
	k := apply[E]{e, rows, make([]uint64, items), make([]uint64, items)}
	numbers := rand.New(rand.NewPCG(1, 2))
	for i := range k.Seeds {
		k.Seeds[i] = uint64(numbers.Int64()<<1>>numbers.IntN(64) ^ int64(i))
	}
	for _, id := range devices {
		os.Setenv("KILN_DEVICE", id)
		clear(k.Results)
		q, err := kiln.NewQueue()
		if err == nil {
			err = q.Run(context.Background(), kiln.Range1(items), k)
		}
		before := ended
		for i, got := range k.Results {
			if want := plainly(e, i, k.Seeds[i], k.Rows); got != want {
				fmt.Printf("%T on %s, work-item %d: got %#x, want %#x\n%v\n", e, id, i, got, want, err)
				os.Exit(1)
			} else if want == 0 {
				ended++
			} else {
				finished++
			}
		}
		if errors.As(err, new(*kiln.Finding)) != (ended > before) {
			fmt.Printf("%T on %s: %d work-items panic in Go, and the launch gave: %v\n", e, id, ended-before, err)
			os.Exit(1)
		}
	}
}

func main() {
	compareAll()
	fmt.Println(finished, "work-items finished and", ended, "panicked")
	if finished < ended {
		os.Exit(1)
	}
}
