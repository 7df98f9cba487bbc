// Package table has a dot in its path, which the linker spells differently.
package table

var squares []float64

func init() {
	for i := range 8 {
		squares = append(squares, float64(i*i))
	}
}

func Look(i int) float64 { return squares[i%len(squares)] }
