package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// An archive may unpack to this many times its size, or to this much, whichever is more.
const (
	maxRatio      = 100
	alwaysAllowed = 256 << 20
)

// The reasons for which an archive is refused. Any other means that it is damaged or was altered.
var (
	ErrForeign  = errors.New("it has no manifest of Assay's")
	ErrNewer    = errors.New("a newer Assay wrote it")
	ErrTooLarge = errors.New("it unpacks to more than is likely")

	errTooMany = fmt.Errorf("it has more than %d files and folders", MaxEntries)
)

// Archive is one that has been checked from end to end.
type Archive struct {
	Manifest

	file    *os.File
	members map[string]*zip.File
}

// Open checks an archive, and writes nothing. maxBytes bounds what it unpacks to; 0 is the default. Close it after use.
func Open(ctx context.Context, path string, maxBytes int64) (*Archive, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file, members: map[string]*zip.File{}}
	if err := a.check(ctx, maxBytes); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Close closes the archive.
func (a *Archive) Close() { _ = a.file.Close() }

func (a *Archive) check(ctx context.Context, maxBytes int64) error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	reader, err := zip.NewReader(a.file, info.Size())
	if err != nil {
		return fmt.Errorf("it is cut short, or is no zip archive (%w)", err)
	}
	for _, member := range reader.File {
		if a.members[member.Name] != nil {
			return fmt.Errorf("it holds %s twice", quote(member.Name))
		}
		a.members[member.Name] = member
	}
	if err := a.readManifest(info.Size()); err != nil {
		return err
	}
	if maxBytes == 0 {
		maxBytes = max(alwaysAllowed, maxRatio*info.Size())
	}
	if err := errors.Join(a.checkPaths(), a.checkSize(maxBytes)); err != nil {
		return err
	}
	if files, _ := a.Totals(); files != len(a.members)-1 {
		return fmt.Errorf("it holds %d files, and its manifest lists %d", len(a.members)-1, files)
	}
	for _, e := range a.Entries {
		if e.Kind != File {
			continue
		}
		if err := a.read(ctx, e, io.Discard); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) readManifest(archiveBytes int64) error {
	member := a.members[manifestName]
	if member == nil {
		return ErrForeign
	}
	// The zip reader gives no more than the size that is stated.
	if member.UncompressedSize64 > uint64(min(maxManifestBytes, 1<<20+maxRatio*archiveBytes)) {
		return errors.New("its manifest is too large")
	}
	contents, err := member.Open()
	if err != nil {
		return fmt.Errorf("its manifest cannot be read (%w)", err)
	}
	defer contents.Close()
	data, err := io.ReadAll(contents)
	if err != nil {
		return fmt.Errorf("its manifest cannot be read (%w)", err)
	}
	var head struct {
		Format  int                       `json:"format"`
		Entries [MaxEntries + 1]*struct{} `json:"entries"` // counted without being kept
	}
	err = json.Unmarshal(data, &head)
	switch {
	case head.Format > Format:
		return fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, head.Format, Format)
	case err == nil && head.Format < 1:
		return ErrForeign
	case head.Entries[MaxEntries] != nil:
		return errTooMany
	}
	if err := json.Unmarshal(data, &a.Manifest); err != nil {
		return fmt.Errorf("its manifest cannot be read (%w)", err)
	}
	return nil
}

func (a *Archive) checkSize(maxBytes int64) error {
	room := maxBytes
	for _, e := range a.Entries {
		if room -= max(e.Size, 0); room < 0 {
			return fmt.Errorf("%w: over %d MiB", ErrTooLarge, maxBytes>>20)
		}
	}
	return nil
}

// read copies a file out, and holds it to the manifest.
func (a *Archive) read(ctx context.Context, e Entry, to io.Writer) error {
	member := a.members[filesPrefix+e.Path]
	if member == nil {
		return fmt.Errorf("%s is missing", quote(e.Path))
	}
	contents, err := member.Open()
	if err != nil {
		return fmt.Errorf("%s cannot be read (%w)", quote(e.Path), err)
	}
	defer contents.Close()
	size, sum, err := copyHashed(ctx, to, io.LimitReader(contents, e.Size+1))
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be unpacked (%w)", quote(e.Path), err)
	case size != e.Size || sum != e.SHA256:
		return fmt.Errorf("%s is not what the manifest says", quote(e.Path))
	}
	return nil
}

// unpack fills an empty folder. Links come last, so nothing is written through one.
func (a *Archive) unpack(ctx context.Context, dir string) (err error) {
	for _, e := range a.Entries {
		switch path := filepath.Join(dir, e.Path); e.Kind {
		case Folder:
			err = os.Mkdir(path, e.Mode.Perm()|0o700)
		case File:
			err = a.unpackFile(ctx, e, path)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range a.Entries {
		if e.Kind == Link {
			err = errors.Join(err, os.Symlink(e.Target, filepath.Join(dir, e.Path)))
		}
	}
	return err
}

func (a *Archive) unpackFile(ctx context.Context, e Entry, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(a.read(ctx, e, file), file.Chmod(e.Mode.Perm()), file.Close(), os.Chtimes(path, e.Modified, e.Modified))
}
