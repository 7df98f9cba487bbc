package check

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

func newTestCollector() *Collector {
	return NewCollector(&ir.Kernel{}, &launch.Launch{Range: launch.Range{
		Dims: 2, Global: [3]uint64{8, 4, 1}, Local: [3]uint64{2, 2, 1}, Offset: [3]uint64{100, 0, 0},
	}})
}

func overrunAt(file *source.File, line int32) *ir.Site {
	object := &ir.Object{Name: "a", Size: 16, ElemSize: 4}
	return &ir.Site{Kind: OutOfBounds, Pos: source.Pos{File: file, Line: line, Column: 5}, Object: object, Bytes: 4}
}

func TestFindingIsWordedInFull(t *testing.T) {
	c, file := newTestCollector(), source.NewFile("k.cl", []byte("x = a[i];\n"))
	for range 1200 { // from copies of one site
		c.Record(Fault{Site: overrunAt(file, 1), Group: 5, Item: 3, Details: [4]int64{20}})
	}
	want := `k.cl:1:5: out-of-bounds: read at index 5 is outside private array "a" (4 elements)
    1 | x = a[i];
      |     ^
  work-item (103, 3) in group (1, 1); 1,200 reads in all
  keep the index below the size, or declare private array "a" larger`
	if findings := c.Findings(); len(findings) != 1 || findings[0].String() != want {
		t.Errorf("got\n%v\nwant\n%s", findings, want)
	}
}

func TestFindingsDoNotDependOnTheOrderOfArrival(t *testing.T) {
	file, random := &source.File{Name: "k.cl"}, rand.New(rand.NewPCG(1, 2))
	var sites []*ir.Site
	for line := range int32(12) {
		sites = append(sites, overrunAt(file, line+1))
	}
	items := make([][]Fault, 32)
	for n := range items {
		for step := range uint64(4) {
			site := sites[random.IntN(len(sites))]
			items[n] = append(items[n], Fault{site, uint64(n / 4), step / 2, uint64(n % 4), [4]int64{16 + 4*random.Int64N(99)}})
		}
	}
	var first []Finding
	for repeat := range 20 {
		c := newTestCollector()
		for left := slices.Clone(items); len(left) > 0; {
			n := random.IntN(len(left))
			c.Record(left[n][0])
			if left[n] = left[n][1:]; len(left[n]) == 0 {
				left = slices.Delete(left, n, n+1)
			}
		}
		if repeat == 0 {
			first = c.Findings()
		} else if got := c.Findings(); !reflect.DeepEqual(got, first) {
			t.Fatalf("got %v, then %v", first, got)
		}
	}
	if first[0].Pos != items[0][0].Site.Pos {
		t.Errorf("the first finding is %v, not the first work-item's first", first[0])
	}
}

func TestOnlyReportedFaultsWeigh(t *testing.T) {
	c, file := newTestCollector(), source.NewFile("k.cl", []byte("a[9]; // kiln:allow out-of-bounds\na[9];\n"))
	allowed, reported, quiet := overrunAt(file, 1), overrunAt(file, 2), &ir.Site{Kind: Quiet}
	for site, want := range map[*ir.Site]uint32{allowed: 0, quiet: 0, reported: 5} {
		site.Weight = 5
		if got := c.Record(Fault{Site: site}); got != want {
			t.Errorf("the fault on line %d weighs %d, want %d", site.Pos.Line, got, want)
		}
		c.Repeat(site, 1<<40)
	}
	if findings := c.Findings(); len(findings) != 1 || findings[0].Count != 1<<40+1 {
		t.Errorf("got %v", findings)
	}
}
