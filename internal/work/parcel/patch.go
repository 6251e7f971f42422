package parcel

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Patch returns the changes as `git apply` takes them. It is empty if no file changed.
func (c Changes) Patch() ([]byte, error) {
	all, err := c.list()
	if err != nil {
		return nil, err
	}
	var patch bytes.Buffer
	for _, changed := range all {
		if changed.old != nil && changed.new != nil && changed.old.Mode.Type() != changed.new.Mode.Type() {
			change{changed.path, changed.old, nil}.format(&patch)
			changed.old = nil
		}
		changed.format(&patch)
	}
	return patch.Bytes(), nil
}

func (c change) format(out *bytes.Buffer) {
	before, after := blob(c.old), blob(c.new)
	from, to := gitName("a/"+c.path), gitName("b/"+c.path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case c.old == nil:
		header, from = header+"new file mode "+gitMode(c.new)+"\n", "/dev/null"
	case c.new == nil:
		header, to = header+"deleted file mode "+gitMode(c.old)+"\n", "/dev/null"
	case gitMode(c.old) != gitMode(c.new):
		header += "old mode " + gitMode(c.old) + "\nnew mode " + gitMode(c.new) + "\n"
	case bytes.Equal(before, after):
		return // git knows no other permissions
	}
	out.WriteString(header)
	if bytes.Equal(before, after) {
		return
	}
	fmt.Fprintf(out, "index %s..%s", gitHash(c.old), gitHash(c.new))
	if c.old != nil && c.new != nil && gitMode(c.old) == gitMode(c.new) {
		out.WriteString(" " + gitMode(c.new))
	}
	if out.WriteByte('\n'); isText(before) && isText(after) {
		out.WriteString(udiff.Unified(from, to, string(before), string(after)))
	} else {
		literal(out, after)
	}
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

func blob(f *File) []byte {
	switch {
	case f == nil:
		return nil
	case f.Mode.IsRegular():
		return f.Data
	}
	return []byte(f.Target)
}

func gitHash(f *File) string {
	if f == nil {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(blob(f))), blob(f)...)))
}

func gitMode(f *File) string {
	switch {
	case !f.Mode.IsRegular():
		return "120000"
	case f.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// gitName quotes an odd name as C would, so that it cannot pass for lines of the patch.
func gitName(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b >= 0x7f || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}

// literal writes a whole file in git's binary form: deflated, in lines of base 85 that start with their length.
func literal(out *bytes.Buffer, data []byte) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(data) // a buffer takes all
	_ = deflater.Close()
	fmt.Fprintf(out, "GIT binary patch\nliteral %d\n", len(data))
	for deflated.Len() > 0 {
		line := deflated.Next(len(lengths))
		out.WriteByte(lengths[len(line)-1])
		for at := 0; at < len(line); at += 4 {
			var group [4]byte
			copy(group[:], line[at:])
			for value, place := binary.BigEndian.Uint32(group[:]), uint32(85*85*85*85); place > 0; place /= 85 {
				out.WriteByte(digits[value/place%85])
			}
		}
		out.WriteByte('\n')
	}
	out.WriteByte('\n')
}
