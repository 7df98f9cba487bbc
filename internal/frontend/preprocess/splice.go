package preprocess

import "strings"

// A jump is a place in spliced text after which positions no longer follow from the text before.
type jump struct {
	offset int
	// columns is how many characters of the line were dropped, or -1 if a line end was.
	columns int32
}

// splice replaces trigraphs and joins each line that ends in a backslash to the next.
func splice(text string) (string, []jump) {
	if !strings.Contains(text, `\`) && !strings.Contains(text, "??") {
		return text, nil
	}
	var jumps []jump
	joined := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		c, size := text[i], 1
		if c == '?' && i+2 < len(text) && text[i+1] == '?' {
			if k := strings.IndexByte(`=(/)'<!>-`, text[i+2]); k >= 0 {
				c, size = `#[\]^{|}~`[k], 3
			}
		}
		i += size
		if c == '\\' {
			// Other compilers forgive spaces after the backslash, which nobody can see.
			if rest := strings.TrimLeft(text[i:], " \t\u00a0"); strings.HasPrefix(rest, "\n") {
				i = len(text) - len(rest) + 1
				jumps = append(jumps, jump{len(joined), -1})
				continue
			}
		}
		joined = append(joined, c)
		if size > 1 {
			jumps = append(jumps, jump{len(joined), 2})
		}
	}
	return string(joined), jumps
}
