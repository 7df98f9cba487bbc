package kiln

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"
)

// Pixel is the types of element in which a buffer converts to and from an [image.Image].
type Pixel interface{ color.Gray | color.RGBA }

// NewImage returns a buffer of two dimensions with a copy of a picture, converted to pixels of type P. The
// picture's top left corner is at (0, 0).
func NewImage[P Pixel](picture image.Image) (*Buffer[P], error) {
	if picture == nil {
		return nil, errors.New("kiln: the picture is nil")
	}
	bounds := picture.Bounds()
	b, err := NewBuffer[P](bounds.Dx(), bounds.Dy())
	if err != nil {
		return nil, err
	}
	canvas := pictureOf(b, b.owner.memory.Bytes)
	draw.Draw(canvas, canvas.Bounds(), picture, bounds.Min, draw.Src)
	return b, nil
}

// ReadImage copies a buffer of two dimensions to a new *image.Gray or *image.RGBA, as [Buffer.Read] would.
func ReadImage[P Pixel](ctx context.Context, b *Buffer[P]) (picture image.Image, err error) {
	err = b.access(ctx, true, false, func(pixels []P) error {
		if dims := b.owner.shape[3]; dims != 2 {
			return fmt.Errorf("kiln: a picture has 2 dimensions, and the buffer has %d", dims)
		}
		picture = pictureOf(b, slices.Clone(bytesOf(pixels)))
		return nil
	})
	return picture, err
}

func pictureOf[P Pixel](b *Buffer[P], pixels []byte) draw.Image {
	bounds := image.Rect(0, 0, b.Size(0), b.Size(1))
	if _, isGray := any(*new(P)).(color.Gray); isGray {
		return &image.Gray{Pix: pixels, Stride: bounds.Dx(), Rect: bounds}
	}
	return &image.RGBA{Pix: pixels, Stride: 4 * bounds.Dx(), Rect: bounds}
}
