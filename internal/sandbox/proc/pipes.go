package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// The descriptors that the shell is given. A plain sh can name only 0 to 9.
// Nothing names the lifeline, so it sits clear of those that scripts use.
const (
	answerFD   = 6
	questionFD = 7
	gateFD     = 8
	reportFD   = 9
	lifelineFD = 19
)

const (
	// linger is how long output is still awaited after the shell has exited,
	// if something else holds the pipe, such as the tee in `cmd > >(tee log)`.
	linger = 50 * time.Millisecond

	// maxPipe is the most that a pipe can hold.
	maxPipe = 1 << 20
)

// plumbing is our ends of the pipes to one shell.
type plumbing struct {
	input, output *os.File // the same file for a terminal
	gate, report  *os.File

	stdout             *os.File // if it is kept apart from output
	answers, questions *os.File

	// We hold both ends of the lifeline: one to arm it, and one that closes
	// only when we let the shell go, or die.
	lifeline, anchor *os.File

	theirs []*os.File // the shell's ends, to close once it has started
}

// plumb connects cmd. Even with an error it returns what must be closed.
func plumb(cmd *exec.Cmd, spec Spec) (*plumbing, error) {
	var failure error
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		failure = errors.Join(failure, err)
		return r, w
	}
	p := &plumbing{}
	var stdin, stdout, gate, report, answers, questions *os.File
	if spec.PTY {
		p.output, stdout, failure = openTerminal()
		p.input, stdin = p.output, stdout
	} else {
		p.output, stdout = pipe()
		if spec.Input || spec.Stdin != "" {
			stdin, p.input = pipe()
		}
	}
	gate, p.gate = pipe()
	p.report, report = pipe()
	p.lifeline, p.anchor = pipe()
	if spec.Asks {
		answers, p.answers = pipe()
		p.questions, questions = pipe()
	}
	p.theirs = []*os.File{stdin, stdout, gate, report, answers, questions}

	if stdin != nil {
		cmd.Stdin = stdin
	}
	cmd.Stdout, cmd.Stderr = stdout, stdout // one pipe keeps their order
	if spec.Stdin != "" {
		p.stdout, stdout = pipe()
		cmd.Stdout, p.theirs = stdout, append(p.theirs, stdout)
	}
	const first = 3
	cmd.ExtraFiles = []*os.File{
		answerFD - first: answers, questionFD - first: questions,
		gateFD - first: gate, reportFD - first: report, lifelineFD - first: p.lifeline,
	}
	return p, failure
}

func (p *plumbing) close() {
	closeAll(p.input, p.output, p.gate, p.report, p.lifeline, p.anchor, p.stdout, p.answers, p.questions)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless if it is nil or closed
	}
}

// openTerminal returns a new terminal whose near end obeys deadlines, which
// the file from pty.Open does not.
func openTerminal() (near, far *os.File, err error) {
	blocking, far, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	if err := pty.Setsize(blocking, &pty.Winsize{Rows: 40, Cols: 160}); err != nil {
		return nil, far, err
	}
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, far, err
	}
	err = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "terminal"), far, err
}

// drain copies from pipe until no writer is left, and then reports true, or
// until the pipe's deadline. What was written by then is never lost, however
// late we were in reading it.
func drain(pipe *os.File, to io.Writer) (ended bool) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := pipe.Read(buffer)
		_, _ = to.Write(buffer[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return true // EOF, or EIO from a terminal
		}
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return true
	}
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < maxPipe; {
			n, err := syscall.Read(int(fd), buffer)
			if n <= 0 {
				ended = !errors.Is(err, syscall.EAGAIN)
				return
			}
			_, _ = to.Write(buffer[:n])
			total += n
		}
	})
	return ended
}

// discard takes over a pipe that a detached process still writes to. The cat
// that empties it lives exactly as long as the writers do, so they meet neither
// a broken pipe when Assay exits nor, as with a file, a full disk.
func discard(pipe *os.File) {
	for _, name := range []string{"/bin/cat", "cat"} {
		cat := exec.Command(name)
		cat.Stdin, cat.Dir, cat.Env = pipe, "/", []string{}
		cat.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if startChild(cat) == nil {
			_ = pipe.Close()
			go awaitChild(cat)
			return
		}
	}
	go func() { // with no cat, the pipe lasts as long as we do
		defer pipe.Close()
		_ = pipe.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, pipe)
	}()
}
