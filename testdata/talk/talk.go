// Package talk has kernels that print and panic.
package talk

import (
	"embed"
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed *.go
var source embed.FS

func init() { kiln.Offer(source) }

type Suit uint8

// String could not run in a kernel.
func (s Suit) String() string { return strings.ToUpper(map[Suit]string{0: "clubs", 1: "hearts"}[s%2]) }

type Pair[T any] struct{ first, Second T }

type Link struct {
	Weight float32
	Next   *Link
}

type Talk struct {
	Name string
	Rows [][]int16
	Wait time.Duration
	List *Link
}

func trace(format string, args ...any) { fmt.Printf("trace: "+format+"\n", args...) }

func (k Talk) Run(it work.Item) {
	i := it.Global(0)
	type local struct{ n int8 }
	var table [20]uint16
	table[i%20] = uint16(i)
	var either any = i
	if i%3 == 0 {
		either = k.Name
	} else if i%3 == 1 {
		either = nil
	}
	fmt.Printf("%d: %5.2f %v %x %t %c %U %v\n", i, float32(i)/3, math.Inf(-1), -int8(i), i%2 == 0, 'a'+i, 'é', uint64(1<<63))
	fmt.Println(i, k.Name[i%3:], []string{"even", "odd"}[i%2], k.Rows[i%3], k.Rows, table, complex(float32(i), -1), either)
	fmt.Printf("%v %d %T %+v %#v %#v %v\n", Suit(i), Suit(i), Suit(i), Pair[Suit]{Suit(i), 1}, local{-3}, k.Rows[2], k.Wait)
	fmt.Print(i, image.Pt(i, -i), &Pair[int]{i, 2}, k.List.Next, (*Link)(nil), "\n")
	trace([]string{"%q %s", "%d %T"}[i%2], fmt.Sprintf("%03d", i), k.Name+"!"+strconv.Itoa(i))
	if err := Validate(i); err != nil {
		fmt.Println(i, err)
	}
}

var ErrOdd = errors.New("odd")

type RangeError struct{ Index, Limit int }

func (e *RangeError) Error() string { return fmt.Sprintf("%d is past %d", e.Index, e.Limit) }

func Validate(i int) error {
	switch {
	case i%4 == 1:
		return ErrOdd
	case i%4 == 2:
		return fmt.Errorf("item %d: %w", i, ErrOdd)
	case i%4 == 3:
		return &RangeError{i, 2}
	}
	return nil
}

type BuiltIn struct {
	Name    string
	Missing []int
}

func (k BuiltIn) Run(it work.Item) {
	i := it.Global(0)
	println(i, Suit(i), float32(i)/10, 1e6*float64(i), i > 0, k.Name, k.Missing, 2i)
	print(i, "a", 'b', "\n")
}

type GiveUp struct {
	Which int
	Name  string
	Row   []float64
}

func insist(holds bool, message string) {
	if !holds {
		panic(message)
	}
}

func (k GiveUp) Run(it work.Item) {
	i := it.Global(0)
	if i < 301 {
		return
	}
	switch k.Which {
	case 0:
		panic(-i)
	case 1:
		panic(Suit(i))
	case 2:
		panic(Pair[[3]float32]{Second: [3]float32{1, float32(i)}})
	case 3:
		insist(i < 0, fmt.Sprintf("%s has %v at %d", k.Name, k.Row, i))
	case 4:
		insist(i < 0, "constant")
	case 5:
		panic(errors.New("no " + k.Name))
	case 6:
		panic(k.Row[i%2:])
	case 11:
		panic(fmt.Errorf("%w and %w", &RangeError{7, 2}, ErrOdd))
	default:
		panic(Validate(k.Which))
	}
}
