// Command algo times package algo beside plain Go. On the CPU it uses slices, and on any other device buffers.
// peers.py times the same work in NumPy, PyTorch and CuPy.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kiln/kiln"
	_ "github.com/kiln/kiln/gpu"
)

var (
	ctx   = context.Background()
	q     *kiln.Queue
	onCPU bool
)

// contest is some work, done both ways.
type contest struct {
	reset       func() // if not nil, restores the input before each run
	kiln, plain func()
}

type benchmark struct {
	name    string
	prepare func(n int) contest
}

func main() {
	pattern := flag.String("run", "", "the benchmarks' names, as a regular expression")
	lengths := flag.String("lengths", "32768,16777216", "the numbers of elements")
	sides := flag.String("sides", "1024", "the sides of the matrices")
	seconds := flag.Float64("seconds", 0.2, "how long to repeat each")
	withPlain := flag.Bool("plain", true, "time plain Go too")
	flag.Parse()
	q = must(kiln.NewQueue())
	onCPU = q.Device().ID == "cpu"
	fmt.Printf("%s\n%-26s %9s %12s %12s %8s\n", q.Device().Name, "", "n", "kiln, µs", "plain, µs", "speed-up")
	for _, b := range benchmarks {
		sizes := *lengths
		if strings.HasPrefix(b.name, "matmul") {
			sizes = *sides
		}
		if !must(regexp.MatchString(*pattern, b.name)) {
			continue
		}
		for size := range strings.SplitSeq(sizes, ",") {
			n := must(strconv.Atoi(size))
			c := b.prepare(n)
			c.kiln() // compiles
			own := c.best(c.kiln, *seconds)
			fmt.Printf("%-26s %9d %12.3f", b.name, n, own)
			if *withPlain && c.plain != nil {
				plain := c.best(c.plain, *seconds)
				fmt.Printf(" %12.3f %8.2f", plain, plain/own)
			}
			fmt.Println()
		}
	}
}

// best is the shortest time of one run, in microseconds. Runs that are too short for the clock are timed in batches.
func (c contest) best(run func(), seconds float64) float64 {
	best, batch := time.Duration(1<<62), 1
	for began := time.Now(); time.Since(began).Seconds() < seconds || best == 1<<62; {
		if c.reset != nil {
			c.reset()
		}
		start := time.Now()
		for range batch {
			run()
		}
		if took := time.Since(start); took < 10*time.Microsecond && c.reset == nil {
			best, batch = 1<<62, 2*batch
		} else {
			best = min(best, took)
		}
	}
	return best.Seconds() * 1e6 / float64(batch)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](x T, err error) T {
	check(err)
	return x
}
