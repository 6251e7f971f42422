package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/assay-agent/assay/internal/text"
)

const (
	// MaxSpills is how many long outputs are kept. The oldest goes first.
	MaxSpills = 20

	// binaryLimit is how much of binary output is shown, in bytes.
	binaryLimit = 1000
)

// Spill saves output that is too long to show, in a private folder that it
// makes on first use.
type Spill struct {
	dir string

	mu      sync.Mutex
	made    bool
	saved   int
	janitor *os.File
}

// NewSpill returns a Spill for a folder that does not exist yet.
func NewSpill(dir string) *Spill { return &Spill{dir: dir} }

// Fit returns raw output as plain text of at most limit bytes. If the middle
// has to go, a note there says how much and where to find it.
func (s *Spill) Fit(raw []byte, limit int) (output string, cut bool) {
	whole := clean(raw)
	if len(whole) > binaryLimit && isBinary(raw) {
		const note = "[Binary output, cut short. Redirect it to a file, or pipe it through od.]\n"
		return text.Clip(note+whole, min(limit, binaryLimit)), true
	}
	if len(whole) <= limit {
		return whole, false
	}
	path, err := s.save(whole)
	where := "Use read_file or search_files on " + path
	if err != nil {
		where = fmt.Sprintf("They could not be saved (%v), so filter the output with grep, head or tail", errors.Unwrap(err))
	}
	const note = "[... %d bytes cut, from line %d. %s ...]\n"
	room := limit - len(fmt.Sprintf(note, len(whole), len(whole), where)) - len("\n")
	if room <= 0 {
		return text.Clip(whole, limit), true
	}
	// The end gets more room, since that is where errors and summaries are.
	head, tail := text.Head(whole, room*2/5), text.Tail(whole, room*3/5)
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end+1]
	}
	if end := strings.IndexByte(tail, '\n'); end < len(tail)/2 {
		tail = tail[end+1:]
	}
	middle := fmt.Sprintf(note, len(whole)-len(head)-len(tail), strings.Count(head, "\n")+1, where)
	if !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	return head + middle + tail, true
}

func (s *Spill) save(content string) (path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Mkdir fails on a folder that exists, which at first cannot be ours. Later
	// it puts back one that a command has removed.
	if err := os.Mkdir(s.dir, 0o700); err != nil && !s.made {
		return "", err
	}
	if !s.made {
		s.janitor = startJanitor(s.dir)
	}
	s.made = true
	s.saved++
	_ = os.Remove(s.path(s.saved - MaxSpills))
	path = s.path(s.saved)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

func (s *Spill) path(n int) string {
	return filepath.Join(s.dir, fmt.Sprintf("output-%d.txt", n))
}

// Remove deletes the folder with all that was saved.
func (s *Spill) Remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made {
		_ = os.RemoveAll(s.dir)
	}
	closeAll(s.janitor)
}

// startJanitor starts a process that removes dir when the returned pipe closes,
// which covers Assay and the helper being killed together. A first process
// needs none: its folder is in a file system that ends with it.
func startJanitor(dir string) *os.File {
	if os.Getpid() == 1 {
		return nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer theirs.Close()
	janitor := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r line; command -p rm -rf -- "$1"`, "assay-janitor", dir)
	janitor.Stdin, janitor.Dir, janitor.Env = theirs, "/", []string{}
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if startChild(janitor) == nil {
		go awaitChild(janitor)
	}
	return ours
}
