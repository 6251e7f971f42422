package proc

import (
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
