package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/sandbox/confine"
	"github.com/assay-agent/assay/internal/text"
)

const (
	// localStartLimit and remoteStartLimit are how long a helper gets to answer.
	// A remote one may first need to be uploaded, or its image pulled.
	localStartLimit  = time.Minute
	remoteStartLimit = 5 * time.Minute
)

// launcher is one way to start a helper, with what then holds.
type launcher struct {
	path       string
	args       []string // with the program's name
	attributes syscall.SysProcAttr
	preamble   any // what the process reads before it becomes the helper

	rules       *confine.Rules // nil without a policy
	enforcement Enforcement
	vacant      []string // read-only paths that a command could create

	remote  bool
	shares  bool   // it is remote, and sees files of this machine at their own paths
	ownPIDs bool   // its process ids mean nothing here, and its processes die with it
	tempDir string // for saved output, if not the usual one
}

// launch starts the first helper, in the strongest way that works.
func launch(ctx context.Context, options Options) (*link, error) {
	switch options.Backend.Kind {
	case "", "local":
		return launchLocal(ctx, options)
	case "ssh":
		return launchSSH(ctx, options)
	case "docker":
		return launchDocker(ctx, options)
	}
	return nil, fmt.Errorf("there is no back end %q; choose local, ssh or docker", options.Backend.Kind)
}

func launchLocal(ctx context.Context, options Options) (*link, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	plain := launcher{path: path, args: []string{"assay", helperFlag}}
	reasons := []string{"the sandbox is turned off"}
	if options.Confine != nil {
		rules, err := options.Confine.rules(options.Dir)
		if err != nil {
			return nil, err
		}
		plain.rules, reasons = &rules, nil
		for _, way := range confinements(plain, options) {
			mechanism := way.enforcement.Mechanism
			way.enforcement.Gaps = slices.Concat(reasons, way.enforcement.Gaps)
			link, err := dial(ctx, way, options)
			if err == nil || ctx.Err() != nil {
				return link, err
			}
			reasons = append(reasons, fmt.Sprintf("%s cannot be used here (%v)", mechanism, err))
		}
	}
	plain.enforcement = Enforcement{Mechanism: "none", Gaps: append(reasons, unconfined)}
	return dial(ctx, plain, options)
}

const unconfined = "commands can read, write and reach whatever you can"

func (l launcher) command(env []string) *exec.Cmd {
	// In a session of its own, the helper is spared the signals for Assay's
	// process group, and lives to clean up after them.
	l.attributes.Setsid = true
	// What ssh leaves running to share its connection holds on to stderr.
	return &exec.Cmd{Path: l.path, Args: l.args, Env: env, SysProcAttr: &l.attributes, WaitDelay: time.Second}
}

// executable prefers the running image to the file that it came from, which an
// upgrade may have replaced.
func executable() (string, error) {
	const image = "/proc/self/exe"
	if _, err := os.Stat(image); err == nil {
		return image, nil
	}
	return os.Executable()
}

// findProgram looks on the PATH that commands get.
func findProgram(name string, env []string) (string, error) {
	for _, dir := range filepath.SplitList(commandEnv(env)["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("the %s back end needs the program %[1]s; install it, or put it on PATH", name)
}

// some names the first few of many paths.
func some(paths []string) string {
	const shown = 4
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return strings.Join(paths[:shown], ", ") + " and " + text.Count(len(paths)-shown, "other")
}
