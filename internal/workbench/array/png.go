package array

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for image.Decode
	"image/png"
	"io"
	"math"
	"strings"
)

const (
	// MaxPixels is the size of the largest picture that is read.
	MaxPixels = 1 << 27
	// A byte of a PNG file unpacks to at most 1032 bytes, each of at most 8 pixels.
	pngPixelsPerByte = 1032 * 8
	// Each block of 64 pixels of a JPEG file takes at least a bit.
	jpegPixelsPerByte = 64 * 8
	pngMagic          = "\x89PNG\r\n\x1a\n"
)

// Picture is a decoded PNG or JPEG file.
type Picture struct {
	// Depth is 16 for a picture with 16-bit samples, and 8 for any other.
	Depth  int
	pixels image.Image
}

// DecodePNG reads a PNG file of any colour type and depth.
func DecodePNG(file []byte) (*Picture, error) {
	return decodePicture(file, "a PNG picture", pngMagic, pngPixelsPerByte)
}

// DecodeJPEG reads a JPEG file. Its pixels come as they are stored, whatever way up its metadata says to show them.
func DecodeJPEG(file []byte) (*Picture, error) {
	return decodePicture(file, "a JPEG picture", "\xff\xd8", jpegPixelsPerByte)
}

// decodePicture refuses a picture that has more pixels than its file could hold, before their memory is taken.
func decodePicture(file []byte, format, magic string, pixelsPerByte int64) (*Picture, error) {
	if !bytes.HasPrefix(file, []byte(magic)) {
		return nil, wrongFormat(file, format)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	switch count := int64(config.Width) * int64(config.Height); {
	case err != nil:
		return nil, damagedPicture(err)
	case count > MaxPixels:
		return nil, fmt.Errorf("its %d x %d pixels are over the limit of %d", config.Width, config.Height, MaxPixels)
	case count > pixelsPerByte*int64(len(file)):
		return nil, damagedPicture(io.ErrUnexpectedEOF)
	}
	pixels, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, damagedPicture(err)
	}
	switch pixels.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64:
		return &Picture{16, pixels}, nil
	}
	return &Picture{8, pixels}, nil
}

func damagedPicture(cause error) error {
	if strings.HasSuffix(cause.Error(), io.ErrUnexpectedEOF.Error()) { // The png package may keep only its text.
		return errors.New("it is cut short")
	}
	return fmt.Errorf("it is damaged (%w)", cause)
}

// HoldsSamples reports whether a picture's samples can be converted to and from the type.
func (t Type) HoldsSamples() bool { return t.Kind == Float || t.isInteger() && t.Size <= 2 }

// Array gives grey levels with shape (height, width) for 1 channel, or RGBA with shape (height, width, 4) for 4.
// White is the largest unsigned value of the type, which must hold samples, or 1 for a Float.
// Colours are never multiplied by alpha. It fails at a sample that an integer type cannot hold.
func (p *Picture) Array(t Type, channels int) (*Array, error) {
	size := p.pixels.Bounds().Size()
	shape := []int64{int64(size.Y), int64(size.X)}
	if channels > 1 {
		shape = append(shape, 4)
	}
	a, err := New(t, shape...)
	if err != nil {
		return nil, err
	}
	levels, at, to := sampleLevels(p.Depth, t), p.reader(), a.Bytes
	for y := range size.Y {
		for x := range size.X {
			pixel := at(x, y)
			if channels == 1 {
				pixel[0] = luma(pixel)
			}
			for _, sample := range pixel[:channels] {
				t.PutBits(to, levels[sample])
				if t.IsNegative(to) || t.Size == 1 && p.Depth == 16 && sample%0x101 != 0 {
					a.Free()
					return nil, fmt.Errorf("pixel (%d, %d) has the %d-bit sample %d, which does not fit %s",
						x, y, p.Depth, sample, t)
				}
				to = to[t.Size:]
			}
			if channels == 3 {
				to = to[t.Size:]
			}
		}
	}
	return a, nil
}

// sampleLevels gives the element that stands for each sample.
func sampleLevels(depth int, t Type) []uint64 {
	levels := make([]uint64, 1<<depth)
	white := uint64(len(levels) - 1)
	for sample := range white + 1 {
		if t.Kind == Float {
			levels[sample] = t.FloatBits(float64(sample) / float64(white))
		} else {
			levels[sample] = (sample*(1<<(8*t.Size)-1) + white/2) / white
		}
	}
	return levels
}

