package expression

import (
	"fmt"
	"strings"
	"testing"
)

func evaluate(text string) string {
	e, err := Parse(text)
	if err != nil {
		return err.Error()
	}
	x, err := e(func(string) (Value, error) { return int64(6), nil })
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(x)
}

func TestValuesAndMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * n": "13", "(1 + 2) * n": "18", "1 << 2 + 1": "8", "n & 1 == 0": "0", "10 - 3 - 2": "5",
		"-7 / 2": "-3", "n / 4.0f": "1.5", "!n || ~0 < 0": "1", "0 && 1 / 0": "0", "n != 6": "0",
		"n >= 6": "1", "0xffffffffffffffff > 1": "1", "16777216.0f + 1 == 16777216": "1",
		"0.1f == 0.1": "0", "f(n - 1) + 1": "7", "f(": "it ends where a name or a number should be",
		"n % 0": "it divides by zero", "1.5 % 2": "% takes whole numbers",
		"(n": "it ends where ) should be", "n = 1": `it has "=" where an operator should be`,
		"n.x": `a number has no field "x"`, "0u - 1": "4294967295", "-1 < 1u": "0", "-1L < 1u": "1",
		"0x80000000 >> 31": "1", "2147483647 + 1": "-2147483648", "2147483648 * 2": "4294967296",
		"1 << n * 6": "16", "n << 32": "25769803776",
		strings.Repeat("(", 2000): "an expression has at most 1000 characters",
	} {
		if got := evaluate(text); got != want {
			t.Errorf("%.20s gives %s, want %s", text, got, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add("(1 + 2.5f) * n << -3 % 0x10 <= a[2].x || !~*p && 7 / n")
	f.Fuzz(func(t *testing.T, text string) {
		if evaluate(text) == "" {
			t.Error("there is neither a value nor a message")
		}
	})
}
