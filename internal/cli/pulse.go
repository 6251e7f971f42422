package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// slowCommands can be silent for long, and leave the terminal to nobody else.
const slowCommands = ",run,work,backup,restore,checkup,doctor,setup,eval,consult,undo,diff,import hermes,profile create,brain distil," +
	"sessions import,sessions search,sessions delete,sessions prune,sessions purge,secrets scan,secrets rotate,embeddings install,embeddings rebuild," +
	"skills install,skills update,skills verify,skills review,skills trial,skills evolve,curator run,curator apply,cron run,cron tick," +
	"gateway send,gateway setup,mcp add,mcp test,"

// pulse shows that a command is alive, on a line that the next output erases.
type pulse struct {
	mu      sync.Mutex
	last    time.Time // of any output
	midLine bool      // a prompt or a bar has the line
	shown   bool
}

// showPulse starts the pulse for a slow command, and returns what ends it.
func (c *console) showPulse(cmd *cobra.Command, args []string) (stop func()) {
	quiet, _ := cmd.Flags().GetBool("quiet")
	name := strings.TrimPrefix(cmd.CommandPath(), "assay ")
	if !strings.Contains(slowCommands, ","+name+",") || !c.drawable() || quiet || slices.Contains(args, "-") {
		return func() {}
	}
	p, started, done := &pulse{last: time.Now()}, time.Now(), make(chan struct{})
	c.out.pulse, c.err.pulse = p, p
	go func() {
		for tick := time.Tick(time.Second / 4); ; {
			select {
			case <-done:
				return
			case <-tick:
				p.beat(c.err.file, time.Since(started))
			}
		}
	}()
	return func() {
		close(done)
		p.yield(c.err.file, true)
	}
}

func (p *pulse) beat(to *os.File, spent time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.midLine && time.Since(p.last) > time.Second {
		p.shown = true
		_, _ = fmt.Fprintf(to, "\r· working, %s\x1b[K", spent.Truncate(time.Second))
	}
}

// yield makes way for output. A nil pulse has nothing to do.
func (p *pulse) yield(to *os.File, midLine bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		_, _ = to.WriteString("\r\x1b[K")
	}
	p.last, p.midLine, p.shown = time.Now(), midLine, false
}
