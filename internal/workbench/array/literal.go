package array

import (
	"errors"
	"strconv"
	"strings"
)

const maxLiteralDepth = 32

var errBadHeader = errors.New("its header is damaged: it is not the Python dictionary that NumPy writes")

// literal is a Python value in a .npy header.
type literal struct {
	opener byte      // a bracket for a list, tuple or dictionary; a quote for a string; 0 for a number or a word
	text   string    // as written, but for a string's quotes
	items  []literal // a dictionary's keys and values alternate
}

// parseLiteral reads the literal that text begins with, and returns what follows it.
func parseLiteral(text string, depth int) (value literal, rest string, err error) {
	text = strings.TrimSpace(text)
	if text == "" || depth > maxLiteralDepth {
		return literal{}, "", errBadHeader
	}
	switch text[0] {
	case '(', '[', '{':
		return parseItems(text, depth)
	case '\'', '"':
		for end := 1; end < len(text); end++ {
			switch text[end] {
			case '\\':
				end++
			case text[0]:
				return literal{opener: '\'', text: text[1:end]}, text[end+1:], nil
			}
		}
		return literal{}, "", errBadHeader
	}
	end := strings.IndexAny(text, ",:)]} ")
	if end <= 0 {
		return literal{}, "", errBadHeader
	}
	return literal{text: text[:end]}, text[end:], nil
}

func parseItems(text string, depth int) (value literal, rest string, err error) {
	value.opener = text[0]
	closer := string(")]}"[strings.IndexByte("([{", value.opener)])
	for rest = text[1:]; ; {
		if after, isClosed := strings.CutPrefix(strings.TrimSpace(rest), closer); isClosed {
			value.text = text[:len(text)-len(after)]
			return value, after, nil
		}
		var item literal
		if item, rest, err = parseLiteral(rest, depth+1); err != nil {
			return literal{}, "", err
		}
		value.items = append(value.items, item)
		rest = strings.TrimLeft(rest, " ,:")
	}
}

func (l literal) isString() bool { return l.opener == '\'' }

// lookup gives a dictionary's value for key, or the zero literal.
func (l literal) lookup(key string) literal {
	for i := 0; i+1 < len(l.items); i += 2 {
		if l.items[i].text == key {
			return l.items[i+1]
		}
	}
	return literal{}
}

// shape reads a tuple of lengths.
func (l literal) shape() ([]int64, error) {
	if l.opener != '(' || len(l.items) > maxAxes {
		return nil, errBadHeader
	}
	shape := make([]int64, len(l.items))
	for i, item := range l.items {
		length, err := strconv.ParseUint(strings.TrimSuffix(item.text, "L"), 10, 63) // Python 2 wrote 3L.
		if err != nil {
			return nil, errBadHeader
		}
		shape[i] = int64(length)
	}
	return shape, nil
}
