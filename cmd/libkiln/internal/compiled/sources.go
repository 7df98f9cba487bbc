package compiled

import "errors"

// Inputs returns what a program with one source was built from: its text, its options, the headers that were given
// by name, and those that were read from disk.
func (p *Program) Inputs() (text []byte, options string, named, read map[string][]byte, err error) {
	if len(p.units) != 1 {
		return nil, "", nil, nil, errors.New("its program was linked from several sources")
	}
	byName := func(files []File) map[string][]byte {
		all := map[string][]byte{}
		for _, f := range files {
			if _, isKnown := all[f.Name]; !isKnown {
				all[f.Name] = f.Text
			}
		}
		return all
	}
	u := p.units[0]
	return u.text, u.options, byName(u.headers), byName(u.read), nil
}
