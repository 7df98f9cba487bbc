package queue

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

func drawBox(t *rapid.T) (Rect, map[uint64]bool) {
	number := func(low, high uint64) uint64 { return rapid.Uint64Range(low, high).Draw(t, "n") }
	b := Rect{Offset: number(0, 40), Size: [3]uint64{number(1, 4), number(1, 3), number(1, 3)}}
	b.RowPitch = b.Size[0] + number(0, 6)
	b.SlicePitch = b.RowPitch * (b.Size[1] + number(0, 2))
	covered := map[uint64]bool{}
	for z := range b.Size[2] {
		for y := range b.Size[1] {
			for x := range b.Size[0] {
				covered[b.Offset+z*b.SlicePitch+y*b.RowPitch+x] = true
			}
		}
	}
	return b, covered
}

func TestBoxesAgreeWithTheirBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, inA := drawBox(t)
		b, inB := drawBox(t)
		filled := Borrow(make([]byte, a.End()))
		if err := Fill(View{filled, a}, []byte{1}).RunNow(); err != nil || !inA[a.End()-1] {
			t.Fatalf("%+v ends at %d; filling it gave %v", a, a.End(), err)
		}
		overlap := false
		for offset, value := range filled.Bytes {
			if inA[uint64(offset)] != (value == 1) {
				t.Fatalf("filling %+v left %d at %d", a, value, offset)
			}
			overlap = overlap || value == 1 && inB[uint64(offset)]
		}
		if a.Overlaps(b) != overlap {
			t.Fatalf("%+v and %+v: want overlap %v", a, b, overlap)
		}
	})
}

func TestEndSaturates(t *testing.T) {
	for _, b := range []Rect{Run(math.MaxUint64-3, 8), {Size: [3]uint64{1, 1<<32 + 1, 1}, RowPitch: 1 << 32}} {
		if b.End() != math.MaxUint64 {
			t.Errorf("%+v ends at %d", b, b.End())
		}
	}
}

func TestLongFill(t *testing.T) {
	pattern := []byte("abc")
	m := Borrow(make([]byte, 300_000))
	err := Fill(View{m, Run(0, 300_000)}, pattern).RunNow()
	if err != nil || !bytes.Equal(m.Bytes, bytes.Repeat(pattern, 100_000)) {
		t.Errorf("wrong contents; error %v", err)
	}
}

func TestWhatALaunchIsTold(t *testing.T) {
	whole, err := Allocate(8)
	if err != nil || whole.TrackWrites() != nil {
		t.Fatal("cannot allocate")
	}
	part, host := whole.Part(2, 6), Borrow(make([]byte, 2))
	freed := false
	whole.AtEnd(func() { freed = true })
	whole.Release()
	mapToRead, _ := Map(View{whole, Run(1, 3)}, false)
	mapToWrite, unmap := Map(View{part, Run(5, 1)}, true)
	for _, command := range []Command{
		Copy(View{part, Run(0, 2)}, View{host, Run(0, 2)}),
		Copy(View{part, Run(1, 2)}, View{whole, Run(0, 2)}), // of bytes that are unset
		Fill(View{part, Run(3, 1)}, []byte{1}),
		mapToRead, mapToWrite, unmap,
	} {
		if err := command.RunNow(); err != nil {
			t.Fatal(err)
		}
	}
	var own, borrowed launch.Arg
	part.bind(&own)
	host.bind(&borrowed)
	if !bytes.Equal(own.Unset, []byte{0, 0xff, 0xff, 0, 0xff, 0}) ||
		!slices.Equal(own.Mappings, []launch.Mapping{{End: 2}}) ||
		own.Slack != alloc.Slack || freed {
		t.Errorf("the part is %+v, and its whole freed: %v", own, freed)
	}
	if borrowed.Slack != 0 || borrowed.Unset != nil || borrowed.Mappings != nil {
		t.Errorf("borrowed memory is %+v", borrowed)
	}
	part.Release()
	if !freed {
		t.Error("the whole outlived its last part")
	}
}

func TestPixel(t *testing.T) {
	bits := math.Float32bits
	floats := [4]uint32{bits(0.5), bits(-2), bits(1), bits(float32(math.NaN()))}
	ints := [4]uint32{1, 300, math.MaxUint32, 4}
	for _, c := range []struct {
		order, channelType uint32
		color              [4]uint32
		want               []byte
	}{
		{launch.OrderBGRA, launch.TypeUNormInt8, floats, []byte{255, 0, 128, 0}},
		{launch.OrderRG, launch.TypeSNormInt16, floats, []byte{0, 0x40, 0, 0x80}},
		{launch.OrderLuminance, launch.TypeHalfFloat, floats, []byte{0, 0x38}},
		{launch.OrderRGB, launch.TypeUNormShort565, floats, []byte{0x1f, 0x80}},
		{launch.OrderARGB, launch.TypeSignedInt8, ints, []byte{4, 1, 127, 255}},
		{launch.OrderRGBA, launch.TypeUnsignedInt8, ints, []byte{1, 255, 255, 4}},
		{launch.OrderA, launch.TypeUnsignedInt32, ints, []byte{4, 0, 0, 0}},
	} {
		format := launch.Format{Order: c.order, Type: c.channelType}
		if got := Pixel(format, c.color); !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", format, got, c.want)
		}
	}
}
