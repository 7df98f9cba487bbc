package gocmd

import (
	"strings"
	"testing"
)

func TestArguments(t *testing.T) {
	for _, c := range []struct{ line, packages, choosing, rest string }{
		{"run . -tags x a.go", ".", "", ". -tags x a.go"},
		{"run -race -tags=x a.go b.go c d.go", "a.go b.go", "-tags=x -race", "-race -tags=x a.go b.go c d.go"},
		{"build -C sub -o out --mod vendor ./a ./b", "./a ./b", "-mod=vendor", "-o out ./a ./b"},
		{"test -run Loop -c ./a ./b -tags x -v", "./a ./b", "-tags=x", "-run Loop -c ./a ./b -tags x -v"},
		{"test ./a -update golden -args -tags x", "./a", "", "./a -update golden -args -tags x"},
		{"test -seed 7", "", "", "-seed 7"},
		{"vet -c 2 ./...", "./...", "", "-c 2 ./..."},
	} {
		words := strings.Fields(c.line)
		a := parseArguments(words[0], words[1:], "")
		got := [...]string{strings.Join(a.packages, " "), strings.Join(a.choosing(), " "), strings.Join(a.rest, " ")}
		if want := [...]string{c.packages, c.choosing, c.rest}; got != want {
			t.Errorf("%s: got %q, want %q", c.line, got, want)
		}
	}
}
