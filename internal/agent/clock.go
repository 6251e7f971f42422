package agent

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// clock charges each stretch of a turn to at most one layer. The sums are
// stored with the turn's end, so a step pays only for reading the time.
type clock struct {
	journal.Times
	layer  *int64 // nil while the time is the model's or nobody's
	since  time.Time
	served atomic.Int64 // nanoseconds of this stretch spent in other turns, which keep their own times
}

func (c *clock) charge(layer *int64) {
	now := time.Now()
	if own := now.Sub(c.since) - time.Duration(c.served.Swap(0)); c.layer != nil && own > 0 {
		*c.layer += own.Microseconds()
	}
	c.layer, c.since = layer, now
}

// serve takes a finished turn's time off the clock of the one that it served.
func (t *Turn) serve(since time.Time) {
	if t.parent != nil {
		t.parent.clock.served.Add(int64(time.Since(since)))
	}
}

// chargeBriefer counts as recall all that briefs the model, unless it can also hold the model back.
func (c *clock) chargeBriefer(briefer Briefer) {
	switch briefer.(type) {
	case Reviewer, tool.Guard:
		c.charge(&c.Guard)
	default:
		c.charge(&c.Recall)
	}
}

// timedDoor tells the clock when a call waits for the user, starts and ends.
type timedDoor struct {
	*clock
	approver tool.Approver
}

func (c *clock) timed(door tool.Door) *tool.Door {
	marks := timedDoor{c, door.Approver}
	if door.Approver != nil {
		door.Approver = marks
	}
	door.Preparers = append(slices.Clip(door.Preparers), marks)
	door.Inspectors = append([]tool.Inspector{marks}, door.Inspectors...)
	return &door
}

func (d timedDoor) Approve(ctx context.Context, call tool.Call, asks []tool.Decision) error {
	d.charge(nil)
	defer d.charge(&d.Guard)
	return d.approver.Approve(ctx, call, asks)
}

func (d timedDoor) Prepare(context.Context, tool.Call) error {
	d.charge(&d.Tool)
	return nil
}

func (d timedDoor) Inspect(context.Context, []tool.Step, tool.Call, *tool.Result) { d.charge(&d.Guard) }
