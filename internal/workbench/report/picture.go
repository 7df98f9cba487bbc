package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"
)

const (
	maxSide = 512
	// A longer or taller picture is stretched, so that it does not shrink to a line.
	maxAspect = 8
)

var notFinite = color.NRGBA{255, 0, 255, 255}

// picture is in colour if there are three channels or more, and otherwise shows the first.
func (p plane) picture(least, most float64) template.URL {
	return p.encode(func(under image.Rectangle) color.NRGBA {
		var levels [3]uint8
		for i := range levels {
			value := p.at(under.Min.Y*p.width+under.Min.X, i*min(p.channels/3, 1))
			if !isFinite(value) {
				return notFinite
			}
			levels[i] = uint8(255*share(value, least, most) + 0.5)
		}
		return color.NRGBA{levels[0], levels[1], levels[2], 255}
	})
}

// pictureOfGaps shows the largest gap under each of its pixels, so that shrinking hides none.
func (p plane) pictureOfGaps(gap field, worst float64) template.URL {
	return p.encode(func(under image.Rectangle) color.NRGBA {
		widest := 0.0
		for y := under.Min.Y; y < under.Max.Y; y++ {
			for x := under.Min.X; x < under.Max.X; x++ {
				widest = max(widest, gap(y*p.width+x, 0))
			}
		}
		if widest == 0 {
			return color.NRGBA{A: 255}
		} else if !isFinite(widest) {
			return notFinite
		}
		heat := share(widest, 0, worst)
		return color.NRGBA{uint8(110 + 145*heat), uint8(20 + 200*heat*heat), 30, 255}
	})
}

// encode makes a data URL of at most maxSide pixels a side, each standing for some of the plane's.
func (p plane) encode(shade func(under image.Rectangle) color.NRGBA) template.URL {
	step := (max(p.width, p.height) + maxSide - 1) / maxSide
	width, height := (p.width+step-1)/step, (p.height+step-1)/step
	width, height = max(width, height/maxAspect), max(height, width/maxAspect)
	out := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		top, bottom := part(y, height, p.height)
		for x := range width {
			left, right := part(x, width, p.width)
			out.SetNRGBA(x, y, shade(image.Rect(left, top, right, bottom)))
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, out) // It is not empty, and memory cannot fail.
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}

// part gives the span of a length that one of so many parts covers. It is never empty.
func part(index, parts, length int) (from, to int) {
	from = index * length / parts
	return from, max(from+1, (index+1)*length/parts)
}
