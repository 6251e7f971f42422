package app

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// libraryPatience is how long a look at the skills' folders stands. It costs calls for each, so a large library is looked at less often.
func libraryPatience(skills int) time.Duration {
	return max(4*time.Second, time.Duration(skills)*20*time.Millisecond)
}

// Dashboard is what the dashboard shows of a home, and does to it. It is safe for concurrent use.
type Dashboard struct {
	app  *App
	desk *APIDesk

	boardMu sync.Mutex
	board   *Board // nil until there is one

	libraryMu    sync.Mutex
	libraryStamp string
	libraryDue   time.Time
}

// Dashboard returns the view of the desk's home. Close it before the desk.
func (d *APIDesk) Dashboard() *Dashboard { return &Dashboard{app: d.app, desk: d} }

// Close releases the board.
func (d *Dashboard) Close() error {
	d.boardMu.Lock()
	defer d.boardMu.Unlock()
	if d.board == nil {
		return nil
	}
	return d.board.Close()
}

// Mask hides the secrets in JSON that is to leave, also those that were stored after its text was.
func (d *Dashboard) Mask(data []byte) ([]byte, error) {
	if err := d.app.Home.unlock(); err != nil {
		return nil, err
	}
	return d.app.Home.secrets.MaskRecord(data), nil
}

// Stamp changes when any process writes to the journal, the board or the notes. It opens none of them.
// With library it also follows the skills' files, which people change by hand.
func (d *Dashboard) Stamp(ctx context.Context, library bool) string {
	home, sum := d.app.Home, fnv.New64a()
	stampFiles(sum, home.journal(), home.journal()+"-wal", home.board(), home.board()+"-wal",
		filepath.Join(home.Dir, "memories", "USER.md"), filepath.Join(home.Dir, "memories", "MEMORY.md"))
	if library {
		fmt.Fprint(sum, d.stampLibrary(ctx))
	}
	return fmt.Sprintf("%x", sum.Sum64())
}

func (d *Dashboard) stampLibrary(ctx context.Context) string {
	d.libraryMu.Lock()
	defer d.libraryMu.Unlock()
	if time.Now().Before(d.libraryDue) {
		return d.libraryStamp
	}
	all, err := d.app.Library.List(context.WithoutCancel(ctx))
	sum := fnv.New64a()
	for _, s := range all {
		stampFiles(sum, s.Path)
	}
	d.libraryStamp, d.libraryDue = fmt.Sprint(sum.Sum64(), err), time.Now().Add(libraryPatience(len(all)))
	return d.libraryStamp
}

func stampFiles(sum io.Writer, paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
}

// Done is what to tell the user of a change that they made.
type Done struct {
	Said string   `json:"said"`
	News []string `json:"news,omitempty"`
}

func (d *Done) note(news string) { d.News = append(d.News, news) }

// Page is a stretch of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	First int `json:"first"`
	Size  int `json:"size"`
	Total int `json:"total"`
}

// pageOf returns the stretch that holds the item at an index, or the last one if there is no such item.
func pageOf[T any](all []T, index, size int) Page[T] {
	first := max(min(index, len(all)-1), 0) / size * size
	return Page[T]{append([]T{}, all[first:min(first+size, len(all))]...), first, size, len(all)}
}

func mapPage[T, U any](page Page[T], convert func(T) U) Page[U] {
	items := make([]U, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return Page[U]{items, page.First, page.Size, page.Total}
}

// listed makes an empty list [] in JSON, and not null.
func listed[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
