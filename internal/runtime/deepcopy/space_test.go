package deepcopy

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/launch/pointsto"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// increment is a launch that adds one to each byte of data, in the device's memory.
func increment(data []byte) *Launch {
	arg, word, path := new(launch.Arg), make([]byte, 8), pointsto.New()
	path.Write(source.Pos{})
	l := &Launch{
		Roots: []Root{{Type: reflect.TypeOf(data), Path: path, Word: word, Arg: arg}},
		Run: func() error {
			at, bytes := arg.StorageOffset+int64(binary.LittleEndian.Uint64(word)), make([]byte, len(data))
			err := arg.Storage.Download(bytes, at)
			for i := range bytes {
				bytes[i]++
			}
			return errors.Join(err, arg.Storage.Upload(at, bytes))
		},
	}
	l.Point(&l.Roots[0], unsafe.Pointer(&data))
	return l
}

func TestConcurrentLaunchesAndRegions(t *testing.T) {
	const repeats = 20
	found, err := gpusim.Text()
	if err != nil {
		t.Fatal(err)
	}
	d, shared, own := gpusim.Open(found), make([]byte, 5), make([]byte, 4*9)
	var group sync.WaitGroup
	for part := range slices.Chunk(own, 9) {
		group.Go(func() {
			s, data := On(d), []Data{{In: true, Out: true}}
			for range repeats {
				data[0].Gather(reflect.ValueOf(part))
				err := errors.Join(s.Enter(Caller{}, Structured, data), s.Run(t.Context(), increment(part)),
					s.Run(t.Context(), increment(shared)), s.Exit(Caller{}, Structured, false, data))
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if slices.Min(own) != repeats || slices.Max(own) != repeats || slices.Min(shared) != 4*repeats {
		t.Errorf("got %v and %v", own, shared)
	}
	if used := On(d).heap.used(); used.size != 0 {
		t.Errorf("%d bytes are still in use", used.size)
	}
}
