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
