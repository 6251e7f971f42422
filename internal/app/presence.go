package app

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/assay-agent/assay/internal/backup"
	"github.com/assay-agent/assay/internal/fsutil"
)

// presence tells a restore, or the deletion of a profile, that a process works in
// the home. It is a shared lock on the folder, which ends with the process.
type presence struct {
	mu    sync.Mutex
	locks []*os.File
}

func (h Home) occupy() error {
	if h.presence == nil {
		return nil
	}
	h.presence.mu.Lock()
	defer h.presence.mu.Unlock()
	if h.presence.locks != nil {
		return nil
	}
	for _, dir := range []string{h.Root(), h.Dir} {
		lock, err := fsutil.ShareDir(dir)
		if errors.Is(err, fsutil.ErrInUse) {
			return beingReplaced(dir)
		} else if err == nil { // a file system without locks has no restore either
			h.presence.locks = append(h.presence.locks, lock)
		}
	}
	return nil
}

func beingReplaced(dir string) error {
	return &Problem{Cause: dir + " is being restored or deleted", Advice: "Try again when that has ended."}
}

// own keeps every other process of Assay's out of dir, until the file is closed.
func (h Home) own(dir string) (*os.File, error) {
	lock, err := fsutil.OwnDir(dir)
	if errors.Is(err, fsutil.ErrInUse) {
		return nil, &Problem{Cause: "Assay is running in " + dir, Advice: "Leave its chats and stop its other commands, then try again. Nothing was changed."}
	}
	return lock, h.explain(err)
}

// settle deals with a restore that was killed, so that no command meets half a home.
func (h Home) settle() error {
	if !backup.Unsettled(h.Root()) {
		return nil
	}
	lock, err := fsutil.OwnDir(h.Root())
	if err != nil {
		return beingReplaced(h.Root())
	}
	defer lock.Close()
	news := "A restore was cut short before it changed anything. Run it again if you want it."
	if backup.Committed(h.Root()) {
		news = "A restore was cut short, and has now been finished."
	}
	if err := backup.Settle(h.Root()); err != nil {
		return fmt.Errorf("a restore was cut short, and cannot be finished: %w", h.explain(err))
	}
	if h.warn != nil {
		h.warn(news)
	}
	return nil
}
