package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Change gives a file new content or removes it.
type Change struct {
	Path    string
	Version string // of the content that the change was worked out from
	Remove  bool
	Data    []byte
	Mode    fs.FileMode // for a new file; zero leaves it to the umask
}

// Apply makes all of the changes or none. Everything that is likely to fail,
// filling the disk included, is done before the first file is replaced.
func (d *Disk) Apply(changes []Change) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	var t transaction
	for _, change := range changes {
		if err := d.guard(change.Path, true); err != nil {
			return errors.Join(explain("write", change.Path, err), t.rollBack())
		}
		before, err := d.Load(change.Path, false)
		if err == nil {
			err = t.stage(change, before)
		}
		if err != nil {
			return errors.Join(err, t.rollBack())
		}
	}
	for i := range t.steps {
		if err := t.steps[i].commit(); err != nil {
			return errors.Join(err, t.rollBack())
		}
	}
	for _, step := range t.steps {
		if step.Remove {
			_ = os.Remove(step.temp)
		}
	}
	return nil
}

type transaction struct {
	steps   []step
	folders []string // that it made, outermost first
}

type step struct {
	Change
	before    Content
	temp      string // holds the new content, or receives the removed file
	committed bool
}

func (t *transaction) stage(change Change, before Content) error {
	if before.Version() != change.Version {
		return fmt.Errorf("%s changed during the edit; read it again (%w)", change.Path, syscall.EAGAIN)
	}
	if err := checkWritable(change, before); err != nil {
		return err
	}
	s := step{Change: change, before: before, temp: tempBeside(change.Path)}
	if !change.Remove {
		err := t.makeFolder(filepath.Dir(change.Path))
		if err == nil {
			err = writeTemp(s.temp, change.Path, change.Data, cmp.Or(before.Mode, change.Mode))
		}
		if err != nil {
			return explain("write", change.Path, err)
		}
	}
	t.steps = append(t.steps, s)
	return nil
}

// checkWritable asks what a rename would not. It reads the mode too, because
// root may write anything, yet a read-only file is meant to stay as it is.
func checkWritable(change Change, before Content) error {
	switch {
	case !before.Exists, before.Mode == fs.ModeSymlink && change.Remove:
		return nil
	case before.Mode == fs.ModeSymlink:
		return explain("write", change.Path, syscall.ELOOP)
	case before.Mode&0o222 == 0:
		return fmt.Errorf("%s is read-only (%w); if it is meant to change, run chmod u+w on it first", change.Path, syscall.EACCES)
	}
	if err := unix.Access(change.Path, unix.W_OK); err != nil {
		return explain("write", change.Path, err)
	}
	return nil
}

func (t *transaction) makeFolder(dir string) error {
	if exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	if err := t.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	t.folders = append(t.folders, dir)
	return nil
}

func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".assay-"+rand.Text()[:10]+".tmp")
}

// writeTemp writes the file that is to replace path, with path's owner.
func writeTemp(temp, path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(mode.Perm(), 0o666))
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	var old unix.Stat_t
	if unix.Stat(path, &old) == nil {
		_ = file.Chown(int(old.Uid), int(old.Gid)) // only root may give a file away
	}
	if mode != 0 {
		_ = file.Chmod(mode) // some disks have no modes
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(temp)
	}
	return err
}

func (s *step) commit() error {
	from, to, verb := s.temp, s.Path, "write"
	if s.Remove {
		from, to, verb = to, from, "remove"
	}
	if err := os.Rename(from, to); err != nil {
		return explain(verb, s.Path, err)
	}
	s.committed = true
	return nil
}

func (s *step) undo() error {
	switch {
	case !s.committed:
		_ = os.Remove(s.temp)
		return nil
	case !s.before.Exists:
		return os.Remove(s.Path)
	case !s.Remove:
		if err := writeTemp(s.temp, s.Path, s.before.Data, s.before.Mode); err != nil {
			return err
		}
	}
	return os.Rename(s.temp, s.Path)
}

func (t *transaction) rollBack() error {
	var failures []error
	for _, step := range slices.Backward(t.steps) {
		if err := step.undo(); err != nil {
			failures = append(failures, explain("put back", step.Path, err))
		}
	}
	for _, dir := range slices.Backward(t.folders) {
		_ = os.Remove(dir)
	}
	return errors.Join(failures...)
}
