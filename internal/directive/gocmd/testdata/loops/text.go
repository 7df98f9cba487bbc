package main

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const digits = "0123456789abcdef"

var alphabet = "xyzw"

func letter(i int) byte { return alphabet[i%len(alphabet)] }

type record struct {
	name string
	hits int
}

func texts() {
	words := []string{"héllo wörld", "\xff\xe2\x82", "", "😀 a b", "zero", "abracadabra"}
	records, out, mode := make([]record, len(words)), make([]int, len(words)), "a,b)"
	//acc:data copy(words, records) copyin(mode)
	for round := range 2 {
		//acc:parallel loop if(mode == "a,b)" || mode == "//") firstprivate(mode)
		for i, word := range words {
			out[i] += int(digits[i]) + int(letter(i)) + utf8.RuneCountInString(word) + strings.Count(word, "a")
			if before, _, ok := strings.Cut(word, " "); ok && before > mode || records[i].name == word {
				records[i].hits++
			}
		}
		//acc:update self(words, records)
		words[2], records[4].name = digits[round:], "zero"
	}
	show("strings", out, records)

	rows, data := make([][]int, 9), noise[uint8](12)
	for i := range rows {
		rows[i] = noise[int](1 + i*7)
	}
	//acc:parallel loop
	for i, row := range rows {
		if i%2 == 0 {
			sort.Ints(row)
		} else {
			slices.SortStableFunc(row, func(a, b int) int { return cmp.Compare(a%10, b%10) })
		}
		row[0] += bytes.Index(data, data[i:i+2]) + bytes.Compare(data[i:], data) + int(math.Pow10(i)) + int(unsafe.Sizeof(i))
	}
	show("substitutes", rows)
}