// luma weighs a colour as ITU-R BT.601 does. The weights add up to 1, so that grey stays as it is.
func luma(pixel [4]uint16) uint16 {
	return uint16((19595*uint32(pixel[0]) + 38470*uint32(pixel[1]) + 7471*uint32(pixel[2]) + 1<<15) >> 16)
}

// reader returns a function that gives a pixel's RGBA samples as the file holds them. The image package's own
// conversions multiply by alpha, which loses the colour of what is nearly transparent.
func (p *Picture) reader() func(x, y int) [4]uint16 {
	narrow := func(c color.NRGBA) [4]uint16 { return [4]uint16{uint16(c.R), uint16(c.G), uint16(c.B), uint16(c.A)} }
	wide := func(c color.NRGBA64) [4]uint16 { return [4]uint16{c.R, c.G, c.B, c.A} }
	switch pixels := p.pixels.(type) {
	case *image.NRGBA:
		return func(x, y int) [4]uint16 { return narrow(pixels.NRGBAAt(x, y)) }
	case *image.NRGBA64:
		return func(x, y int) [4]uint16 { return wide(pixels.NRGBA64At(x, y)) }
	case *image.Paletted:
		return func(x, y int) [4]uint16 { return narrow(color.NRGBAModel.Convert(pixels.At(x, y)).(color.NRGBA)) }
	}
	opaque, shift := p.pixels.(image.RGBA64Image), 16-p.Depth
	return func(x, y int) [4]uint16 {
		c := opaque.RGBA64At(x, y)
		return [4]uint16{c.R >> shift, c.G >> shift, c.B >> shift, c.A >> shift}
	}
}

// Raster is pixels in memory, row after row.
type Raster struct {
	Bytes         []byte
	Type          Type // it holds samples
	Width, Height int
	Channels      int  // 1 for grey, 4 for RGBA, or 3 for RGB with a fourth sample of padding
	IsDeep        bool // floats become 16-bit samples
}

// WritePNG writes a picture with 16-bit samples from 16-bit integers or deep floats, and otherwise with 8-bit ones.
// Floats are clamped to the range from 0 to 1.
func (r Raster) WritePNG(w io.Writer) error {
	bounds := image.Rect(0, 0, r.Width, r.Height)
	samples, sampleSize := r.samples()
	if r.Channels == 3 {
		for alpha := 3 * sampleSize; alpha < len(samples); alpha += 4 * sampleSize {
			samples[alpha], samples[alpha+sampleSize-1] = 0xff, 0xff
		}
	}
	stride := len(samples) / max(r.Height, 1)
	switch {
	case r.Channels == 1 && sampleSize == 1:
		return png.Encode(w, &image.Gray{Pix: samples, Stride: stride, Rect: bounds})
	case r.Channels == 1:
		return png.Encode(w, &image.Gray16{Pix: samples, Stride: stride, Rect: bounds})
	case sampleSize == 1:
		return png.Encode(w, &image.NRGBA{Pix: samples, Stride: stride, Rect: bounds})
	}
	return png.Encode(w, &image.NRGBA64{Pix: samples, Stride: stride, Rect: bounds})
}

// samples copies the pixels into the image package's form, which is big-endian.
func (r Raster) samples() (samples []byte, sampleSize int) {
	size := int(r.Type.Size)
	switch {
	case size == 1:
		return bytes.Clone(r.Bytes), 1
	case r.Type.Kind == Float && !r.IsDeep:
		samples = make([]byte, len(r.Bytes)/size)
		for i := range samples {
			samples[i] = byte(r.level(i, math.MaxUint8))
		}
		return samples, 1
	}
	samples = make([]byte, 2*len(r.Bytes)/size)
	for i := range len(samples) / 2 {
		binary.BigEndian.PutUint16(samples[2*i:], r.level(i, math.MaxUint16))
	}
	return samples, 2
}

func (r Raster) level(index int, white float64) uint16 {
	from := r.Bytes[int64(index)*r.Type.Size:]
	if r.Type.Kind != Float {
		return binary.LittleEndian.Uint16(from)
	}
	if x := r.Type.Float(from); x > 0 { // NaN is black.
		return uint16(min(x, 1)*white + 0.5)
	}
	return 0
}
