// Package remote puts an outside memory service beside the built-in memory,
// in such a way that no turn depends on it.
package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

var (
	// ErrRefused is wrapped when a service is up, and will not take this one request.
	ErrRefused = errors.New("the service refused it")

	// ErrCannotForget is Forget's answer where a service has no way to.
	ErrCannotForget = errors.New("the service has no way to forget a conversation, so remove it there by hand")
)

// Service is an outside memory. It is given masked text only, must keep each
// person's apart, and returns promptly when ctx ends.
type Service interface {
	Recall(ctx context.Context, who Person, request string) (string, error)
	Record(ctx context.Context, turn Turn) error // may be repeated after a time-out
	Forget(ctx context.Context, who Person, conversation string) error
	Check(ctx context.Context) error
	Close()
}

// Person is whose memory it is: one person's, or one group's.
type Person struct {
	ID      string // letters, digits, - and _
	IsOwner bool
}

// personOf hashes others' ids, which may be telephone numbers.
func personOf(owner journal.Owner, ownerID string) Person {
	switch {
	case owner.Group:
		return Person{ID: "group-" + digest(owner.Person)}
	case owner.Person != "":
		return Person{ID: "person-" + digest(owner.Person)}
	}
	return Person{cmp.Or(ownerID, "owner"), true}
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}

// Turn is the user's own words and the answer to them.
type Turn struct {
	Who             Person
	Conversation    string
	ID              string
	Time            time.Time
	Request, Answer string
}

// Broken stands for a service whose settings are incomplete, so that the mistake is reported as an outage is and stops no turn.
type Broken struct {
	Err error
}

// Recall implements Service.
func (b Broken) Recall(context.Context, Person, string) (string, error) { return "", b.Err }

// Record implements Service.
func (b Broken) Record(context.Context, Turn) error { return b.Err }

// Forget implements Service.
func (b Broken) Forget(context.Context, Person, string) error { return b.Err }

// Check implements Service.
func (b Broken) Check(context.Context) error { return b.Err }

// Close implements Service.
func (Broken) Close() {}
