package acc_test

import (
	"embed"
	"fmt"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
	"github.com/kiln/kiln/work"
)

//go:embed flows_test.go
var flows embed.FS

// world is what each flow writes somewhere in, by a route of its own. A route that the compiler missed would leave
// data behind on one side or the other.
type world struct {
	one   int
	a, b  []int32
	rows  [][]int32
	cells []cell
	many  [20]*cell
}

type cell struct {
	pair [2]int32
	more []int32
	next *cell
}

func newWorld() *world {
	w := &world{one: 1, a: []int32{1, 2}, b: []int32{3, 4}, rows: [][]int32{{5}, {6, 7}},
		cells: []cell{{more: []int32{8}}, {more: []int32{9}}}}
	w.cells[1].next = &cell{more: []int32{10, 11}, next: &cell{pair: [2]int32{12, 13}}}
	w.many[1] = &cell{more: []int32{14}}
	return w
}

type flow interface{ apply(w *world) }

type through[F flow] struct {
	Flow  F
	World *world
}

func (k through[F]) Run(work.Item) { k.Flow.apply(k.World) }

type (
	closure       struct{}
	smallArray    struct{}
	largeArray    struct{}
	swapping      struct{}
	results       struct{}
	copying       struct{}
	interior      struct{}
	doublePointer struct{}
	list          struct{}
)

func (closure) apply(w *world) {
	var s []int32
	set := func(to []int32) { s = to }
	set(w.a)
	if w.one == 1 {
		set(w.rows[1])
	}
	s[1] += w.b[0]
}

func (smallArray) apply(w *world) { [...][]int32{w.a, w.b}[w.one][0] = 20 }

func (largeArray) apply(w *world) {
	var own [20]*cell
	for range w.one {
		own = w.many
	}
	own[w.one].more[0]++
}

func (swapping) apply(w *world) {
	p, q, r := w.a, w.b, w.rows[1]
	for range 2 * w.one {
		p, q, r = q, r, p
	}
	p[0] = q[1]
}

func (results) apply(w *world) {
	choose := func() (cell, bool) {
		if w.one == 0 {
			return cell{}, false
		}
		return *w.cells[1].next, true
	}
	c, _ := choose()
	c.next.pair[1] = c.more[1]
}

func (copying) apply(w *world) {
	var own [2]cell
	copy(own[:], w.cells)
	copy(own[w.one].next.more, own[0].more)
}

func (interior) apply(w *world) {
	p := (*[2]int32)(w.a)
	if w.one == 1 {
		p = &w.cells[1].next.next.pair
	}
	work.AtomicAdd(&p[0], p[1])
}

func (doublePointer) apply(w *world) {
	own := w.a
	p := &own
	if w.one == 1 {
		p = &w.cells[0].more
	}
	clear(*p)
}

func (list) apply(w *world) {
	c := &w.cells[1]
	for c.next != nil {
		c = c.next
	}
	c.pair[0] = -1
}

func agree[F flow](t *testing.T, f F) {
	kiln.Register[through[F]](flows)
	t.Run(fmt.Sprintf("%T", f), func(t *testing.T) {
		q, copied, present, want := queueOn(simulated.id), newWorld(), newWorld(), newWorld()
		f.apply(want)
		succeed(t, q.Run(t.Context(), kiln.Range1(1), through[F]{f, copied}))
		region := must(acc.Begin(q, acc.Copy(present)))
		succeed(t, q.Run(t.Context(), kiln.Range1(1), through[F]{f, present}))
		succeed(t, region.End())
		same(t, []*world{copied, present}, []*world{want, want})
	})
}

func TestEveryRouteToMemoryIsSeen(t *testing.T) {
	agree(t, closure{})
	agree(t, smallArray{})
	agree(t, largeArray{})
	agree(t, swapping{})
	agree(t, results{})
	agree(t, copying{})
	agree(t, interior{})
	agree(t, doublePointer{})
	agree(t, list{})
}
