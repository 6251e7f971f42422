package gateway

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxIdleSessions = 8 // of owners, and as many of guests; an owner's may hold a process
	idleSessionLife = time.Hour
	restAfter       = time.Minute // then a process that holds nothing is ended
)

// pool keeps the sessions that were used last, so that a chat's shell and its background commands outlive a message.
type pool struct {
	stopped func(post.Place, []string)

	mu   sync.Mutex
	idle []idleSession // the oldest first
}

type idleSession struct {
	*session
	since  time.Time
	rested chan struct{} // set when its rest begins, and closed when it may be used again
}

// take removes a lane's session from the pool, or returns nil.
func (p *pool) take(lane string) *session {
	if taken := p.remove(func(s idleSession) bool { return s.lane == lane }); len(taken) > 0 {
		return taken[0]
	}
	return nil
}

func (p *pool) put(s *session) {
	p.mu.Lock()
	p.idle = append(p.idle, idleSession{session: s, since: time.Now()})
	var alike []*session
	for _, idle := range p.idle {
		if idle.terms.guest == s.terms.guest {
			alike = append(alike, idle.session)
		}
	}
	p.mu.Unlock()
	if len(alike) > maxIdleSessions {
		p.closeWhere(func(idle idleSession) bool { return idle.session == alike[0] })
	}
}

func (p *pool) remove(match func(idleSession) bool) (removed []*session) {
	var taken []idleSession
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(s idleSession) bool {
		if match(s) {
			taken = append(taken, s)
		}
		return match(s)
	})
	p.mu.Unlock()
	for _, s := range taken {
		if removed = append(removed, s.session); s.rested != nil {
			<-s.rested
		}
	}
	return removed
}

// restQuiet lets each session that has been quiet for a while give up its process.
func (p *pool) restQuiet(ctx context.Context, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range p.idle {
		if s.rested != nil || now.Sub(s.since) < restAfter {
			continue
		}
		rested := make(chan struct{})
		p.idle[i].rested = rested
		go func() {
			defer close(rested)
			s.Rest(ctx)
		}()
	}
}

func (p *pool) closeWhere(match func(idleSession) bool) (closed int) {
	removed := p.remove(match)
	for _, s := range removed {
		p.close(s)
	}
	return len(removed)
}

func (p *pool) closeStale(now time.Time) int {
	return p.closeWhere(func(s idleSession) bool { return now.Sub(s.since) > idleSessionLife })
}

func (p *pool) closeAll() { p.closeWhere(func(idleSession) bool { return true }) }

func (p *pool) close(s *session) {
	if stopped := s.Close(); len(stopped) > 0 {
		p.stopped(s.place, stopped)
	}
}

func (g *gateway) tellStopped(place post.Place, commands []string) {
	g.check(g.post(place, post.Letter{Text: "This chat's shell was closed, which stopped: " + text.Line(strings.Join(commands, "; "), 500)}))
}
