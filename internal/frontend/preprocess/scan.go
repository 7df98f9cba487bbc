package preprocess

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scan returns the kind and length of the token that text starts with.
func scan(text string) (Kind, int) {
	c := text[0]
	switch {
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		return Number, numberLength(text)
	case c == '"':
		return scanQuoted(String, text)
	case c == '\'':
		return scanQuoted(Char, text)
	}
	if size := identifierLength(text); size > 0 {
		return Identifier, size
	}
	if size := punctLength(text); size > 0 {
		return Punct, size
	}
	_, size := utf8.DecodeRuneInString(text)
	return stray, size
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' || c == '$' }

func identifierLength(text string) int {
	i := 0
	for i < len(text) {
		if isWordByte(text[i]) {
			i++
			continue
		}
		if text[i] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if !unicode.IsLetter(r) && (i == 0 || !unicode.IsMark(r) && !unicode.IsDigit(r)) {
			break
		}
		i += size
	}
	return i
}

func numberLength(text string) int {
	for i := 1; i < len(text); i++ {
		c, before := text[i], text[i-1]|0x20
		isExponentSign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		if !isWordByte(c) && c != '.' && !isExponentSign {
			return i
		}
	}
	return len(text)
}

// scanQuoted takes a quote that is never closed, with the rest of its line, as stray text.
func scanQuoted(kind Kind, text string) (Kind, int) {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == text[0] {
			return kind, i + 1
		}
		if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
			i++
		}
	}
	return stray, lineLength(text)
}

func punctLength(text string) int {
	switch text[0] {
	case '(', ')', '[', ']', '{', '}', ',', ';', '?', '~':
		return 1
	}
	if strings.HasPrefix(text, "%:%:") {
		return 4
	}
	switch text[:min(3, len(text))] {
	case "<<=", ">>=", "...":
		return 3
	}
	switch text[:min(2, len(text))] {
	case "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "##",
		"*=", "/=", "%=", "+=", "-=", "&=", "^=", "|=", "<:", ":>", "<%", "%>", "%:":
		return 2
	}
	if strings.IndexByte(".&*+-!/%<>^|:=#", text[0]) >= 0 {
		return 1
	}
	return 0
}

func undoDigraph(punct string) string {
	if i := slices.Index([]string{"<:", ":>", "<%", "%>", "%:", "%:%:"}, punct); i >= 0 {
		return []string{"[", "]", "{", "}", "#", "##"}[i]
	}
	return punct
}

// explainStray says what is wrong with stray text, and returns the punctuation that was probably meant, if any.
func explainStray(text string) (message, meant string) {
	r, _ := utf8.DecodeRuneInString(text)
	var name, plain string
	switch r {
	case '"', '\'':
		return fmt.Sprintf("missing closing %c before the end of the line", r), ""
	case 0, utf8.RuneError:
		return fmt.Sprintf("stray byte 0x%02x: save the file as UTF-8", text[0]), ""
	case '“', '”', '„', '″':
		name, plain = "curly quote", `"`
	case '‘', '’', '‚', '′':
		name, plain = "curly quote", "'"
	case '–':
		name, plain, meant = "en dash", "-", "-"
	case '—':
		name, plain, meant = "em dash", "-", "-"
	case '‐', '‑', '‒', '―', '−':
		name, plain, meant = "typographic dash", "-", "-"
	case '×', '∗':
		name, plain, meant = "multiplication sign", "*", "*"
	case '…':
		name, plain, meant = "ellipsis", "...", "..."
	case '\u037e':
		name, plain, meant = "Greek question mark", ";", ";"
	case '；', '，', '（', '）', '：', '＝':
		plain = string(r - '！' + '!')
		name, meant = "full-width character", plain
	default:
		if unicode.IsGraphic(r) {
			return fmt.Sprintf("stray character %c (%U)", r, r), ""
		}
		return fmt.Sprintf("stray character %U", r), ""
	}
	return fmt.Sprintf("%s %c (%U) is not C: type a plain %s in its place", name, r, r, plain), meant
}
