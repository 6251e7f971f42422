package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// The scripts that run on the other side. Its login shell may be of any kind,
// so each is one line without single quotes, and is handed to sh.
const (
	sshLocate = `d="${XDG_CACHE_HOME:-$HOME/.cache}/assay"; f="$d/helper-%s"; `
	sshServe  = `[ -x "$f" ] && exec "$f" ` + helperFlag + `; echo "` + sshAbsent + `$(uname -sm)" >&2; exit 1`
	sshUpload = `umask 077; mkdir -p "$d" && cat >"$f.$$" && [ $(wc -c <"$f.$$") -eq %d ] && chmod 700 "$f.$$" && mv "$f.$$" "$f" ` +
		`|| { rm -f "$f.$$"; exit 1; }; find "$d" -name "helper-*" -mtime +30 -exec rm -f {} +; exit 0`

	sshAbsent = "assay has no helper on this "
)

// launchSSH runs this executable on another machine, and first copies it there
// if this version is not there yet.
func launchSSH(ctx context.Context, options Options) (*link, error) {
	host := options.Backend.Host
	if host == "" || strings.HasPrefix(host, "-") {
		return nil, fmt.Errorf("the ssh back end needs a host, such as me@example.com, and got %q", host)
	}
	ssh, err := findProgram("ssh", options.Env)
	if err != nil {
		return nil, err
	}
	image, err := openImage()
	if err != nil {
		return nil, err
	}
	defer image.Close()
	script := func(body string) launcher {
		line := "sh -c '" + fmt.Sprintf(sshLocate, image.version) + body + "'"
		return launcher{path: ssh, args: append(sshArgs(options.Backend), line), remote: true, ownPIDs: true}
	}
	serve := script(sshServe)
	serve.enforcement = Enforcement{Mechanism: "ssh", Gaps: []string{"commands run with all the rights of the account there"}}
	if options.Confine != nil && options.Confine.NoNetwork {
		serve.enforcement.Gaps = append(serve.enforcement.Gaps, "they have its network too, whatever sandbox.network says")
	}

	link, err := dial(ctx, serve, options)
	if silent, ok := errors.AsType[*silentError](err); ok {
		if _, platform, absent := strings.Cut(silent.stderr, sshAbsent); absent {
			platform, _, _ = strings.Cut(platform, "\n")
			if err = checkPlatform(platform); err == nil {
				err = image.upload(ctx, script(fmt.Sprintf(sshUpload, image.size)), options.Env)
			}
			if err == nil {
				link, err = dial(ctx, serve, options)
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("on %s: %w", host, err)
	}
	return link, nil
}

// sshArgs puts the user's settings first, because ssh keeps the first value.
func sshArgs(backend Backend) []string {
	own := backend.SSHOptions
	if len(own) > 0 && !strings.HasPrefix(own[0], "-") {
		own = nil
		for _, setting := range backend.SSHOptions {
			own = append(own, "-o", setting)
		}
	}
	return slices.Concat([]string{"ssh"}, own,
		[]string{"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "-o", "ServerAliveInterval=15", "--", backend.Host})
}

// checkPlatform compares what uname -sm printed with what we were built for.
func checkPlatform(uname string) error {
	theirs := strings.NewReplacer(" ", "/", "x86_64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(strings.TrimSpace(uname)))
	if ours := runtime.GOOS + "/" + runtime.GOARCH; theirs != ours {
		return fmt.Errorf("that machine is %s, and this Assay, which has to run there, is built for %s; install Assay there instead", text.Line(theirs, 80), ours)
	}
	return nil
}

// image is this executable, open for reading.
type image struct {
	*os.File
	size    int64
	version string
}

func openImage() (*image, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &image{File: file, size: size, version: fmt.Sprintf("%.8x", hash.Sum(nil))}, nil
}

func (i *image) upload(ctx context.Context, receiver launcher, env []string) error {
	ctx, cancel := context.WithTimeout(ctx, remoteStartLimit)
	defer cancel()
	var stderr strings.Builder
	cmd := receiver.command(env)
	cmd.Stdin, cmd.Stderr = io.NewSectionReader(i, 0, i.size), &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); err != nil && !cmd.ProcessState.Success() {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return fmt.Errorf("cannot copy Assay to ~/.cache/assay: %w: %s", err, text.Line(stderr.String(), 300))
	}
	return nil
}
