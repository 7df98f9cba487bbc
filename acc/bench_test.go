package acc_test

import (
	"math"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
)

// gpus leaves out the simulator, which goes by a GPU's name.
func gpus() []string {
	return slices.DeleteFunc(discrete(), func(id string) bool { return id == simulated.id })
}

func newRows(count, width int) [][]float32 {
	rows := make([][]float32, count)
	for y := range rows {
		rows[y] = make([]float32, width)
		for x := range rows[y] {
			rows[y][x] = float32(x + y)
		}
	}
	return rows
}

// BenchmarkRows times 100,000 rows of 64 floats on their way to each device. The packed time is all of Enter: following
// the slices, making room, packing and the transfer. The other is only a transfer for each row, into room that exists.
func BenchmarkRows(b *testing.B) {
	const count, width = 100_000, 64
	rows := newRows(count, width)
	for _, id := range gpus() {
		b.Run(id, func(b *testing.B) {
			q, room := queueOn(id), must(must(registry.Open(id)).(device.Discrete).Allocate(count*width*4))
			defer room.Free()
			packed, single := math.Inf(1), math.Inf(1)
			for b.Loop() {
				start := time.Now()
				succeed(b, acc.Enter(q, acc.CopyIn(rows)))
				packed = min(packed, time.Since(start).Seconds())
				succeed(b, acc.Exit(q, acc.Delete(rows)))

				start = time.Now()
				for y, row := range rows {
					if err := room.Upload(int64(y*width*4), unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), width*4)); err != nil {
						b.Fatal(err)
					}
				}
				single = min(single, time.Since(start).Seconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*packed, "packed-ms")
			b.ReportMetric(1000*single, "row-by-row-ms")
			b.ReportMetric(single/packed, "times")
		})
	}
}

// BenchmarkPresent times a launch of one work-item over two grids of 4,096 rows that are present.
func BenchmarkPresent(b *testing.B) {
	from, to := newRows(4096, 8), newRows(4096, 8)
	for _, id := range append(gpus(), "cpu") {
		b.Run(id, func(b *testing.B) {
			q := queueOn(id)
			region := must(acc.Begin(q, acc.CopyIn(from, to)))
			sweep := func() {
				succeed(b, q.Run(b.Context(), kiln.Range2(1, 1).Offset(1, 1), Sweep{from, to}))
				from, to = to, from
			}
			sweep() // the first two compile the kernel and look up the rows
			sweep()
			for b.Loop() {
				sweep()
			}
			succeed(b, region.End())
		})
	}
}
