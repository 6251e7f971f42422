package snapshot

import (
	"encoding/binary"
	"os"
	"time"
)

// A file that changed just before a scan could change again within the same
// tick of the file system's clock, and look untouched. It is cached only once
// it is this old.
const (
	settleFine   = 50 * time.Millisecond
	settleCoarse = 3 * time.Second // where times are whole seconds
)

// settled reports whether any change after the given time must alter s. It
// goes by ctime, which a program cannot set back.
func (s status) settled(scanned time.Time) bool {
	margin := settleFine
	if s.ctime%int64(time.Second) == 0 {
		margin = settleCoarse
	}
	return s.ctime < scanned.Add(-margin).UnixNano()
}

// A cache lets Take skip files that have not changed since a workspace's last
// snapshot. It maps a folder's path to a line for each of its settled files,
// in order of name: name, status and chunks.
type cache map[string]string

const statusBytes = 4 * 8

func (s status) encode() (b [statusBytes]byte) {
	binary.LittleEndian.PutUint64(b[0:], s.inode)
	binary.LittleEndian.PutUint64(b[8:], uint64(s.size))
	binary.LittleEndian.PutUint64(b[16:], uint64(s.mtime))
	binary.LittleEndian.PutUint64(b[24:], uint64(s.ctime))
	return b
}

// fill gives each unchanged file in dir its chunks, and returns the others.
func (c cache) fill(path string, dir *node) (misses []*node) {
	d := decoder{rest: c[path]}
	var name, stat, chunks string
	for i := range dir.children {
		n := &dir.children[i]
		if n.kind != file {
			continue
		}
		for name < n.name && d.more() {
			name, stat, chunks = d.text(), d.take(statusBytes), d.text()
		}
		if now := n.stat.encode(); name == n.name && stat == string(now[:]) && !d.short {
			n.data = chunks
		} else {
			misses = append(misses, n)
		}
	}
	return misses
}

func (o *objects) cachePath(workspace string) string {
	return o.path(cachesDir, o.nameOf([]byte("cache of "+workspace)).String())
}

// readCache also returns the snapshot that the cache was written with. Its
// chunks are sure to exist only while that is kept, so it is void after.
func (o *objects) readCache(path string) (cache, ID) {
	data, err := o.readSealed(path)
	if err != nil {
		return nil, ""
	}
	d := decoder{rest: string(data)}
	id := d.text()
	if _, err := o.root(id); err != nil {
		return nil, ""
	}
	c := cache{}
	for d.more() {
		path := d.text()
		c[path] = d.text()
	}
	return c, id
}

// writeCache is best effort: without a cache, the next Take is only slower.
func (o *objects) writeCache(path string, id ID, folders []located, scanned time.Time) {
	data := appendString(nil, id)
	var lines []byte
	for _, dir := range folders {
		lines = lines[:0]
		for i := range dir.children {
			if n := &dir.children[i]; n.kind == file && n.stat.settled(scanned) {
				stat := n.stat.encode()
				lines = appendString(append(appendString(lines, n.name), stat[:]...), n.data)
			}
		}
		data = appendString(appendString(data, dir.path), string(lines))
	}
	_ = os.Remove(path) // ext4 flushes a file that is renamed over another
	_ = o.writeSealed(path, data)
}
