package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"
)

func TestAgainstPlainGo(t *testing.T) {
	os.Args = []string{"edges", "../landscape.png", filepath.Join(t.TempDir(), "edges.png")}
	main()
	read := func(name string) image.Image { return must(png.Decode(bytes.NewReader(must(os.ReadFile(name))))) }
	src, dst := read(os.Args[1]), read(os.Args[2]).(*image.Gray)
	grey := func(x, y int) int { return int(color.GrayModel.Convert(src.At(x, y)).(color.Gray).Y) }
	want := image.NewGray(src.Bounds())
	for y := 1; y < want.Rect.Dy()-1; y++ {
		for x := 1; x < want.Rect.Dx()-1; x++ {
			change := -9 * grey(x, y)
			for i := range 9 {
				change += grey(x+i%3-1, y+i/3-1)
			}
			want.SetGray(x, y, color.Gray{Y: uint8(min(2*max(change, -change), 255))})
		}
	}
	if dst.Rect != want.Rect || !bytes.Equal(dst.Pix, want.Pix) {
		t.Error("the kernel's picture differs from plain Go's")
	}
}

func TestFitsOnAPage(t *testing.T) {
	if lines := bytes.Count(must(source.ReadFile("main.go")), []byte("\n")); lines >= 60 {
		t.Errorf("main.go has %d lines", lines)
	}
}
