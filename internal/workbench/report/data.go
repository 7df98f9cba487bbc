package report

// This file chooses how to show each buffer: as a picture, as a plot, or as its first values.

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
)

const (
	maxFigures = 24
	// A buffer with no more elements is listed, and so are this many of one that cannot be drawn.
	maxListed = 8
)

// figure has one of Picture, Plot and Values.
type figure struct {
	Title, Detail string
	Picture       template.URL
	Plot          *plot
	Values        string
}

// plane is a buffer's contents in rows. Of several slices it shows the middle one: the outer are often left alone.
type plane struct {
	workbench.Buffer
	bytes                         []byte
	component                     array.Type
	width, height, channels, size int
}

// planeOf gives a flat buffer the range's shape if it has as many elements.
func planeOf(b workbench.Buffer, r launch.Range) plane {
	component, channels, size := b.Component()
	p := plane{b, b.Bytes, component, int(b.Len()), 1, channels, int(size)}
	if extent := b.Extent; len(extent) > 1 {
		p.width, p.height = int(extent[0]), int(extent[1])
	} else if r.Dims > 1 && r.Global[0]*r.Global[1]*r.Global[2] == uint64(b.Len()) {
		p.width, p.height = int(r.Global[0]), int(r.Global[1])
	}
	return p
}

func (p plane) with(contents []byte) plane {
	p.bytes = contents
	return p
}

func (p plane) pixels() int { return p.width * p.height }

func (p plane) slices() int { return int(p.Len()) / p.pixels() }

func (p plane) isListed() bool { return p.component.Kind == array.Record || p.pixels() <= maxListed }

func (p plane) isFlat() bool { return p.width == 1 || p.height == 1 }

func (p plane) isLike(other plane) bool {
	return p.size == other.size && p.component == other.component && p.width == other.width && p.height == other.height &&
		len(p.bytes) == len(other.bytes)
}

func (p plane) at(pixel, channel int) float64 {
	return p.component.Number(p.bytes[pixel*p.size+channel*int(p.component.Size):])
}

func isFinite(x float64) bool { return x-x == 0 }

// field gives a number for each channel of each pixel.
type field func(pixel, channel int) float64

// bounds gives the least and the most of the finite numbers, or zeros.
func (f field) bounds(pixels, channels int) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for pixel := range pixels {
		for channel := range channels {
			if x := f(pixel, channel); isFinite(x) {
				least, most = min(least, x), max(most, x)
			}
		}
	}
	if least > most {
		return 0, 0
	}
	return least, most
}

// share places x from 0 at least to 1 at most. Halving keeps the largest doubles from overflowing.
func share(x, least, most float64) float64 {
	if span := most/2 - least/2; span > 0 {
		return (x/2 - least/2) / span
	}
	return 0
}

func drawAll(s *workbench.Session, before *workbench.Snapshot) []figure {
	var inputs, outputs []figure
	var model plane // the first input, which an output with no expectation is compared with
	onlyRead := lists.Filter(s.Buffers(), func(b workbench.Buffer) bool { return b.IsInput })
	written := lists.Filter(s.Buffers(), func(b workbench.Buffer) bool { return !b.IsInput })
	for _, b := range slices.Concat(onlyRead, written) {
		if b.Len() == 0 || len(inputs)+len(outputs) >= maxFigures {
			continue
		}
		now := planeOf(b, s.Step().Launch.Range)
		if was := now.with(before.Contents(b)); b.IsInput || slices.Max(was.bytes) > 0 {
			inputs = append(inputs, was.draw("input"))
			if model.bytes == nil {
				model = was
			}
		}
		if b.IsInput {
			continue
		}
		outputs = append(outputs, now.draw("output"))
		if want, _ := s.Expected(b); want != nil {
			outputs = append(outputs, now.with(want).draw("expected"))
			if !now.isListed() {
				outputs = append(outputs, now.drawDifference(now.with(want), "the expected"))
			}
		} else if !now.isListed() && now.isLike(model) {
			outputs = append(outputs, now.drawDifference(model, model.Name))
		}
	}
	return append(inputs, outputs...)
}

// draw shows bytes as they are, and stretches other numbers from their least to their most.
func (p plane) draw(role string) figure {
	f := figure{Title: p.Name + ", " + role, Detail: p.Describe()}
	if p.isListed() {
		f.Values = p.list()
		return f
	}
	p.bytes = p.bytes[p.slices()/2*p.pixels()*p.size:]
	channels, least, most := min(p.channels, 3), 0.0, 255.0
	if p.isFlat() {
		channels = min(p.channels, maxCurves)
	}
	if p.component != array.Byte {
		least, most = field(p.at).bounds(p.pixels(), channels)
		f.Detail += fmt.Sprintf(", from %.4g to %.4g", least, most)
	}
	if p.slices() > 1 {
		f.Detail += fmt.Sprintf(", in slice %d", p.slices()/2)
	}
	if p.isFlat() {
		f.Plot = newPlot(p.at, p.pixels(), channels, least, most)
	} else {
		f.Picture = p.picture(least, most)
	}
	return f
}

func (p plane) list() string {
	var lines []string
	for i := range min(p.Len(), maxListed) {
		lines = append(lines, fmt.Sprintf("[%d] %.200s", i, p.Spell(p.bytes, i)))
	}
	if p.Len() > maxListed {
		lines = append(lines, "...")
	}
	return strings.Join(lines, "\n")
}

func (p plane) drawDifference(other plane, otherName string) figure {
	total := int(p.Len())
	gapAt := func(element int) (widest float64) {
		for channel := range p.channels {
			at := element*p.size + channel*int(p.component.Size)
			widest = max(widest, args.Distance(p.component, p.bytes[at:], other.bytes[at:]))
		}
		return widest
	}
	gap := field(func(pixel, _ int) (widest float64) { // through all the slices
		for element := pixel; element < total; element += p.pixels() {
			widest = max(widest, gapAt(element))
		}
		return widest
	})
	worst, count, endless := 0.0, 0, 0
	for element := range total {
		if g := gapAt(element); !isFinite(g) {
			count, endless = count+1, endless+1
		} else if g > 0 {
			count, worst = count+1, max(worst, g)
		}
	}
	f := figure{
		Title:  p.Name + ", difference from " + otherName,
		Detail: fmt.Sprintf("%s of %s differ, by at most %.4g", words.Grouped(count), words.Grouped(total), worst),
	}
	if endless > 0 {
		f.Detail += fmt.Sprintf(", and %s by NaN or infinity", words.Grouped(endless))
	}
	if p.isFlat() {
		f.Plot = newPlot(gap, p.pixels(), 1, 0, worst)
	} else {
		f.Picture = p.pictureOfGaps(gap, worst)
	}
	return f
}
