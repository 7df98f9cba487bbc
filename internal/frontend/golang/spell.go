package golang

// Source for what the running program has and the offered files lack: the entry, and the types of packages that have
// offered nothing. A type is first described as reflection names it, with import paths for qualifiers.

import (
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// Describer describes the underlying type of a named type, after its type parameters if it has some.
// Given a variable's name after "&", it describes its type. It returns "" for a name that it does not know.
type Describer func(importPath, name string) string

// realTypes is the named types that a kernel's arguments are made of.
type realTypes map[qualifiedName]reflect.Type

func (r realTypes) add(t reflect.Type) {
	if t.PkgPath() != "" {
		key := qualifiedName{t.PkgPath(), t.Name()}
		if r[key] != nil {
			return
		}
		r[key] = t
	}
	switch t.Kind() {
	case reflect.Array, reflect.Pointer, reflect.Slice:
		r.add(t.Elem())
	case reflect.Struct:
		if element := realElement(t); element != nil {
			r.add(element)
			return
		}
		for field := range t.Fields() {
			r.add(field.Type)
		}
	}
}

func (r realTypes) describe(importPath, name string) string {
	if t := r[qualifiedName{importPath, name}]; t != nil {
		return describeUnderlying(t)
	}
	return ""
}

func describeType(t reflect.Type) string {
	if t.PkgPath() != "" && !slices.Contains([]reflect.Kind{reflect.Chan, reflect.Func, reflect.Interface, reflect.Map},
		t.Kind()) {
		return t.PkgPath() + "." + t.Name()
	}
	return describeUnderlying(t)
}

// describeUnderlying embeds no field, which could promote a method in place of one whose source is missing. It leaves
// out the parts of what kernels cannot use.
func describeUnderlying(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), describeType(t.Elem()))
	case reflect.Pointer:
		return "*" + describeType(t.Elem())
	case reflect.Slice:
		return "[]" + describeType(t.Elem())
	case reflect.Struct:
		describe := func(field reflect.StructField) string { return field.Name + " " + describeType(field.Type) }
		return "struct{" + lists.Join(slices.Collect(t.Fields()), "; ", describe) + "}"
	case reflect.Chan:
		return "chan int"
	case reflect.Func:
		return "func()"
	case reflect.Interface:
		return "interface{}"
	case reflect.Map:
		return "map[int]int"
	}
	return t.Kind().String()
}

// alias is a name that generated source has for another package's type, which need not be exported.
type alias struct {
	name   string
	pack   *pack
	target string
}

// declare adds generated declarations to a package.
func (p *program) declare(k *pack, text string) {
	file := p.parse(&source.File{Name: "generated", Text: "package " + k.name() + "\n" + text})
	k.files = append(k.files, file)
	p.index(k, file)
}

// lookUp returns the declarations of a name. A type that the source lacks gets one with no methods.
func (p *program) lookUp(k *pack, name string) []*declaration {
	if p.declared(k, name) == nil && !k.described[name] && k.path != "unsafe" {
		if description := p.describe(k.path, name); description != "" {
			k.described[name] = true
			p.declare(k, "type "+name+" "+p.spell(k, description))
		}
	}
	return k.named[name]
}

// spell turns a description into source for a package, and picks the types that it names.
func (p *program) spell(k *pack, description string) string {
	var spelled strings.Builder
	for rest := description; rest != ""; {
		end := max(strings.IndexAny(rest+" ", "[](){},;*\" "), 1)
		if rest[0] == '"' {
			tag, _ := strconv.QuotedPrefix(rest)
			end = len(tag)
		}
		word := rest[:end]
		rest = rest[end:]
		if dot := strings.LastIndexByte(word, '.'); dot > 0 && word[0] != '"' && word[0] != '.' {
			importPath, _ := url.PathUnescape(word[:dot])
			word = word[dot+1:]
			if isField := len(rest) > 1 && rest[0] == ' ' && !strings.Contains(`};"|`, rest[1:2]); !isField {
				word, rest = p.spellNamed(k, p.imported(importPath), word, rest)
			}
		}
		spelled.WriteString(word)
	}
	return spelled.String()
}

// spellNamed spells a type of package home for package k. rest is the description after the name.
func (p *program) spellNamed(k, home *pack, name, rest string) (spelled, left string) {
	end := 0
	for depth := 0; end < len(rest) && (depth > 0 || end == 0 && rest[0] == '['); end++ {
		depth += strings.Count(rest[end:end+1], "[") - strings.Count(rest[end:end+1], "]")
	}
	if strings.HasPrefix(rest[end:], "·") {
		end += strings.IndexAny(rest[end:]+" ", "],; ")
	}
	// A type that is declared in a function has a mark and a number. Neither it nor an instance has a name to go by.
	whole := name + rest[:end]
	plain, _, isLocal := strings.Cut(whole[strings.LastIndexByte(whole, ']')+1:], "·")
	plain = whole[:strings.LastIndexByte(whole, ']')+1] + plain
	description := p.describe(home.path, plain)
	if description != "" && (isLocal || end > 0 && home.named[name] == nil) {
		key := home.path + "." + whole
		if k.unnamed[key] == "" {
			k.unnamed[key] = fmt.Sprintf("_kilnType%d", len(k.unnamed))
			p.declare(k, "type "+k.unnamed[key]+" "+p.spell(k, description))
			p.pick(k.named[k.unnamed[key]]...)
			k.described[k.unnamed[key]] = true
		}
		return k.unnamed[key], rest[end:]
	}
	if p.lookUp(home, name) == nil && !home.described[name] && home.path != "unsafe" {
		p.fail(source.Pos{}, home.remedy(name), "the source of type %s.%s is missing", home.path, strings.Split(name, "·")[0])
	}
	p.pick(home.named[name]...)
	if home == k {
		return name, rest
	}
	k.aliases = append(k.aliases, alias{fmt.Sprintf("_kiln%d", len(k.aliases)), home, name})
	return k.aliases[len(k.aliases)-1].name, rest
}
