package debug

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workbench"
)

const anyDepth = math.MaxInt

// Help lists the commands.
const Help = `  break [[FILE:]LINE|FUNCTION] [item X,Y,Z] [if CONDITION]   stop there; b for short
  delete [N]          remove a breakpoint, or all
  continue            run to a breakpoint, a finding or the end; c
  step, next          run this work-item to its next line, into calls or over them; s, n
  finish              run it out of this function
  item X[,Y[,Z]]      switch to the work-item with this global id
  backtrace           list the calls; bt
  frame N, up, down   look at one of them
  print EXPRESSION    show a value, or with @N after it N elements of memory; p
  locals              show the variables in scope
  list                show the source around this line; l
  restart, help, quit`

var (
	errResume = errors.New("the launch is to go on")
	errEnded  = errors.New("the launch has ended: restart it, or switch to a work-item with \"item\"")
)

// converse carries out commands until one lets the launch go on.
func (d *debugger) converse() {
	for {
		fmt.Fprint(d.Out, d.Prompt)
		if !d.commands.Scan() {
			d.ending, d.failure = quitting, d.commands.Err()
			if errors.Is(d.failure, bufio.ErrTooLong) {
				d.failure = workbench.Usagef("a command is over the limit of %d KiB", bufio.MaxScanTokenSize>>10)
			}
			return
		}
		line := strings.TrimSpace(strings.TrimPrefix(d.commands.Text(), "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		word, rest, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
		if strings.ContainsRune(line, 0) {
			d.ending, d.failure = quitting, workbench.Usagef("the commands look like UTF-16: save them as UTF-8")
			return
		}
		if err := d.obey(strings.ToLower(word), strings.TrimSpace(rest)); errors.Is(err, errResume) {
			d.resumed = time.Now()
			return
		} else if err != nil {
			fmt.Fprintf(d.Out, "%.100s: %v\n", line, err)
			d.Mistakes++
		}
	}
}

func (d *debugger) obey(word, rest string) error {
	if word == "info" && rest == "locals" { // as in gdb
		word, rest = rest, ""
	}
	switch word {
	case "run", "r":
		return errors.New("the launch is under way from the start: use \"continue\" or \"restart\"")
	case "break", "b":
		return d.addBreakpoint(rest)
	case "delete":
		return d.deleteBreakpoint(rest)
	case "print", "p":
		return d.print(rest)
	case "item":
		return d.switchTo(rest)
	case "restart":
		d.ending, d.goal = restarting, goal{depth: anyDepth}
		return errResume
	case "quit", "q":
		d.ending = quitting
		return errResume
	case "help":
		fmt.Fprintln(d.Out, Help)
		return nil
	}
	switch {
	case !slices.Contains(liveCommands, word):
		return errors.New("there is no such command: try \"help\"")
	case rest != "" && word != "frame":
		return errors.New("this command takes nothing after it")
	case !d.isLive:
		return errEnded
	}
	return d.obeyLive(word, rest)
}

// liveCommands need a current work-item.
var liveCommands = strings.Fields("continue c step s next n finish up down frame backtrace bt where locals list l")

func (d *debugger) obeyLive(word, rest string) error {
	switch depth := d.current.Depth() - d.frame; word {
	case "continue", "c":
		return d.runTo(0)
	case "step", "s":
		return d.runTo(anyDepth)
	case "next", "n":
		return d.runTo(depth)
	case "finish":
		if depth == 1 {
			return errors.New("this is the kernel's own frame: use \"continue\"")
		}
		return d.runTo(depth - 1)
	case "up":
		return d.chooseFrame(strconv.Itoa(d.frame + 1))
	case "down":
		return d.chooseFrame(strconv.Itoa(d.frame - 1))
	case "frame":
		return d.chooseFrame(rest)
	case "locals":
		return d.locals()
	case "list", "l":
		d.quote(d.current.Frame(d.frame).Pos, 4)
	case "backtrace", "bt", "where":
		for i := range d.current.Depth() {
			f := d.current.Frame(i)
			fmt.Fprintf(d.Out, "#%d %s at %s:%d\n", i, f.Func, f.Pos.File.Name, f.Pos.Line)
		}
	}
	return nil
}

func (d *debugger) runTo(depth int) error {
	d.goal = goal{place: placeOf(d.current), depth: depth}
	return errResume
}

func (d *debugger) chooseFrame(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < 0 || number >= d.current.Depth() {
		return fmt.Errorf("the frames are numbered from 0 to %d", d.current.Depth()-1)
	}
	d.frame = number
	d.sayWhere()
	return nil
}

// quote prints a line of the source, with some on each side of it.
func (d *debugger) quote(pos source.Pos, around int32) {
	number := pos.File.LineOffset
	for line := range strings.Lines(pos.File.Text) {
		number++
		if number == pos.Line {
			fmt.Fprintf(d.Out, ">%4d | %s", number, line)
		} else if number >= pos.Line-around && number <= pos.Line+around {
			fmt.Fprintf(d.Out, "%5d | %s", number, line)
		}
	}
}

// findItem reads a global id.
func (d *debugger) findItem(text string) (p place, err error) {
	r := d.launch.Range
	parts := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("(), ", c) })
	last := r.GlobalID(r.NumGroups()-1, r.OfGroup(r.NumGroups()-1).GroupSize()-1)
	var position [3]uint64
	wrong := fmt.Errorf("the work-items run from %s to %s", r.Spell(r.Offset), r.Spell(last))
	if len(parts) != r.Dims {
		return p, wrong
	}
	for axis, part := range parts {
		id, err := strconv.ParseUint(part, 10, 64)
		if err != nil || id < r.Offset[axis] || id > last[axis] {
			return p, wrong
		}
		position[axis] = id - r.Offset[axis]
	}
	p.group, p.item = r.NumbersOf(position)
	return p, nil
}

// switchTo looks at a work-item that is waiting. Any other is run to its first statement, from the start if need be.
func (d *debugger) switchTo(text string) error {
	p, err := d.findItem(text)
	if err != nil {
		return err
	}
	if d.isLive && placeOf(d.current).group == p.group {
		if peer, isUnderWay, _ := d.current.Peer(p.item); isUnderWay && peer.Depth() > 0 {
			d.current, d.frame = peer, 0
			d.sayWhere()
			return nil
		}
	}
	d.goal = goal{place: p, depth: anyDepth, isDirect: true}
	if !d.isLive || d.hasReturned(d.current, p) {
		fmt.Fprintf(d.Out, "work-item %s has returned, so the launch starts again\n", d.spell(p))
		d.ending = restarting
	}
	return errResume
}
