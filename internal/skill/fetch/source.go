// Package fetch gets the contents of a folder, an archive or a git repository, and runs none of it.
package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
)

// Kind is a kind of source.
type Kind string

// The kinds.
const (
	Folder  Kind = "folder"
	Archive Kind = "archive"
	Git     Kind = "git"
)

// Source is where skills come from.
type Source struct {
	Kind     Kind
	Location string // a URL or an absolute path
	Ref      string // a branch, a tag or a commit; "" for the default branch
	Path     string // the folder within it to look in
}

// Parse works out what a location that the user typed is. What given sets, stands.
func Parse(given Source) (Source, error) {
	s := given
	var err error
	switch {
	case s.Location == "" || strings.HasPrefix(s.Location, "-") || strings.ContainsFunc(s.Location, unicode.IsControl):
		err = fmt.Errorf("%q is not a folder, an archive or a URL", s.Location)
	case exists(s.Location) || !strings.Contains(s.Location, ":"):
		err = s.parsePath()
	default:
		err = s.parseURL()
	}
	switch s.Path = path.Clean(cmp.Or(strings.Trim(s.Path, "/"), ".")); {
	case err != nil:
		return s, err
	case !fs.ValidPath(s.Path):
		return s, fmt.Errorf("the folder %q is not within the source", s.Path)
	case s.Ref != "" && s.Kind != Git:
		return s, errors.New("only a git repository has refs")
	case strings.IndexAny(s.Ref, "-+") == 0 || strings.ContainsAny(s.Ref, `:*?[\^~ `) || strings.ContainsFunc(s.Ref, unicode.IsControl):
		return s, fmt.Errorf("%q is not a branch, a tag or a commit", s.Ref)
	}
	return s, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (s *Source) parsePath() error {
	info, err := os.Stat(s.Location)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file or folder %s; a URL starts with https://", s.Location)
	} else if err != nil {
		return err
	}
	if s.Location, err = filepath.Abs(s.Location); err != nil {
		return err
	}
	isBare := exists(filepath.Join(s.Location, "HEAD")) && exists(filepath.Join(s.Location, "objects"))
	switch {
	case info.IsDir() && (s.Ref != "" || isBare):
		s.Kind = Git
	case info.IsDir():
		s.Kind = Folder
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file or a folder", s.Location)
	case strings.EqualFold(filepath.Base(s.Location), skill.FileName):
		return fmt.Errorf("a skill is a whole folder; name %s", filepath.Dir(s.Location))
	default:
		s.Kind = Archive
	}
	return nil
}

func (s *Source) parseURL() error {
	location, fragment, _ := strings.Cut(strings.TrimPrefix(s.Location, "git+"), "#")
	s.Location = location
	if host, rest, _ := strings.Cut(location, ":"); !strings.HasPrefix(rest, "//") { // git@host:path
		if strings.HasPrefix(rest, ":") || host == "" || strings.ContainsAny(host, "/ ") || strings.HasPrefix(host, "-") || strings.Contains(host, "@-") {
			return fmt.Errorf("%q is no file, and no URL that Assay fetches; use https, ssh or file", location)
		}
		s.Kind, s.Ref = Git, cmp.Or(s.Ref, fragment)
		return nil
	}
	u, err := url.Parse(location)
	if err != nil {
		return fmt.Errorf("that is not a URL: %w", errors.Unwrap(err)) // the wrapper would quote a password
	}
	if _, has := u.User.Password(); has {
		return errors.New("the URL holds a password, which would be recorded; use a git credential helper, or download the archive yourself")
	}
	format, _ := bundle.FormatNamed(u.Path)
	isArchive := format != "" || s.Kind == Archive
	switch {
	case strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-"):
		return fmt.Errorf("%q does not name a host", location)
	case u.Scheme == "file" && isArchive:
		s.Location = u.Path
		return s.parsePath()
	case isSecure(u) && isArchive:
		s.Kind = Archive
	case isSecure(u) || u.Scheme == "ssh" || u.Scheme == "file":
		s.Kind, s.Ref = Git, cmp.Or(s.Ref, fragment)
		s.splitPage(u)
	default:
		return fmt.Errorf("a skill is not fetched over %s://; use https, ssh or file", u.Scheme)
	}
	return nil
}

// isSecure reports whether nobody on the way can change what comes from u.
func isSecure(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}

// splitPage takes the address of a folder's page on GitHub or GitLab apart.
func (s *Source) splitPage(u *url.URL) {
	repository, rest, found := strings.Cut(u.Path, "/-/tree/")
	if parts := strings.SplitN(u.Path, "/", 5); u.Host == "github.com" && len(parts) == 5 && (parts[3] == "tree" || parts[3] == "blob") {
		repository, rest, found = strings.Join(parts[:3], "/"), strings.TrimSuffix(parts[4], "/"+skill.FileName), true
	}
	if !found {
		return
	}
	ref, folder, _ := strings.Cut(rest, "/")
	if after, cut := strings.CutPrefix(rest+"/", s.Ref+"/"); cut { // a ref may have slashes
		folder = after
	}
	s.Location = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: repository}).String()
	s.Ref, s.Path = cmp.Or(s.Ref, ref), cmp.Or(s.Path, folder)
}

// IsLocal reports whether the source is a path on this machine.
func (s Source) IsLocal() bool { return filepath.IsAbs(s.Location) }

// Name is what the source is called, for a skill at its top that has no name of its own.
func (s Source) Name() string {
	location, _, _ := strings.Cut(strings.TrimRight(s.Location, "/"), "?")
	_, name := bundle.FormatNamed(location[strings.LastIndexAny(location, "/:")+1:])
	return strings.TrimSuffix(name, ".git")
}
