package svm_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/sys/alloc"
)

func newHeap(t testing.TB, options svm.Options) *svm.Heap {
	h, err := svm.NewHeap(options)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.FreeAll(func(*svm.Allocation) bool { return true }) })
	return h
}

func TestRandomAllocationsAreDisjointAlignedAndZero(t *testing.T) {
	h, random := newHeap(t, svm.Options{}), rand.New(rand.NewPCG(1, 2))
	var live []*svm.Allocation
	ends := func(a *svm.Allocation) (first, last *byte) {
		bytes := at[byte](pointer(a.Address), int(a.Size))
		return &bytes[0], &bytes[a.Size-1]
	}
	for step := range 20_000 {
		if len(live) > random.IntN(200) {
			i := random.IntN(len(live))
			a := live[i]
			if first, last := ends(a); *first != a.Owner || *last != a.Owner || h.Find(a.Address+uint64(a.Size)) != a {
				t.Fatalf("step %d: %+v holds %d and %d", step, a, *first, *last)
			}
			if !h.Free(a) || h.Free(a) || h.Find(a.Address) != nil {
				t.Fatalf("step %d: %+v was not freed once", step, a)
			}
			if found, _ := h.Locate(a.Address); !found.Freed || found.Size != a.Size {
				t.Fatalf("step %d: %+v is remembered as %+v", step, a, found)
			}
			live = slices.Delete(live, i, i+1)
			continue
		}
		request := svm.Request{Size: 1 + random.Int64N(1<<random.IntN(21)), Owner: byte(step | 1)}
		if random.IntN(10) == 0 {
			request.Alignment = 1 << random.IntN(17)
		}
		a, err := h.Allocate(request)
		if err != nil {
			t.Fatal(err)
		}
		first, last := ends(a)
		if *first|*last != 0 || a.Address%uint64(max(request.Alignment, alloc.Alignment)) != 0 {
			t.Fatalf("step %d: %+v is not aligned, or holds %d and %d", step, a, *first, *last)
		}
		*first, *last, live = byte(step|1), byte(step|1), append(live, a)
	}
}

func TestFreedAddressesAreUsedAgainButNotAtOnce(t *testing.T) {
	for _, size := range []int64{30_000, 100 << 20} {
		h, seen := newHeap(t, svm.Options{}), map[uint64]bool{}
		for previous := uint64(0); ; {
			a, err := h.Allocate(svm.Request{Size: size})
			if err != nil || a.Address == previous || len(seen) > 1000 {
				t.Fatalf("after %d allocations of %d bytes: %+v, %v", len(seen), size, a, err)
			}
			if h.Free(a); seen[a.Address] {
				break
			}
			seen[a.Address], previous = true, a.Address
		}
	}
}

func TestTooMuchIsRefused(t *testing.T) {
	h := newHeap(t, svm.Options{})
	for _, size := range []int64{0, -1, 1 << 50, 1<<63 - 1} {
		if a, err := h.Allocate(svm.Request{Size: size}); err == nil {
			t.Errorf("%d bytes were given at %#x", size, a.Address)
		}
	}
}
