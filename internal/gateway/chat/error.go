package chat

import (
	"errors"
	"fmt"
	"time"
)

// ErrRepeat means that a signed event has been received before.
var ErrRepeat = errors.New("this event was received before")

// Fault says what the gateway should do about an error.
type Fault int

// The faults. An error that names none is Passing.
const (
	Passing Fault = iota // try again soon
	Limited              // try again after Error.Wait
	Denied               // the credentials or the bot's set-up are wrong: stop, and tell the operator
	Refused              // this message will never be accepted
	Closed               // the chat accepts nothing until its user writes again
)

// Error is a platform's refusal. Its text never holds a token.
type Error struct {
	Fault Fault
	Wait  time.Duration
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an error of a fault.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Err: fmt.Errorf(format, args...)}
}

// TooFast is the error for a rate limit.
func TooFast(wait time.Duration) *Error {
	return &Error{Fault: Limited, Wait: wait, Err: fmt.Errorf("too many requests; the next is allowed in %s", wait)}
}

// FaultOf returns an error's fault, and how long to wait if the platform said.
func FaultOf(err error) (Fault, time.Duration) {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Fault, known.Wait
	}
	return Passing, 0
}
