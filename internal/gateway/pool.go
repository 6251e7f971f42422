package gateway

import (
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
)

// pool keeps the sessions that were used last, so that a chat's shell and its background commands outlive a message.
type pool struct {
	stopped func(post.Place, []string)

	mu   sync.Mutex
	idle []idleSession // the oldest first
}

type idleSession struct {
	*session
	since time.Time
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
	p.idle = append(p.idle, idleSession{s, time.Now()})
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
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(s idleSession) bool {
		if match(s) {
			removed = append(removed, s.session)
		}
		return match(s)
	})
	return removed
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
