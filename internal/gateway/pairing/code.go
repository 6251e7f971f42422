package pairing

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/text"
)

const (
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // 32, with none that look alike
	codeLength  = 8
	codeLife    = time.Hour
	askEvery    = 10 * time.Minute
	maxPending  = 3
	maxWrong    = 5
	lockTime    = time.Hour
)

// ErrWrongCode is wrapped by the errors of a code that pairs nobody.
var ErrWrongCode = errors.New("nobody was paired")

// Request is a stranger who has been given a code.
type Request struct {
	Platform string       `json:"platform"`
	Sender   chat.Sender  `json:"sender"`
	Address  chat.Address `json:"address"`
	Asked    time.Time    `json:"asked"`
	Hash     string       `json:"hash,omitempty"` // of the code, which only the stranger has
}

type requests struct {
	Pending     []Request `json:"pending,omitempty"`
	Wrong       int       `json:"wrong,omitempty"`
	LockedUntil time.Time `json:"locked_until,omitzero"`
}

// Codes are one platform's open requests.
type Codes struct {
	Store    *post.Store
	Platform string
	Now      time.Time
}

func (c Codes) change(do func(*requests)) error {
	return post.SlotOf[requests](c.Store, "pairing", c.Platform).Change(func(r *requests) {
		r.Pending = slices.DeleteFunc(r.Pending, func(p Request) bool { return c.Now.Sub(p.Asked) > codeLife })
		do(r)
	})
}

// Issue returns a code for a stranger, or "" if they have asked too lately or too many others wait.
func (c Codes) Issue(event chat.Incoming) (code string, err error) {
	err = c.change(func(r *requests) {
		i := slices.IndexFunc(r.Pending, func(p Request) bool { return p.Sender.ID == event.Sender.ID })
		if i >= 0 && c.Now.Sub(r.Pending[i].Asked) >= askEvery {
			r.Pending = slices.Delete(r.Pending, i, i+1)
		} else if i >= 0 || len(r.Pending) >= maxPending {
			return
		}
		random := make([]byte, codeLength)
		_, _ = rand.Read(random) // never fails
		for _, b := range random {
			code += string(codeLetters[int(b)%len(codeLetters)])
		}
		r.Pending = append(r.Pending, Request{c.Platform, chat.Sender{ID: event.Sender.ID, Name: text.Line(event.Sender.Name, 80)}, event.Address, c.Now, hash(code)})
	})
	return code, err
}

// Redeem closes the request that has a code, and returns it.
func (c Codes) Redeem(code string) (request Request, err error) {
	var refusal error
	err = c.change(func(r *requests) {
		switch i := slices.IndexFunc(r.Pending, func(p Request) bool { return p.Hash == hash(code) }); {
		case c.Now.Before(r.LockedUntil):
			refusal = fmt.Errorf("%w: after %d wrong codes, none is taken until %s", ErrWrongCode, maxWrong, r.LockedUntil.Local().Format("15:04"))
		case i >= 0:
			request, r.Wrong = r.Pending[i], 0
			r.Pending = slices.Delete(r.Pending, i, i+1)
		default:
			refusal = fmt.Errorf("%w: no request on %s has that code, or it is over an hour old", ErrWrongCode, c.Platform)
			if r.Wrong++; r.Wrong >= maxWrong {
				r.Wrong, r.LockedUntil = 0, c.Now.Add(lockTime)
			}
		}
	})
	return request, cmp.Or(err, refusal)
}

// Pending lists the open requests, and with drop closes them.
func (c Codes) Pending(drop bool) (pending []Request, err error) {
	err = c.change(func(r *requests) {
		for _, request := range r.Pending {
			request.Hash = ""
			pending = append(pending, request)
		}
		if drop {
			r.Pending = nil
		}
	})
	return pending, err
}

func hash(code string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToUpper(strings.Trim(code, " `\t\r\n")))))
}
