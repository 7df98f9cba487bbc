//go:build unix

package golang_test

import (
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed nested_test.go
var nestedSource embed.FS

func init() { kiln.Register[ragged](nestedSource) }

type sample struct {
	A, B int32
	C    uint8
}

// ragged reads rows of uneven length in every pattern that vector code has, and often past their ends.
type ragged struct {
	Pattern int
	Words   [][]int32
	Bytes   [][]uint8
	Records [][]sample
	Out     [][]int64
}

func (k ragged) Run(it work.Item) { k.cell(it.Global(0), it.Global(1)) }

func (k *ragged) cell(x, y int) {
	out, words := &k.Out[y][x], k.Words[y]
	*out = -1
	switch k.Pattern {
	case 0:
		*out = int64(words[x] + k.Words[y-1][x-1] + k.Words[y+1][x+1])
	case 1:
		*out = int64(k.Bytes[y][x]) + int64(k.Bytes[y][2*x+1])
	case 2:
		r := k.Records[y][x]
		*out = int64(r.A) + int64(r.C)
	case 3:
		for i := range 5 {
			*out += int64(words[x+i*y])
		}
	case 4:
		if x%3 != 0 {
			*out = int64(words[len(words)-1-x]) + int64(k.Records[y][x/4].B)
		}
	case 5:
		for _, word := range words[x : x+3] {
			*out += int64(word) + int64(k.Bytes[x%len(k.Bytes)][y])
		}
	case 6:
		row := words
		for i := 0; i < x&3; i++ {
			row = k.Words[(y+i)%len(k.Words)][i:]
		}
		*out = int64(row[int32(x)-2])
	case 7:
		bytes := k.Bytes[y]
		*out = int64(int32(bytes[x-1]) + 2*int32(bytes[x]) + int32(bytes[x+1]) + int32(bytes[x+5]))
	}
}

// guarded returns random elements that touch a page which cannot be read, at one end or the other.
func guarded[T any](t *testing.T, random *rand.Rand, count int) []T {
	page, size := syscall.Getpagesize(), count*int(unsafe.Sizeof(*new(T)))
	pages, err := syscall.Mmap(-1, 0, 3*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = syscall.Munmap(pages) })
		err = errors.Join(syscall.Mprotect(pages[:page], syscall.PROT_NONE),
			syscall.Mprotect(pages[2*page:], syscall.PROT_NONE))
	}
	if err != nil {
		t.Fatal(err)
	}
	start := page + random.IntN(2)*(page-size)
	for i := range size {
		pages[start+i] = byte(random.Uint32())
	}
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&pages[start])), count)
}

func TestNestedDataIsUsedInPlaceAndNeverOverrun(t *testing.T) {
	q, err := kiln.NewQueue(kiln.Select(kiln.CPU))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(7, 9))
	for pattern := range 8 {
		// Devices specialise on only a few launches, so the later ones try the general code.
		for _, width := range []int{64, 8, 77, 3} {
			const height = 12
			k := ragged{Pattern: pattern}
			want := k
			for range height {
				length := func() int { return []int{width, width + 70, random.IntN(width + 9)}[random.IntN(3)] }
				k.Words, k.Bytes = append(k.Words, guarded[int32](t, random, length())),
					append(k.Bytes, guarded[uint8](t, random, length()))
				k.Records = append(k.Records, guarded[sample](t, random, length()))
				k.Out = append(k.Out, guarded[int64](t, random, width-random.IntN(2)))
				want.Out = append(want.Out, slices.Clone(k.Out[len(k.Out)-1]))
			}
			want.Words, want.Bytes, want.Records = k.Words, k.Bytes, k.Records
			panics := 0
			for i := range width * height {
				func() {
					defer func() {
						if recover() != nil {
							panics++
						}
					}()
					want.cell(i%width, i/width)
				}()
			}
			faults := countFaults(t, q.Run(t.Context(), kiln.Range2(width, height), k))
			if got, want := fmt.Sprint(faults, k.Out), fmt.Sprint(panics, want.Out); got != want {
				t.Errorf("pattern %d, width %d:\n got %s\nwant %s", pattern, width, got, want)
			}
		}
	}
}

func countFaults(t *testing.T, err error) (count int) {
	if err == nil {
		return 0
	}
	for _, each := range err.(interface{ Unwrap() []error }).Unwrap() {
		finding, ok := errors.AsType[*kiln.Finding](each)
		if !ok || finding.Kind != "out-of-bounds" {
			t.Fatal(err)
		}
		count += finding.Count
	}
	return count
}
