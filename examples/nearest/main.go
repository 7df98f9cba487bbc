// Nearest prints the words whose embeddings are nearest to those of some others:
//
//	go run . [-int8] [-k 10] FILE WORD...
//
// Each line of the file is a word and its vector, as in the text files of GloVe, fastText and word2vec.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln"
)

// searcher is an Index of either kind.
type searcher interface {
	Add(vector []float32) error
	Search(ctx context.Context, k int, queries ...[]float32) ([][]Match, error)
}

func newSearcher(q *kiln.Queue, dims int, inInt8 bool) searcher {
	if inInt8 {
		return NewInt8(q, dims)
	}
	return NewFloat32(q, dims)
}

// read calls add with each word and its vector. It passes over a first line that gives only their numbers.
func read(from io.Reader, add func(word string, vector []float32) error) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, 1<<24)
	for number := 1; lines.Scan(); number++ {
		fields := strings.FieldsFunc(lines.Text(), func(r rune) bool { return r == ' ' }) // a word may hold other spaces
		if len(fields) == 0 || number == 1 && len(fields) == 2 {
			continue
		}
		vector := make([]float32, len(fields)-1)
		for d, field := range fields[1:] {
			c, err := strconv.ParseFloat(field, 32)
			if err != nil {
				return fmt.Errorf("line %d: %q is not a float32", number, field)
			}
			vector[d] = float32(c)
		}
		if err := add(fields[0], vector); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return lines.Err()
}

func run(ctx context.Context, from io.Reader, to io.Writer, wanted []string, k int, inInt8 bool) error {
	q, err := kiln.NewQueue()
	if err != nil {
		return err
	}
	var index searcher
	var words []string
	queries := make([][]float32, len(wanted))
	err = read(from, func(word string, vector []float32) error {
		if index == nil {
			index = newSearcher(q, len(vector), inInt8)
		}
		for i := range wanted {
			if wanted[i] == word {
				queries[i] = vector
			}
		}
		words = append(words, word)
		return index.Add(vector)
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(queries, func(query []float32) bool { return query == nil }); i >= 0 {
		return fmt.Errorf("the file does not have the word %q", wanted[i])
	}
	found, err := index.Search(ctx, k, queries...)
	for i, matches := range found {
		for _, m := range matches {
			_, failed := fmt.Fprintf(to, "%s\t%.3f\t%s\n", wanted[i], m.Cosine, words[m.ID])
			err = errors.Join(err, failed)
		}
	}
	return err
}

func main() {
	log.SetFlags(0)
	k := flag.Int("k", 10, "how many words to print for each")
	inInt8 := flag.Bool("int8", false, "round the vectors to 8 bits")
	if flag.Parse(); flag.NArg() < 2 {
		log.Fatal("usage: nearest [-int8] [-k 10] FILE WORD...")
	}
	file, err := os.Open(flag.Arg(0))
	if err == nil {
		err = run(context.Background(), file, os.Stdout, flag.Args()[1:], *k, *inInt8)
	}
	if err != nil {
		log.Fatal(err)
	}
}
