// Lbp counts the local binary patterns in each cell of a picture. With "go run" it is a serial program. With
// "kiln go run" its loop runs on every core or on a GPU, and prints the same.
package main

import (
	"fmt"
	"slices"
)

// threshold is how much brighter than the centre a neighbour must be to count.
var threshold float32 = 0.02

// ring is the neighbours, in the order of their bits.
var ring = [8][2]int{{-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}}

// Image is a grey picture, with an allocation for each row.
type Image struct {
	Name string
	W, H int
	Rows [][]float32
}

// Pattern has a bit for each neighbour that is brighter than the pixel.
func (m *Image) Pattern(x, y int) int {
	code, limit := 0, m.Rows[y][x]+threshold
	for bit, to := range ring {
		if m.Rows[y+to[1]][x+to[0]] > limit {
			code |= 1 << bit
		}
	}
	return code
}

// Histogram has 256 bins for each square cell of a picture.
type Histogram struct {
	Side, Across int
	Cells        [][]float32
}

// Index is the number of a pixel's cell.
func (h *Histogram) Index(x, y int) int { return y/h.Side*h.Across + x/h.Side }

func count(img *Image, hist *Histogram) (total int) {
	//acc:data copy(hist) copyin(img)
	{
		//acc:parallel loop collapse(2) reduction(+:total)
		for y := 1; y < img.H-1; y++ {
			for x := 1; x < img.W-1; x++ {
				code := img.Pattern(x, y)
				total += code
				hist.Cells[hist.Index(x, y)][code] += 1
			}
		}
	}
	return total
}

func grid(rows, columns int) [][]float32 {
	all := make([][]float32, rows)
	for i := range all {
		all[i] = make([]float32, columns)
	}
	return all
}

// ripples draws rings with a little grain, in integers, so that every machine draws the same.
func ripples(w, h int) *Image {
	m := &Image{Name: "ripples", W: w, H: h, Rows: grid(h, w)}
	for y, row := range m.Rows {
		for x := range row {
			wave := ((x-w/3)*(x-w/3) + (y-h/2)*(y-h/2)) / 24 % 512
			row[x] = float32(max(wave, 511-wave)-256+(x*7+y*13)%5) / 260
		}
	}
	return m
}

func main() {
	const side = 128
	img := ripples(1024, 768)
	hist := &Histogram{Side: side, Across: img.W / side, Cells: grid(img.W/side*img.H/side, 256)}
	fmt.Printf("%s, %d x %d: the patterns add up to %d\n", img.Name, img.W, img.H, count(img, hist))
	fmt.Println("the commonest pattern of each cell, and its count:")
	for cells := range slices.Chunk(hist.Cells, hist.Across) {
		for _, bins := range cells {
			most := slices.Max(bins)
			fmt.Printf("  %02x %5.0f", slices.Index(bins, most), most)
		}
		fmt.Println()
	}
}
