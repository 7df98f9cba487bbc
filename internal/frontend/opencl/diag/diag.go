// Package diag reports the errors of one compilation, and unwinds out of the construct that holds one.
//
// The unwinding is a panic that never leaves Guard. It spares each rule of the grammar and of typing from testing
// the results of the others, and it means that no ill-typed node is ever built.
package diag

import (
	"fmt"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Reporter adds to a build's log.
type Reporter struct {
	Log        *source.Diagnostics
	NoWarnings bool
	Unportable []*ir.Site // what Toleratef has reported

	advice            map[advice]bool
	allowances        check.Allowances
	errors, abandoned int
	abandoning        bool // the panic under way ends only a construct, not the compilation
}

type advice struct {
	pos     source.Pos
	message string
}

// stop is the panic that follows a reported error.
type stop struct{}

// Warnf reports a warning.
func (r *Reporter) Warnf(pos source.Pos, format string, args ...any) {
	if !r.NoWarnings {
		r.Log.Warnf(pos, format, args...)
	}
}

// Advisef warns of what a strict launch would report as a finding of some kind, unless a comment silences that.
// It reports whether it did.
func (r *Reporter) Advisef(pos source.Pos, kind, format string, args ...any) bool {
	a := advice{pos, fmt.Sprintf(format, args...)}
	if r.NoWarnings || r.advice[a] || len(r.advice) == source.MaxWarnings || r.allowances.Allows(pos, kind) {
		return false
	}
	if r.advice == nil {
		r.advice = map[advice]bool{}
	}
	r.advice[a] = true
	r.Warnf(pos, "%s", a.message)
	return true
}

// IsAdvice reports whether d came from Advisef. It is about code that kiln supports, so it never fails a build.
func (r *Reporter) IsAdvice(d source.Diagnostic) bool { return r.advice[advice{d.Pos, d.Message}] }

// Toleratef reports what the specification forbids and kiln accepts: as advice now, and as a finding of each strict
// launch.
func (r *Reporter) Toleratef(pos source.Pos, remedy, format string, args ...any) {
	rule := fmt.Sprintf(format, args...)
	if r.Advisef(pos, check.Portability, "%s, so other drivers may refuse this; %s", rule, remedy) {
		r.Unportable = append(r.Unportable, &ir.Site{Kind: check.Portability, Pos: pos, Note: rule, Hint: remedy})
	}
}

// Errorf reports an error and goes on, unless there are too many.
func (r *Reporter) Errorf(pos source.Pos, format string, args ...any) {
	r.Log.Errorf(pos, format, args...)
	if r.errors++; r.errors > source.MaxErrors {
		panic(stop{})
	}
}

// Annotate gives notes to the latest message.
func (r *Reporter) Annotate(notes ...string) { (*r.Log)[len(*r.Log)-1].Notes = notes }

// Failf reports an error and abandons the construct.
func (r *Reporter) Failf(pos source.Pos, format string, args ...any) {
	r.Errorf(pos, format, args...)
	r.Abandon()
}

// Fatalf reports an error and ends the compilation.
func (r *Reporter) Fatalf(pos source.Pos, format string, args ...any) {
	r.Log.Errorf(pos, format, args...)
	panic(stop{})
}

// Abandon unwinds to the nearest Try.
func (r *Reporter) Abandon() {
	r.abandoning = true
	panic(stop{})
}

// Abandoned counts the constructs that have been abandoned.
func (r *Reporter) Abandoned() int { return r.abandoned }

// Try runs one construct, and reports false if it is abandoned.
func (r *Reporter) Try(construct func()) (ok bool) {
	defer func() {
		if !r.abandoning {
			return
		}
		r.abandoning = false
		_ = recover()
		if r.abandoned++; r.abandoned > 4*source.MaxErrors {
			panic(stop{})
		}
	}()
	construct()
	return true
}

// Guard runs one stage of a compilation to its end or its fatal error. Any other panic becomes an error at where().
func (r *Reporter) Guard(where func() source.Pos, stage func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stop{}) {
			r.Log.Errorf(where(), "internal error in the compiler: %v; please report it with this source", cause)
		}
	}()
	stage()
}
