package snapshot

import (
	"encoding/binary"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A kind says what an entry is and what its data holds. What is left out of a
// snapshot has an entry too: otherwise it would seem not to have existed, and
// an undo could delete it.
type kind byte

const (
	file       kind = 'f' // the names of its chunks, end to end
	symlink    kind = 'l' // its target
	folder     kind = 'd' // the name of its listing
	unsaved    kind = 'u' // a file too large or unreadable: its stamp
	unreadable kind = 'r' // a folder that cannot be listed: nothing
	ignored    kind = 'i' // left out by rule, or a socket, pipe or device: nothing, but for .git its gitState
)

// An entry is one line of a folder's listing. A nil *entry is a path that does
// not exist.
type entry struct {
	name string
	data string
	mode uint16 // Unix permissions, with the setuid, setgid and sticky bits
	kind kind
}

func (e *entry) is(kinds ...kind) bool { return e != nil && slices.Contains(kinds, e.kind) }

func same(a, b *entry) bool { return a == b || a != nil && b != nil && *a == *b }

func (e *entry) chunks() iter.Seq[name] {
	return func(yield func(name) bool) {
		for rest := e.data; e.kind == file && len(rest) >= nameBytes; rest = rest[nameBytes:] {
			if !yield(name(rest[:nameBytes])) {
				return
			}
		}
	}
}

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func (e *entry) fileMode() fs.FileMode {
	mode := fs.FileMode(e.mode) & fs.ModePerm
	if e.mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if e.mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if e.mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

func (e *entry) appendTo(listing []byte) []byte {
	listing = binary.BigEndian.AppendUint16(append(listing, byte(e.kind)), e.mode)
	return appendString(appendString(listing, e.name), e.data)
}

// list returns a folder's entries in order of name, and none for anything else.
func (o *objects) list(dir *entry) ([]entry, error) {
	if !dir.is(folder) {
		return nil, nil
	}
	data, err := o.get(name(dir.data))
	if err != nil {
		return nil, err
	}
	var entries []entry
	d := decoder{rest: string(data)}
	for d.more() {
		head := d.take(3)
		name, data := d.text(), d.text()
		if d.short {
			return nil, ErrDamaged
		}
		entries = append(entries, entry{name, data, binary.BigEndian.Uint16([]byte(head[1:])), kind(head[0])})
	}
	return entries, nil
}

// A pair is one path that differs between two snapshots.
type pair struct {
	name, path    string
	before, after *entry
	children      []pair
}

// compare returns what differs inside two folders, at every depth. Either may
// be something else, and is then taken as empty.
func (o *objects) compare(prefix string, before, after *entry) ([]pair, error) {
	if before.is(ignored, unreadable) || after.is(ignored, unreadable) {
		return nil, nil // what one side held is unknown
	}
	olds, err := o.list(before)
	if err != nil {
		return nil, err
	}
	news, err := o.list(after)
	if err != nil {
		return nil, err
	}
	var pairs []pair
	for len(olds)+len(news) > 0 {
		var p pair
		if len(news) == 0 || len(olds) > 0 && olds[0].name <= news[0].name {
			p.name, p.before, olds = olds[0].name, &olds[0], olds[1:]
		}
		if len(news) > 0 && (p.before == nil || news[0].name == p.name) {
			p.name, p.after, news = news[0].name, &news[0], news[1:]
		}
		if same(p.before, p.after) {
			continue
		}
		p.path = prefix + p.name
		if p.children, err = o.compare(p.path+"/", p.before, p.after); err != nil {
			return nil, err
		}
		pairs = append(pairs, p)
	}
	return pairs, nil
}

func (o *objects) compareSnapshots(before, after ID) ([]pair, error) {
	from, err := o.root(before)
	if err != nil {
		return nil, err
	}
	to, err := o.root(after)
	if err != nil {
		return nil, err
	}
	return o.compare("", from, to)
}

// flatten lists pairs and their descendants, each folder before its contents.
func flatten(pairs []pair) []pair {
	var all []pair
	for _, p := range pairs {
		all = append(append(all, p), flatten(p.children)...)
	}
	return all
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// A decoder cuts fields from a string without copying them.
type decoder struct {
	rest  string
	short bool
}

func (d *decoder) more() bool { return d.rest != "" && !d.short }

func (d *decoder) take(n int) string {
	if n < 0 || n > len(d.rest) {
		d.short = true
		return ""
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) text() string {
	var head [binary.MaxVarintLen64]byte
	n, width := binary.Uvarint(head[:copy(head[:], d.rest)])
	if width <= 0 {
		return d.take(-1)
	}
	d.take(width)
	return d.take(int(n))
}

// isGit matches .git as a file system that ignores case would.
func isGit(name string) bool { return strings.EqualFold(name, ".git") }
