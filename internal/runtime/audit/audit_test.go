package audit_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// node is a command with all that comes before it, found by brute force.
type node struct {
	event  *queue.Event
	before map[*node]bool
}

func (n *node) follow(other *node) {
	if other != nil {
		n.before[other] = true
		maps.Copy(n.before, other.before)
	}
}

type modelQueue struct {
	*audit.Queue
	outOfOrder bool
	barrier    *node
	all        []*node
}

// Two of a random program's commands write the same byte. They race exactly if no path leads from one to the other.
func TestRacesAgainstBruteForce(t *testing.T) {
	races := 0
	const programs = 2000
	for seed := range uint64(programs) {
		r := rand.New(rand.NewPCG(seed, 1))
		var scheduler queue.Scheduler
		var reported sync.Map
		a := audit.New(audit.Options{Report: func(f audit.Finding) { reported.Store(f.Kind, f.Message) }})
		memory, err := queue.Allocate(64)
		if err != nil {
			t.Fatal(err)
		}
		a.AddBuffer(nil, memory, nil)
		var queues []*modelQueue
		for range 1 + r.IntN(3) {
			outOfOrder := r.IntN(2) == 0
			inner := scheduler.NewQueue(queue.Options{OutOfOrder: outOfOrder})
			queues = append(queues, &modelQueue{Queue: a.NewQueue(inner, outOfOrder), outOfOrder: outOfOrder})
		}
		var nodes []*node
		host, writers := &node{before: map[*node]bool{}}, r.Perm(24)[:2]
		for i := range 24 {
			q, n := queues[r.IntN(len(queues))], &node{before: maps.Clone(host.before)}
			var command queue.Command
			if slices.Contains(writers, i) {
				command = queue.Fill(queue.View{Memory: memory, Rect: queue.Run(8, 1)}, []byte{1})
			}
			for range min(r.IntN(5)/2, i) {
				earlier := nodes[r.IntN(i)]
				command.After = append(command.After, earlier.event)
				n.follow(earlier)
			}
			command.AfterAll, command.BeforeAll = r.IntN(8) == 0, r.IntN(8) == 0
			n.follow(q.barrier)
			for _, earlier := range q.all {
				if command.AfterAll {
					n.follow(earlier)
				}
			}
			if q.all = append(q.all, n); command.BeforeAll || !q.outOfOrder {
				q.barrier = n
			}
			n.event, nodes = q.Enqueue(&audit.Call{}, audit.Work{Command: command}), append(nodes, n)
			if awaited := nodes[r.IntN(len(nodes))]; r.IntN(3) == 0 && awaited.event.Wait() == nil && r.IntN(2) == 0 {
				a.Observe(awaited.event, queue.Ended)
				host.follow(awaited)
			}
		}
		for _, n := range nodes {
			if err := n.event.Wait(); err != nil {
				t.Fatal(err)
			}
		}
		memory.Release()
		want := !nodes[slices.Max(writers)].before[nodes[slices.Min(writers)]]
		if _, got := reported.Load("command-race"); got != want {
			t.Errorf("seed %d: a race is reported: %v, want %v", seed, got, want)
		} else if got {
			races++
		}
	}
	if races < programs/5 || races > programs*4/5 {
		t.Errorf("%d of %d programs race, which tests one answer too seldom", races, programs)
	}
}
