package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// writeTimeout ends a write to a process that does not read.
const writeTimeout = 3 * time.Second

// Write types text into a shell that was started with Input.
func (s *Shell) Write(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	input := s.pipes.input
	_ = input.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer context.AfterFunc(ctx, func() { _ = input.SetWriteDeadline(time.Now()) })()
	n, err := input.WriteString(text)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the process is not reading its input: it took %d of %d bytes", n, len(text))
	case err != nil:
		return errors.New("the input of the process is closed")
	}
	return nil
}

// CloseInput tells the shell that no more input will come.
func (s *Shell) CloseInput(ctx context.Context) error {
	if s.cmd.SysProcAttr.Setctty {
		return s.Write(ctx, "\x04") // Ctrl-D
	}
	closeAll(s.pipes.input)
	return nil
}

// feed gives the shell all of its input. It need not read it.
func (s *Shell) feed(input string) {
	_, _ = s.pipes.input.WriteString(input)
	closeAll(s.pipes.input)
}

// MaxQuestion is the longest line that Converse takes, in bytes.
const MaxQuestion = 4 << 20

// Converse answers each line that the shell writes to descriptor 7 with one on descriptor 6.
// It closes both when the shell ends, a line is too long, or there is no answer.
func (s *Shell) Converse(answer func(question string) (string, bool)) {
	defer closeAll(s.pipes.questions, s.pipes.answers)
	lines := bufio.NewScanner(s.pipes.questions)
	lines.Buffer(nil, MaxQuestion)
	for lines.Scan() {
		line, ok := answer(lines.Text())
		if !ok {
			return
		}
		if _, err := s.pipes.answers.WriteString(line + "\n"); err != nil {
			return
		}
	}
}
