package jobfile

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// String gives the setting as a line of TOML.
func (s Setting) String() string {
	line := formatKey(s.Name) + " = " + formatValue(s.Value)
	if s.Suggestion {
		line = "# " + line
	}
	if s.Comment != "" {
		line += "  # " + oneLine(s.Comment)
	}
	return line
}

func oneLine(comment string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, comment)
}

func formatKey(key string) string {
	if key == "" || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return quote(key)
	}
	return key
}

// formatValue writes numbers and lists of them bare, where that reads back as the same text.
func formatValue(value string) string {
	items := strings.Split(value, ",")
	switch {
	case !lists.All(items, isPlainNumber):
		return quote(value)
	case len(items) > 1:
		return "[" + strings.Join(items, ", ") + "]"
	}
	return value
}

func isPlainNumber(text string) bool {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	x, err := strconv.ParseInt(whole, 10, 64)
	return err == nil && (strconv.FormatInt(x, 10) == whole || hasPoint && whole == "-0") &&
		(!hasPoint || fraction != "" && strings.Trim(fraction, "0123456789") == "")
}

// quote writes a basic string, whose escapes are JSON's, but for DEL.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A strings.Builder cannot fail.
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`)
}

// defineValue keeps a macro's commas, which a list would put braces around.
func defineValue(value string) string {
	if strings.Contains(value, ",") {
		return quote(value)
	}
	return formatValue(value)
}

func defineLine(s Setting) string { return formatKey(s.Name) + " = " + defineValue(s.Value) }

// Format writes a job, all but its [tune] table.
func (f *File) Format() []byte {
	var lines []string
	for line := range strings.Lines(f.Comment) {
		lines = append(lines, "# "+strings.TrimSpace(oneLine(line)))
	}
	lines = append(lines, fmt.Sprint("version = ", Version))
	named := func(name string, s Setting, format func(string) string) {
		s.Name = name
		if s.Suggestion {
			lines = append(lines, s.String())
		} else if s.Value != "" {
			lines = append(lines, name+" = "+format(s.Value))
		}
	}
	named("source", f.Source, quote)
	named("options", f.Options, quote)
	named("checks", f.Checks, quote)
	if len(f.Include) > 0 {
		lines = append(lines, "include = ["+lists.Join(f.Include, ", ", quote)+"]")
	}
	lines = appendTable(lines, "defines", f.Defines, defineLine)
	lines = appendTable(lines, "variables", f.Variables, Setting.String)
	for _, l := range f.Launches {
		lines = append(lines, "", "[[launch]]")
		named("kernel", l.Kernel, quote)
		named("global", l.Global, formatValue)
		named("local", l.Local, formatValue)
		named("offset", l.Offset, formatValue)
		for _, a := range l.Arguments {
			lines = append(lines, "arguments."+a.String())
		}
	}
	lines = appendTable(lines, "expect", f.Expect, Expectation.line)
	lines = appendTable(lines, "output", f.Outputs, Setting.String)
	return []byte(strings.Join(lines, "\n") + "\n")
}

func (e Expectation) line() string {
	if e.Absolute == 0 && e.Relative == 0 {
		return e.String()
	}
	return fmt.Sprintf("%s = { value = %s, absolute = %g, relative = %g }", formatKey(e.Name), quote(e.Value), e.Absolute,
		e.Relative)
}

func appendTable[T any](lines []string, name string, entries []T, format func(T) string) []string {
	if len(entries) == 0 {
		return lines
	}
	return append(lines, "", "["+name+"]", lists.Join(entries, "\n", format))
}
