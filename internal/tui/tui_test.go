package tui

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/tui/ink"
)

func TestEditorKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"ctrl+w":                         "one two\nthree |",
		"alt+backspace":                  "one two\nthree a.|",
		"backspace":                      "one two\nthree a.b|",
		"ctrl+u ctrl+u":                  "one two|",
		"ctrl+a ctrl+k backspace ctrl+y": "one twothree a.be\u0301|",
		"home left alt+b delete":         "one |wo\nthree a.be\u0301",
	} {
		var e editor
		e.set("one two\nthree a.be\u0301")
		for key := range strings.FieldsSeq(keys) {
			e.edit(key)
		}
		if e.insert("|"); e.String() != want {
			t.Errorf("%s: %q, want %q", keys, e.String(), want)
		}
	}
}

func TestUnmarkedPastesAreBracketed(t *testing.T) {
	for _, test := range []struct {
		reads []string
		want  string
	}{
		{[]string{"hi\n"}, "hi\r"},
		{[]string{"\n"}, "\n"},
		{[]string{"/new\n/help\n"}, "/new\r/help\r"},
		{[]string{"a\nb\n"}, "<a\nb>\r"},
		{[]string{"a\n", "b\nc"}, "<a\nb\nc>"},
		{[]string{"\x1b[20", "0~a\nb\n", "c\x1b[201~"}, "<a\nb\nc>"},
	} {
		got, left := "", len(test.reads)
		k := keyboard{ready: func(time.Duration) bool { return left > 0 }}
		for _, read := range test.reads {
			left--
			got += k.translate(read)
		}
		if got = strings.NewReplacer("\x1b[200~", "<", "\x1b[201~", ">").Replace(got); got != test.want {
			t.Errorf("%q: %q, want %q", test.reads, got, test.want)
		}
	}
}

func TestMentions(t *testing.T) {
	var d draft
	if got := d.message("@a me@b.c\n@\"c d\" @ @a").Mentions; !slices.Equal(got, []string{"a", "c d"}) {
		t.Errorf("got %q", got)
	}
	if got := d.message(d.fold("!rm x" + strings.Repeat("\n@a", 9))); got.Command != "" || got.Mentions != nil {
		t.Errorf("a folded paste was obeyed: %+v", got)
	}
}

func TestARemovedCommentIsNoFileName(t *testing.T) {
	if added, removed := countChanges("--- a\n+++ b\n@@ -1,2 +1 @@\n--- note\n x\n--- c\n+++ d\n@@ -0,0 +1 @@\n+++y\n"); added != 1 || removed != 1 {
		t.Errorf("+%d -%d", added, removed)
	}
}

func TestAQuestionWaitsForAPause(t *testing.T) {
	m := &model{Options: Options{Mask: strings.Clone, MaxBytes: 99}}
	m.question = &question{finish: func(answer string, _ error) { t.Errorf("answered %q", answer) }}
	m.press(tea.KeyPressMsg{Code: 'y', Text: "y"})
	m.press(tea.KeyPressMsg{Code: tea.KeyEnter})
	if !slices.Equal(m.queue, []string{"y"}) {
		t.Errorf("the queue is %q", m.queue)
	}
}

func TestEscapeKeepsAHalfTypedAnswerUnlessItIsASecret(t *testing.T) {
	for hidden, want := range map[bool]string{false: "not that", true: ""} {
		m := &model{question: &question{Question: Question{Hidden: hidden}, armed: true, finish: func(string, error) {}}}
		m.press(tea.KeyPressMsg{Code: 'n', Text: "not that"})
		if m.press(tea.KeyPressMsg{Code: tea.KeyEscape}); m.draft.String() != want {
			t.Errorf("the editor holds %q, want %q", m.draft.String(), want)
		}
	}
}

func TestOnlyCommandsAndFilesWaitForTheEndOfATurn(t *testing.T) {
	for typed, waits := range map[string]bool{"use @property.": false, "see @ink": true, "see @new.txt": true, "!ls": true, "/new": true} {
		m := &model{terminal: terminal{width: 80}, status: Status{Folder: "."}, queue: []string{typed, "and this"}}
		if rows := m.activity(); m.steers(typed) == waits || strings.HasSuffix(rows[1], "after this turn") != waits {
			t.Errorf("%q waits: want %t, in %q", typed, waits, rows)
		}
	}
}

func TestWordsTakenBackDoNotJoinACommand(t *testing.T) {
	m := &model{queue: []string{"!ls", "rm is too risky"}}
	if m.unqueue(); m.draft.String() != "rm is too risky\n!ls" {
		t.Errorf("the editor holds %q", m.draft.String())
	}
}

func TestTheFrameFitsAnyWindow(t *testing.T) {
	long := strings.Repeat("日本 word\n", 40)
	for name, arrange := range map[string]func(*model){
		"turn":   func(m *model) { m.work.since, m.queue = time.Now(), strings.Fields(long); m.reply.Add(long) },
		"picker": func(m *model) { m.pick(long[:11], make([]Item, 50), nil) },
		"question": func(m *model) {
			m.question = &question{Question: Question{Prompt: long, Choices: make([]Item, 50)}, armed: true}
		},
	} {
		for _, width := range []int{5, 20, 80} {
			for _, height := range []int{2, 3, 8, 24} {
				m := &model{pen: ink.Pen{Colour: true}, terminal: terminal{width: width, height: height}, status: Status{Model: long, Goal: long}}
				m.draft.set(long)
				arrange(m)
				f := m.frame()
				if len(f.rows) > height || f.y >= len(f.rows) || slices.ContainsFunc(f.rows, func(row string) bool { return ink.Width(row) >= width }) {
					t.Errorf("%s at %dx%d:\n%s", name, width, height, strings.Join(f.rows, "\n"))
				}
			}
		}
	}
}

func TestAPanicGivesTheTerminalBack(t *testing.T) {
	near, far, err := pty.Open()
	if err != nil {
		t.Skipf("needs a pseudo-terminal: %v", err)
	}
	defer near.Close()
	defer far.Close()
	go func() { _, _ = io.Copy(io.Discard, near) }()
	before, _ := term.GetState(int(far.Fd()))
	s, err := Open(Options{In: far, Out: far})
	if err != nil {
		t.Fatal(err)
	}
	during, _ := term.GetState(int(far.Fd()))
	s.do(func(*model) { panic("on purpose") })
	_, err = s.Read(context.Background(), func() {})
	if after, _ := term.GetState(int(far.Fd())); *after != *before || *during == *before || err == nil || !strings.Contains(err.Error(), "panic") {
		t.Errorf("the terminal is not as it was, or the error is not the panic: %v", err)
	}
}
