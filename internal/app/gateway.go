package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/post"
)

// OpenPost opens the file of the gateway's messages.
func (h Home) OpenPost() (*post.Store, error) { return post.Open(h.post()) }

func (h Home) post() string { return h.join("gateway.db") }

// HasPost reports whether a gateway or a delivery has ever needed its file.
func (h Home) HasPost() bool {
	_, err := os.Stat(h.post())
	return !errors.Is(err, fs.ErrNotExist)
}

// Variable reads a setting from the environment, else from the vault. One that neither has is "".
func (h Home) Variable(ctx context.Context, name string) (string, error) {
	if value := os.Getenv(name); value != "" || !slices.Contains(h.secrets.Names(), name) {
		return value, nil
	}
	return h.secrets.Lookup(ctx, name)
}

// Links opens the chat platforms that are set up. It contacts none of them.
func (h Home) Links(ctx context.Context) ([]platform.Link, error) {
	if err := h.unlock(); err != nil {
		return nil, err
	}
	return platform.Open(platform.All(), func(name string) (string, error) { return h.Variable(ctx, name) }), nil
}

// Link opens one platform, or says what it lacks.
func (h Home) Link(ctx context.Context, p chat.Platform) (platform.Link, error) {
	links, err := h.Links(ctx)
	i := slices.IndexFunc(links, func(link platform.Link) bool { return link.Name == p.Name })
	if err != nil {
		return platform.Link{}, err
	} else if i >= 0 && links[i].Problem == nil {
		return links[i], nil
	}
	cause := "it is not set up, or " + platform.Variable(p.Name, "ENABLED") + " is false"
	if i >= 0 {
		cause = h.Mask(links[i].Problem.Error())
	}
	advice := p.Guide + "\nRun `assay gateway setup " + p.Name + "` in a terminal, or store these with `assay secrets set NAME`:"
	for _, setting := range p.Settings {
		if setting.Required {
			advice += "\n  " + setting.Name + ": " + setting.Help
		}
	}
	return platform.Link{}, Usagef(advice, "%s cannot be used: %s", p.Title, cause)
}

// SetVariable keeps a platform's setting in the vault.
func (h Home) SetVariable(setting chat.Setting, value string) error {
	if setting.Secret || len(h.secrets.Find(value)) > 0 {
		_, err := h.SetSecret(setting.Name, value)
		return err
	}
	return h.explain(h.Vault().SetPlain(setting.Name, value))
}

// Mask hides the secrets in a text that is about to leave.
func (h Home) Mask(text string) string { return h.secrets.Text(text) }

// lock returns one of the locks that the kernel ends with their holder.
func (h Home) lock(name string) *flock.Flock {
	_ = os.MkdirAll(h.join("locks"), 0o700) // taking the lock says what is wrong
	return flock.New(h.join("locks", name))
}

const (
	gatewayLock = "gateway"
	courierLock = "courier"
)

// BecomeGateway makes this process the home's one gateway, until release.
func (h Home) BecomeGateway(ctx context.Context) (release func(), err error) {
	running, sending := h.lock(gatewayLock), h.lock(courierLock)
	release = func() { _, _ = sending.Close(), running.Close() }
	brief, cancel := context.WithTimeout(ctx, time.Second) // a status holds it for an instant
	defer cancel()
	if mine, err := running.TryLockContext(brief, 20*time.Millisecond); !mine && brief.Err() != nil {
		return nil, &Problem{Cause: fmt.Sprintf("a gateway is already running in %s, as process %d", h.Dir, h.GatewayProcess()), Advice: "`assay gateway stop` ends it."}
	} else if err != nil {
		return nil, h.explain(err)
	}
	if err = os.WriteFile(running.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600); err == nil {
		_, err = sending.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		release()
		return nil, h.explain(err)
	}
	return release, nil
}

// GatewayProcess is the id of the running gateway's process, or 0.
func (h Home) GatewayProcess() int {
	probe := flock.New(h.join("locks", gatewayLock), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil {
		return 0
	}
	written, _ := os.ReadFile(probe.Path())
	pid, _ := strconv.Atoi(string(written))
	return max(pid, 0)
}

// GatewayRunning reports whether a gateway is running in the home.
func (a *App) GatewayRunning() bool { return a.Home.GatewayProcess() != 0 }

// ChatWorkspace is the folder that holds the chats' folders. It is outside the home, which the sandbox hides.
func (a *App) ChatWorkspace() (string, error) {
	dir, err := expandPath(cmp.Or(a.Config.Gateway.Workspace, a.Home.ownDataFolder("chats")))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if root, _ := filepath.EvalSymlinks(a.Home.Root()); err == nil && isWithin(dir, root) {
		err = errors.New("it lies in Assay's home, which commands cannot see")
	}
	if err != nil {
		return "", Usagef("Choose another with `assay config set gateway.workspace DIR`.", "the gateway's workspace cannot be used: %v", err)
	}
	return dir, nil
}

// ChatFolder names a chat's folder. The hash keeps apart the ids that a disk would not.
func ChatFolder(workspace string, place post.Place) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(place.Chat))
	if plain != place.Chat || len(plain) > 40 {
		plain = fmt.Sprintf("%.24s-%.6x", plain, sha256.Sum256([]byte(place.Chat)))
	}
	return filepath.Join(workspace, place.Platform+"-"+plain)
}
