package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Format is a kind of archive.
type Format string

// The formats.
const (
	Zip   Format = "zip"
	Tar   Format = "tar"
	TarGz Format = "tar.gz"
)

// FormatNamed returns the format that a file's name promises, or "", and the name without that ending.
func FormatNamed(name string) (format Format, stem string) {
	for ending, format := range map[string]Format{".zip": Zip, ".skill": Zip, ".tar": Tar, ".tar.gz": TarGz, ".tgz": TarGz} {
		if cut := len(name) - len(ending); cut >= 0 && strings.EqualFold(name[cut:], ending) {
			return format, name[:cut]
		}
	}
	return "", name
}

// FormatOf returns the format that data is in, or "".
func FormatOf(data []byte) Format {
	const tarMagicAt = 257
	switch {
	case bytes.HasPrefix(data[min(tarMagicAt, len(data)):], []byte("ustar")):
		return Tar
	case bytes.HasPrefix(data, []byte("PK")):
		return Zip
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return TarGz
	}
	return ""
}

// ReadLimited reads all of r, unless that is more than MaxBytes.
func ReadLimited(r io.Reader) ([]byte, error) {
	return io.ReadAll(&limited{r, MaxBytes})
}

// limited fails where io.LimitReader would end quietly.
type limited struct {
	io.Reader
	left int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

// ReadArchive unpacks an archive into memory. One bad entry refuses all of it.
func ReadArchive(data []byte) (*Tree, error) {
	var u unpacker
	var err error
	switch FormatOf(data) {
	case Zip:
		err = u.zip(data)
	case Tar:
		err = u.tar(bytes.NewReader(data))
	case TarGz:
		if inflated, bad := gzip.NewReader(bytes.NewReader(data)); bad != nil {
			err = damaged(bad)
		} else {
			err = u.tar(inflated)
		}
	default:
		err = errors.New("it is not a zip, tar or tar.gz archive")
	}
	if err != nil {
		return nil, err
	}
	for _, name := range u.Paths() {
		if len(u.below(name)) > 0 {
			return nil, fmt.Errorf("%s is both a folder and a file or link", quote(name))
		}
		if _, err := u.resolve(name); err != nil {
			return nil, err
		}
	}
	return &u.Tree, nil
}

type unpacker struct {
	Tree
	entries int
	bytes   int64
}

func damaged(err error) error {
	if errors.Is(err, errTooLarge) {
		return errTooLarge
	}
	return fmt.Errorf("it is damaged or cut short (%w)", err)
}

func slashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// take believes size only as far as refusing goes: no more than that is read.
func (u *unpacker) take(name string, mode fs.FileMode, size int64, content io.Reader) error {
	if name = slashes(name); strings.HasSuffix(name, "/") && mode.IsRegular() {
		mode = fs.ModeDir
	}
	if u.entries++; u.entries > MaxEntries {
		return errTooMany
	}
	if size < 0 || size > MaxBytes-u.bytes {
		return errTooLarge
	}
	if mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return special(name)
	}
	u.bytes += size
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return damaged(err)
	}
	if _, err := io.ReadFull(content, make([]byte, 1)); !errors.Is(err, io.EOF) { // the checksum is judged at the end
		return damaged(fmt.Errorf("%s does not fit its size or checksum", quote(name)))
	}
	if mode&fs.ModeSymlink != 0 {
		data = []byte(slashes(string(data)))
	}
	return u.Add(name, Node{Mode: mode, Size: size, Read: func() ([]byte, error) { return data, nil }})
}

func (u *unpacker) zip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // take names the entry
		return damaged(err)
	}
	for _, entry := range archive.File {
		if entry.Flags&1 != 0 {
			return errors.New("it is locked with a password; unpack it, and name the folder")
		}
		content, err := entry.Open()
		if err != nil {
			return damaged(err)
		}
		err = u.take(entry.Name, entry.Mode(), int64(entry.UncompressedSize64), content)
		if _ = content.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) tar(stream io.Reader) error {
	const perEntry = 2048 // for its headers and padding
	stream = &limited{stream, MaxBytes + MaxEntries*perEntry}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, stream); err == nil { // gzip's checksum comes last
				return nil
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged(err)
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader: // git archive keeps the commit there
		case tar.TypeReg, tar.TypeGNUSparse:
			err = u.take(header.Name, fs.FileMode(header.Mode).Perm(), header.Size, archive)
		case tar.TypeDir:
			err = u.take(header.Name, fs.ModeDir, 0, archive)
		case tar.TypeSymlink:
			err = u.take(header.Name, fs.ModeSymlink, int64(len(header.Linkname)), strings.NewReader(header.Linkname))
		case tar.TypeLink:
			err = u.hardLink(header)
		default:
			err = special(header.Name)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) hardLink(header *tar.Header) error {
	node, held := u.nodes[path.Clean(slashes(header.Linkname))]
	if !held && !isClutter(header.Name) {
		return fmt.Errorf("the link %s leads outside it", quote(header.Name))
	}
	return u.Add(slashes(header.Name), node)
}
