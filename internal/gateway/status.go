package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/post"
)

// Status is how the gateway stands, as `assay gateway status --json` prints it.
type Status struct {
	Running   bool             `json:"running"`
	PID       int              `json:"pid,omitempty"`
	Platforms []PlatformStatus `json:"platforms"`
}

// PlatformStatus is how one platform stands.
type PlatformStatus struct {
	Name      string     `json:"name"`
	State     string     `json:"state"`
	LastHeard *time.Time `json:"last_heard"` // when its server last really answered
	Error     string     `json:"error,omitempty"`
	Waiting   int        `json:"waiting"` // replies that have not been sent yet
	Held      int        `json:"held"`
	Failed    int        `json:"failed"` // in the last day
	Warnings  []string   `json:"warnings"`
}

// Sound reports whether the gateway runs, and no platform is known to be out of order.
func (s Status) Sound() bool {
	return s.Running && !slices.ContainsFunc(s.Platforms, func(p PlatformStatus) bool { return p.Error != "" })
}

// StatusOf describes the platforms that are set up here, and those that the running gateway has from its own environment.
func StatusOf(ctx context.Context, a *app.App) (Status, error) {
	status := Status{PID: a.Home.GatewayProcess(), Platforms: []PlatformStatus{}}
	status.Running = status.PID != 0
	links, err := a.Home.Links(ctx)
	if err != nil || len(links) == 0 && !a.Home.HasPost() {
		return status, err
	}
	store, err := a.Home.OpenPost()
	if err != nil {
		return status, err
	}
	defer store.Close()
	for _, name := range platform.Names() {
		health, err := store.Health(name).Get()
		if err != nil {
			return status, err
		}
		p := PlatformStatus{Name: name, State: stateStopped, Warnings: []string{}}
		served := status.Running && health.Process == status.PID
		if served || health.State == stateFailed {
			p.State, p.Error = health.State, health.Error
		}
		if i := slices.IndexFunc(links, func(l platform.Link) bool { return l.Name == name }); i >= 0 {
			if p.Warnings = append(p.Warnings, Warnings(a, links[i])...); links[i].Problem != nil && !served {
				p.State, p.Error = stateFailed, a.Home.Mask(links[i].Problem.Error())
			} else if status.Running && !served {
				p.Warnings = append(p.Warnings, "the running gateway does not know of it yet. Start it again.")
			}
		} else if !served {
			continue
		}
		if !health.Heard.IsZero() {
			p.LastHeard = &health.Heard
		}
		status.Platforms = append(status.Platforms, p)
	}
	return status, status.countLetters(store, a.Home)
}

func (s Status) countLetters(store *post.Store, home app.Home) error {
	waiting, err1 := store.Backlogs(post.Waiting)
	held, err2 := store.Backlogs(post.Held)
	failed, err3 := store.Failures(time.Now().Add(-24 * time.Hour))
	for i := range s.Platforms {
		p := &s.Platforms[i]
		count := func(backlogs []post.Backlog) (n int) {
			for _, backlog := range backlogs {
				if backlog.Platform == p.Name {
					n += backlog.Letters
				}
			}
			return n
		}
		p.Waiting, p.Held = count(waiting), count(held)
		for _, letter := range failed {
			if letter.Platform != p.Name {
				continue
			}
			if p.Failed++; p.Failed == 1 {
				p.Warnings = append(p.Warnings, home.Mask(fmt.Sprintf("a message to %s was not sent: %s", letter.Place, letter.Error)))
			}
		}
	}
	return cmp.Or(err1, err2, err3)
}

// Warnings names what works, but probably not as its user expects.
func Warnings(a *app.App, l platform.Link) (warnings []string) {
	if l.Adapter == nil || l.Adapter.Traits().Signed {
		return nil
	}
	rules, err := a.Pairings().Amend(l.Name, l.Rules) // a store that cannot be read is reported by all else
	if rules.Presumed {
		for id := range rules.Owners {
			warnings = append(warnings, fmt.Sprintf("%s has your shell, as the only id in %s. To make sure of that, or name another, set %s.",
				id, platform.Variable(l.Name, "ALLOWED_USERS"), platform.Variable(l.Name, "OWNERS")))
		}
	} else if err == nil && len(rules.Owners) == 0 {
		remedy := fmt.Sprintf("Name yourself with `assay pairing add %s ID --owner`.", l.Name)
		if l.Rules.Pairs && !l.Adapter.Traits().Letters {
			remedy = fmt.Sprintf("Write to the bot for a code, then run `assay pairing approve %s CODE --owner`.", l.Name)
		}
		warnings = append(warnings, "nobody is the owner, so nobody has a shell there. "+remedy)
	}
	if l.Rules.Everyone {
		warnings = append(warnings, "anyone may chat as a guest, at your expense.")
	}
	return warnings
}
