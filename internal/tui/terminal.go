package tui

import (
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// frame is the rows under the transcript, which are drawn again and again.
type frame struct {
	rows []string
	x, y int  // of the cursor
	show bool // the cursor; a hidden one rests at the top
}

// terminal draws in place of Bubble Tea's renderer, which cannot print more
// than a screenful above its view, and leaves copies of the view in the
// scrollback when the window narrows.
type terminal struct {
	in, out       *os.File
	cooked        *term.State // nil unless the terminal is ours
	width, height int
	drawn         frame
	covered       bool // by the alternate screen
}

func (t *terminal) send(s string) { _, _ = t.out.WriteString(s) } // a terminal that has gone sends SIGHUP

func (t *terminal) take() (err error) {
	if t.cooked, err = term.MakeRaw(int(t.in.Fd())); err == nil {
		t.measure()
		t.send(ansi.SetModeBracketedPaste + ansi.SetModifyOtherKeys2 + ansi.PushKittyKeyboard(ansi.KittyDisambiguateEscapeCodes))
	}
	return err
}

// release removes the frame, and leaves the terminal as it was found.
func (t *terminal) release() {
	if t.cooked == nil {
		return
	}
	t.draw(nil, frame{show: true})
	t.send(ansi.PopKittyKeyboard(1) + ansi.ResetModifyOtherKeys + ansi.ResetModeBracketedPaste)
	_ = term.Restore(int(t.in.Fd()), t.cooked) // there is nothing to do about a failure
	t.cooked = nil
}

// suspend does what Ctrl-Z would outside raw mode.
func (t *terminal) suspend() error {
	t.release()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(time.Second): // with no shell to go back to, the signal is ignored
	}
	return t.take()
}

func (t *terminal) measure() {
	var err error
	if t.width, t.height, err = term.GetSize(int(t.out.Fd())); err != nil || t.width == 0 || t.height == 0 {
		t.width, t.height = 80, 24
	}
}

// toTop moves to the start of the frame, whose rows a narrower window will have wrapped.
func (t *terminal) toTop() string {
	up := t.drawn.x / t.width
	for _, row := range t.drawn.rows[:t.drawn.y] {
		up += 1 + max(ink.Width(row)-1, 0)/t.width
	}
	if up == 0 {
		return "\r"
	}
	return "\r" + ansi.CursorUp(up)
}

// draw adds lines to the transcript and puts the frame under them, in one write.
func (t *terminal) draw(lines []string, f frame) {
	var b strings.Builder
	if t.covered {
		b.WriteString(ansi.ResetModeAltScreenSaveCursor)
	}
	b.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor + t.toTop())
	if t.covered = false; len(lines) > 0 || len(f.rows) == 0 {
		// From the screen's very corner, tmux would keep what is erased as history.
		b.WriteString(" " + ansi.EraseScreenBelow + "\r" + ansi.EraseEntireLine)
	}
	for _, line := range lines {
		b.WriteString(line + "\r\n")
	}
	if len(f.rows) > 0 {
		b.WriteString(ansi.ResetModeAutoWrap + ansi.EraseEntireLine + strings.Join(f.rows, "\r\n"+ansi.EraseEntireLine))
		b.WriteString(ansi.EraseScreenBelow + ansi.SetModeAutoWrap + "\r")
	}
	if up := len(f.rows) - 1 - f.y; up > 0 {
		b.WriteString(ansi.CursorUp(up))
	}
	if f.x > 0 {
		b.WriteString(ansi.CursorForward(f.x))
	}
	if f.show {
		b.WriteString(ansi.ShowCursor)
	}
	t.send(b.String() + ansi.ResetModeSynchronizedOutput)
	t.drawn = f
}

// cover fills the alternate screen, until the next draw.
func (t *terminal) cover(rows []string) {
	if !t.covered {
		t.draw(nil, frame{})
		t.send(ansi.SetModeAltScreenSaveCursor)
		t.covered = true
	}
	rows = slices.Concat([]string{ansi.SetModeSynchronizedOutput + ansi.CursorHomePosition + ansi.EraseEntireLine + rows[0]}, rows[1:])
	t.send(strings.Join(rows, "\r\n"+ansi.EraseEntireLine) + ansi.ResetModeSynchronizedOutput)
}

func (t *terminal) clear() {
	t.send(ansi.CursorHomePosition + ansi.EraseEntireScreen)
	t.drawn = frame{}
}
