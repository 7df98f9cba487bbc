package array

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"
)

func encodeJPEG(t testing.TB, picture image.Image) []byte {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, picture, nil); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestAJPEGThatClaimsMorePixelsThanItCanHold(t *testing.T) {
	file := encodeJPEG(t, image.NewGray(image.Rect(0, 0, 1000, 1000)))
	if _, err := DecodeJPEG(file); err != nil {
		t.Fatal(err)
	}
	sides := bytes.Index(file, []byte("\xff\xc0")) + 5
	copy(file[sides:], "\x20\x00\x20\x00")
	if _, err := DecodeJPEG(file); err == nil || err.Error() != "it is cut short" {
		t.Errorf("got %v", err)
	}
}

func FuzzJPEG(f *testing.F) {
	f.Add(encodeJPEG(f, image.NewGray(image.Rect(0, 0, 9, 3))))
	f.Add(encodeJPEG(f, image.NewRGBA(image.Rect(0, 0, 17, 20))))
	f.Fuzz(func(t *testing.T, file []byte) {
		picture, err := DecodeJPEG(file)
		if err != nil {
			return
		}
		a, err := picture.Array(Byte, 4)
		if err != nil {
			return
		}
		defer a.Free()
		if size := picture.pixels.Bounds().Size(); len(a.Bytes) != 4*size.X*size.Y {
			t.Errorf("%v pixels gave %d bytes", size, len(a.Bytes))
		}
	})
}

func TestJPEG(t *testing.T) {
	var file bytes.Buffer
	red := &image.RGBA{Pix: bytes.Repeat([]byte{200, 40, 40, 255}, 16*8), Stride: 64, Rect: image.Rect(0, 0, 16, 8)}
	if err := jpeg.Encode(&file, red, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	picture, err := DecodeJPEG(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	a, err := picture.Array(Byte, 4)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Free()
	for i, want := range red.Pix {
		if gap := int(a.Bytes[i]) - int(want); gap < -2 || gap > 2 {
			t.Fatalf("byte %d is %d, want %d", i, a.Bytes[i], want)
		}
	}
	if _, err := DecodeJPEG(file.Bytes()[:file.Len()/2]); err == nil {
		t.Error("half a file was read")
	}
}
