package svm_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/runtime/svm"
)

// BenchmarkPointerChasing gives the time with checks on, and how many times as long that is as with them off. It runs
// on the device that KILN_DEVICE names.
func BenchmarkPointerChasing(b *testing.B) {
	d, err := registry.Open("")
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name, text string
		setUp      func(h *host) (items int, args []any)
	}{
		{"short lists", sumLists, func(h *host) (int, []any) { return lists(h, 1<<9, 8, false) }},
		{"long lists", sumLists, func(h *host) (int, []any) { return lists(h, 1<<14, 64, false) }},
		{"lists in a pool", sumLists, func(h *host) (int, []any) { return lists(h, 1<<14, 64, true) }},
		{"small tree", searchTree, func(h *host) (int, []any) { return tree(h, 1<<10) }},
		{"large tree", searchTree, func(h *host) (int, []any) { return tree(h, 1<<20) }},
		{"a row each", sumRows, rows},
		{"a column each", sumColumns, rows},
	} {
		b.Run(c.name, func(b *testing.B) {
			_, isDiscrete := d.(device.Discrete)
			h := &host{TB: b, Heap: newHeap(b, svm.Options{IsDiscrete: isDiscrete}), device: d}
			items, args := c.setUp(h)
			var kernels [2]kernel
			for i, level := range [...]check.Level{check.Off, check.Safe} {
				h.level = level
				kernels[i] = h.build(c.text)
			}
			best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
			for b.Loop() {
				for i, k := range kernels {
					start := time.Now()
					h.says(k.run(items, args...))
					best[i] = min(best[i], time.Since(start))
				}
			}
			b.ReportMetric(float64(best[1]), "ns/op")
			b.ReportMetric(float64(best[1])/float64(best[0]), "safe/off")
		})
	}
}

// scattered returns places for count records of a size, in random order.
func scattered(h *host, count, size int, inPool bool) []pointer {
	places := make([]pointer, count)
	for i := range places {
		if inPool && i > 0 {
			places[i] = places[i-1] + pointer(size)
		} else if inPool {
			places[i] = h.allocate(count*size, false)
		} else {
			places[i] = h.allocate(size, false)
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(count, func(i, j int) { places[i], places[j] = places[j], places[i] })
	return places
}

func lists(h *host, count, length int, inPool bool) (int, []any) {
	places, heads := scattered(h, count*length, 16, inPool), h.allocate(16*count, false)
	for i, place := range places {
		head := &at[node](heads, count)[i%count]
		at[node](place, 1)[0], head.next = node{next: head.next, value: 1}, place
	}
	return count, []any{heads, h.allocate(4*count, false)}
}

const searchTree = `typedef struct tree { global struct tree *left, *right; int key; } tree;
kernel void k(global tree *t, global int *depths, uint mask) {
	int key = (uint)get_global_id(0) * 2654435761u >> 8 & mask, depth = 0;
	for (; t && t->key != key; depth++)
		t = key < t->key ? t->left : t->right;
	depths[get_global_id(0)] = depth;
}`

func tree(h *host, count int) (int, []any) {
	const searches = 1 << 17
	places := scattered(h, count, 24, false)
	var plant func(first, end int) pointer
	plant = func(first, end int) pointer {
		if first == end {
			return 0
		}
		middle := (first + end) / 2
		fields := at[pointer](places[middle], 3)
		fields[0], fields[1], fields[2] = plant(first, middle), plant(middle+1, end), pointer(middle)
		return places[middle]
	}
	return searches, []any{plant(0, count), h.allocate(4*searches, false), uint32(count - 1)}
}

const sumRows = `kernel void k(global float *global *rows, global float *sums, int n) {
	float sum = 0;
	for (int j = 0; j < n; j++) sum += rows[get_global_id(0)][j];
	sums[get_global_id(0)] = sum;
}`

const sumColumns = `kernel void k(global float *global *rows, global float *sums, int n) {
	float sum = 0;
	for (int i = 0; i < n; i++) sum += rows[i][get_global_id(0)];
	sums[get_global_id(0)] = sum;
}`

func rows(h *host) (int, []any) {
	const side = 1024
	table := h.allocate(8*side, false)
	copy(at[pointer](table, side), scattered(h, side, 4*side, false))
	return side, []any{table, h.allocate(4*side, false), int32(side)}
}
