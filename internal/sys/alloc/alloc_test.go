package alloc

import (
	"bytes"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

func allocate(t *testing.T, size int64) *Block {
	t.Helper()
	block, err := Allocate(size)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func holdsOnly(b []byte, value byte) bool { return bytes.Count(b, []byte{value}) == len(b) }

func fill(b []byte, value byte) {
	for i := range b {
		b[i] = value
	}
}

func TestBlocksAreAlignedZeroedAndHaveSlack(t *testing.T) {
	for _, size := range []int64{0, 1, 128, 129, 4096, largestSlot, largestSlot + 1, hugePage - 1, hugePage,
		3*hugePage + 5} {
		for range 2 { // The second block may reuse the first.
			block := allocate(t, size)
			if block.Bytes == nil || int64(len(block.Bytes)) != size || !holdsOnly(block.Bytes, 0) {
				t.Fatalf("a block of %d bytes has %d, or is not zero", size, len(block.Bytes))
			}
			if Address(block.Bytes)%Alignment != 0 {
				t.Errorf("a block of %d bytes is at %#x", size, Address(block.Bytes))
			}
			before := unsafe.Add(unsafe.Pointer(unsafe.SliceData(block.Bytes)), -Slack)
			withSlack := bytes.Clone(unsafe.Slice((*byte)(before), size+2*Slack))
			fill(block.Bytes, 7)
			block.Touch()
			if !holdsOnly(block.Bytes, 7) {
				t.Errorf("Touch changed a block of %d bytes", size)
			}
			if !bytes.Equal(withSlack[:Slack], unsafe.Slice((*byte)(before), Slack)) {
				t.Errorf("filling a block of %d bytes changed its slack", size)
			}
			block.Free()
			block.Free()
		}
	}
}

func TestSmallBlocksDoNotOverlapAndTheirSlabsAreGivenBack(t *testing.T) {
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			var blocks []*Block
			for i := range 50 {
				block, err := Allocate(largestSlot)
				if err != nil {
					t.Error(err)
					return
				}
				fill(block.Bytes, byte(worker*50+i))
				blocks = append(blocks, block)
			}
			for i, block := range blocks {
				if !holdsOnly(block.Bytes, byte(worker*50+i)) {
					t.Errorf("block %d of worker %d was overwritten", i, worker)
				}
				block.Free()
			}
		})
	}
	group.Wait()
	if kept := len(classes[sizeClasses-1].open); kept != 1 {
		t.Errorf("%d slabs are kept, want 1", kept)
	}
}

func TestLargeBlocksAreStaggered(t *testing.T) {
	spares.release()
	offsets := map[uintptr]bool{}
	for range staggerCount {
		block := allocate(t, hugePage)
		offsets[Address(block.Bytes)%4096] = true
		defer block.Free()
	}
	if len(offsets) != staggerCount {
		t.Errorf("%d blocks begin at only %d places in a page", staggerCount, len(offsets))
	}
}

func TestSizesOutsideTheLimitAreRefused(t *testing.T) {
	for _, size := range []int64{-1, MaxSize + 1} {
		if _, err := Allocate(size); err == nil || !strings.Contains(err.Error(), "256 GiB") {
			t.Errorf("Allocate(%d) gave %v, want the limit", size, err)
		}
	}
}

func TestMoreThanTheMachineHasIsRefused(t *testing.T) {
	actual := capacity
	defer func() { capacity = actual }()
	capacity = func() int64 { return 3 * ampleBytes }
	first := allocate(t, 2*ampleBytes)
	if _, err := Allocate(2 * ampleBytes); err == nil || !strings.Contains(err.Error(), "96 MiB of memory") {
		t.Errorf("got %v, want the machine's memory", err)
	}
	first.Free()
	allocate(t, 2*ampleBytes).Free()
}

func BenchmarkSmallBlock(b *testing.B) {
	for b.Loop() {
		block, err := Allocate(256)
		if err != nil {
			b.Fatal(err)
		}
		block.Free()
	}
}
