package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// WriteTo puts the files in a folder. No link that is there can lead them out of it.
func (f Files) WriteTo(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range f {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, file.Data, file.mode()); err != nil {
			return err
		}
	}
	return nil
}

// Archive packs the files below the folder top. The same files give the same
// bytes, which tell nothing of who packed them or when.
func (f Files) Archive(format Format, top string) ([]byte, error) {
	var packed bytes.Buffer
	var err error
	switch format {
	case Zip:
		err = f.zip(&packed, top)
	case Tar:
		err = f.tar(&packed, top)
	default:
		deflated := gzip.NewWriter(&packed)
		err = errors.Join(f.tar(deflated, top), deflated.Close())
	}
	return packed.Bytes(), err
}

func noTime() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func (f Files) zip(to io.Writer, top string) error {
	archive := zip.NewWriter(to)
	for _, name := range f.Names() {
		header := &zip.FileHeader{Name: path.Join(top, name), Method: zip.Deflate, Modified: noTime()}
		header.SetMode(f[name].mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f[name].Data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f Files) tar(to io.Writer, top string) error {
	archive := tar.NewWriter(to)
	for _, name := range f.Names() {
		file := f[name]
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(top, name), Mode: int64(file.mode()), Size: int64(len(file.Data)), ModTime: noTime()}); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}
