package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/array"
)

const (
	maxSide     = 512
	maxPictures = 24
)

type picture struct {
	Title, Detail string
	URL           template.URL
}

// plane is a buffer seen as a picture: its first slice, if it has three dimensions.
type plane struct {
	bytes                         []byte
	component                     array.Type
	width, height, channels, size int
}

// planeOf gives a flat buffer the range's shape if it has as many elements, and otherwise wraps it into a square.
func planeOf(b workbench.Buffer, r launch.Range) (p plane, ok bool) {
	component, channels, size := b.Component()
	p = plane{bytes: b.Bytes(), component: component, channels: channels, size: int(size)}
	switch extent := b.Extent(); {
	case component.Kind == array.Record || b.Len() < 2:
		return p, false
	case len(extent) > 1:
		p.width, p.height = int(extent[0]), int(extent[1])
	case r.Dims > 1 && r.Global[0]*r.Global[1]*r.Global[2] == uint64(b.Len()):
		p.width, p.height = int(r.Global[0]), int(r.Global[1])
	default:
		p.width = int(math.Ceil(math.Sqrt(float64(b.Len()))))
		p.height = (int(b.Len()) + p.width - 1) / p.width
	}
	return p, true
}

func (p plane) with(contents []byte) plane {
	p.bytes = contents
	return p
}

func (p plane) pixels() int { return min(p.width*p.height, len(p.bytes)/p.size) }

func (p plane) at(pixel, channel int) float64 {
	return p.component.Number(p.bytes[pixel*p.size+channel*int(p.component.Size):])
}

func drawAll(s *workbench.Session, before *workbench.Snapshot) []picture {
	var inputs, outputs []picture
	var model plane // the first input, which an output with no expectation is compared with
	var modelName string
	buffers := s.Buffers()
	for _, b := range slices.Concat(slices.DeleteFunc(slices.Clone(buffers), func(b workbench.Buffer) bool { return !b.IsInput }),
		slices.DeleteFunc(buffers, func(b workbench.Buffer) bool { return b.IsInput })) {
		now, ok := planeOf(b, s.Step().Launch.Range)
		if !ok || len(inputs)+len(outputs) >= maxPictures {
			continue
		}
		was := now.with(before.Contents(b))
		if b.IsInput || slices.Max(was.bytes) > 0 {
			if inputs = append(inputs, was.draw(b.Name+", input", b.Describe())); modelName == "" {
				model, modelName = was, b.Name
			}
		}
		if b.IsInput {
			continue
		}
		outputs = append(outputs, now.draw(b.Name+", output", b.Describe()))
		if want, _ := s.Expected(b); want != nil {
			outputs = append(outputs, now.with(want).draw(b.Name+", expected", b.Describe()), now.drawDifference(now.with(want), b.Name+", difference from the expected"))
		} else if model.size == now.size && model.component == now.component && model.width == now.width && len(model.bytes) == len(now.bytes) {
			outputs = append(outputs, now.drawDifference(model, b.Name+", difference from "+modelName))
		}
	}
	return append(inputs, outputs...)
}

// draw shows bytes as they are, and stretches other numbers from their least to their most. Magenta is not finite.
func (p plane) draw(title, detail string) picture {
	shown, least, most := []int{0, 1, 2}, 0.0, 255.0
	if p.channels < 3 {
		shown = []int{0, 0, 0}
	}
	if p.component != array.Byte {
		least, most = math.Inf(1), math.Inf(-1)
		for pixel := range p.pixels() {
			for _, channel := range shown {
				if x := p.at(pixel, channel); x-x == 0 {
					least, most = min(least, x), max(most, x)
				}
			}
		}
		detail += fmt.Sprintf(", from %.4g to %.4g", least, most)
	}
	return picture{title, detail, p.encode(func(x, y, _ int) color.NRGBA {
		var levels [3]uint8
		for i, channel := range shown {
			value := p.at(y*p.width+x, channel)
			if value-value != 0 {
				return color.NRGBA{255, 0, 255, 255}
			} else if most > least {
				levels[i] = uint8(255*(value-least)/(most-least) + 0.5)
			}
		}
		return color.NRGBA{levels[0], levels[1], levels[2], 255}
	})}
}

// drawDifference shows the largest gap under each of its pixels, so that shrinking hides none.
func (p plane) drawDifference(other plane, title string) picture {
	gap := func(pixel int) (widest float64) {
		for channel := range p.channels {
			at := pixel*p.size + channel*int(p.component.Size)
			widest = max(widest, workbench.Distance(p.component, p.bytes[at:], other.bytes[at:]))
		}
		return widest
	}
	worst, count := 0.0, 0
	for pixel := range p.pixels() {
		if g := gap(pixel); g > 0 {
			worst, count = max(worst, g), count+1
		}
	}
	detail := fmt.Sprintf("%d of %d differ, by at most %.4g", count, p.pixels(), worst)
	return picture{title, detail, p.encode(func(left, top, step int) color.NRGBA {
		widest := 0.0
		for y := top; y < min(top+step, p.height); y++ {
			for x := left; x < min(left+step, p.width) && y*p.width+x < p.pixels(); x++ {
				widest = max(widest, gap(y*p.width+x))
			}
		}
		if widest == 0 {
			return color.NRGBA{A: 255}
		}
		share := min(widest, math.MaxFloat64) / min(worst, math.MaxFloat64)
		return color.NRGBA{uint8(110 + 145*share), uint8(20 + 200*share*share), 30, 255}
	})}
}

// encode makes a data URL of at most maxSide pixels a side, each standing for step by step of the plane's.
func (p plane) encode(shade func(x, y, step int) color.NRGBA) template.URL {
	step := (max(p.width, p.height) + maxSide - 1) / maxSide
	out := image.NewNRGBA(image.Rect(0, 0, (p.width+step-1)/step, (p.height+step-1)/step))
	for y := 0; y < p.height; y += step {
		for x := 0; x < p.width && y*p.width+x < p.pixels(); x += step {
			out.SetNRGBA(x/step, y/step, shade(x, y, step))
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, out) // It is not empty, and memory cannot fail.
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}
