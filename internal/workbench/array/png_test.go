package array

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"strings"
	"testing"
)

func pixelsOf(t *testing.T, file []byte, sample Type, channels int) []byte {
	t.Helper()
	picture, err := DecodePNG(file)
	if err != nil {
		t.Fatal(err)
	}
	a, err := picture.Array(sample, channels)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Free()
	return bytes.Clone(a.Bytes)
}

func TestPNGOfEveryColourType(t *testing.T) {
	for name, want := range map[string]struct{ grey, rgba []byte }{
		"rgba":       {[]byte{76, 124}, []byte{255, 0, 0, 255, 10, 200, 30, 1}},
		"palette":    {[]byte{76, 124}, []byte{255, 0, 0, 255, 10, 200, 30, 1}},
		"rgb":        {[]byte{76, 124}, []byte{255, 0, 0, 255, 10, 200, 30, 255}},
		"grey":       {[]byte{0, 77}, []byte{0, 0, 0, 255, 77, 77, 77, 255}},
		"grey-alpha": {[]byte{200, 77}, []byte{200, 200, 200, 0, 77, 77, 77, 128}},
		"one-bit":    {[]byte{0, 255}, []byte{0, 0, 0, 255, 255, 255, 255, 255}},
	} {
		file := fixture(t, name+".png")
		grey, rgba := pixelsOf(t, file, Byte, 1), pixelsOf(t, file, Byte, 4)
		if !bytes.Equal(grey, want.grey) || !bytes.Equal(rgba, want.rgba) {
			t.Errorf("%s gives %v and %v, want %v", name, grey, rgba, want)
		}
	}
}

func TestPNGIntoWiderSamples(t *testing.T) {
	for _, test := range []struct {
		name   string
		sample Type
		want   any
	}{
		{"grey16.png", Type{Uint, 2}, []uint16{1000, 65535}},
		{"grey.png", Type{Uint, 2}, []uint16{0, 77 * 257}},
		{"grey16.png", Type{Float, 4}, []float32{1000.0 / 65535, 1}},
	} {
		if got := pixelsOf(t, fixture(t, test.name), test.sample, 1); !bytes.Equal(got, littleEndian(t, test.want)) {
			t.Errorf("%s as %v gives the bytes %v, want %v", test.name, test.sample, got, test.want)
		}
	}
}

func TestPNGIsWritten(t *testing.T) {
	wide := []uint16{1, 300, 65535, 2}
	for _, test := range []struct {
		sample, readAs Type
		channels       int
		values, want   any
	}{
		{Byte, Byte, 4, []byte{9, 8, 7, 0}, []byte{9, 8, 7, 0}},
		{Byte, Byte, 3, []byte{9, 8, 7, 0}, []byte{9, 8, 7, 255}},
		{Byte, Byte, 1, []byte{9}, []byte{9, 9, 9, 255}},
		{Type{Uint, 2}, Type{Uint, 2}, 4, wide, wide},
		{Type{Uint, 2}, Type{Uint, 2}, 1, []uint16{300}, []uint16{300, 300, 300, 65535}},
		{Type{Float, 4}, Byte, 4, []float32{-1, 0.5, float32(math.NaN()), 2}, []byte{0, 128, 0, 255}},
	} {
		var file bytes.Buffer
		raster := Raster{Bytes: littleEndian(t, test.values), Type: test.sample, Width: 1, Height: 1, Channels: test.channels}
		if err := raster.WritePNG(&file); err != nil {
			t.Fatal(err)
		}
		if got := pixelsOf(t, file.Bytes(), test.readAs, 4); !bytes.Equal(got, littleEndian(t, test.want)) {
			t.Errorf("%v comes back as the bytes %v, want %v", test.values, got, test.want)
		}
	}
}

func TestBadPNGIsRefusedWithTheCause(t *testing.T) {
	grey := fixture(t, "grey.png")
	claiming := func(side uint32) []byte {
		file := bytes.Clone(grey)
		binary.BigEndian.PutUint32(file[16:], side)
		binary.BigEndian.PutUint32(file[20:], side)
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		return file
	}
	for cause, file := range map[string][]byte{
		"but a JPEG picture": []byte("\xff\xd8\xff\xe0"),
		"it is cut short":    grey[:len(grey)-20],
		"cut short":          claiming(10000),
		"over the limit":     claiming(100000),
		"it is damaged":      bytes.Replace(grey, []byte("IHDR\x00"), []byte("IHDR\x01"), 1),
	} {
		if _, err := DecodePNG(file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// FuzzPNG checks that no file panics, and that whatever is read can be written and read again.
func FuzzPNG(f *testing.F) {
	addFixtures(f, "*.png")
	f.Fuzz(func(t *testing.T, file []byte) {
		file = withChecksums(file)
		picture, err := DecodePNG(file)
		if err != nil {
			return
		}
		sample, size := Type{Uint, int64(picture.Depth / 8)}, picture.pixels.Bounds().Size()
		raster := Raster{Bytes: pixelsOf(t, file, sample, 4), Type: sample, Width: size.X, Height: size.Y, Channels: 4}
		var written bytes.Buffer
		if err := raster.WritePNG(&written); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(pixelsOf(t, written.Bytes(), sample, 4), raster.Bytes) {
			t.Error("the pixels changed")
		}
	})
}

// withChecksums mends each chunk's checksum, which would otherwise stop nearly every mutation at once.
func withChecksums(file []byte) []byte {
	file = bytes.Clone(file)
	for rest := file[min(len(file), len(pngMagic)):]; len(rest) >= 12; {
		end := 8 + int(binary.BigEndian.Uint32(rest))
		if end+4 > len(rest) {
			break
		}
		binary.BigEndian.PutUint32(rest[end:], crc32.ChecksumIEEE(rest[4:end]))
		rest = rest[end+4:]
	}
	return file
}
