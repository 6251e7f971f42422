package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/assay-agent/assay/internal/tool/web/reach"
)

const width, height = 1280, 800

// Find returns the path of a Chromium on this machine, or "".
func Find() string {
	for _, name := range []string{
		"google-chrome", "chromium", "chromium-browser",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// flags leave Chromium itself no way out: its proxy is a name, and no name resolves. Only the tab gets a working proxy.
func flags(program, profile string) []chromedp.ExecAllocatorOption {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.UserDataDir(profile), chromedp.Headless, chromedp.WindowSize(width, height),
		chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+profile, "LANG=C.UTF-8"),
		chromedp.ProxyServer("http://nowhere.invalid:1"),
	}
	for flag := range strings.SplitSeq(`proxy-bypass-list=<-loopback>
host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1
force-webrtc-ip-handling-policy=disable_non_proxied_udp
webrtc-ip-handling-policy=disable_non_proxied_udp
disable-features=Translate,AutofillServerCommunication,OptimizationHints,MediaRouter,HttpsUpgrades,HttpsFirstModeIncognito,HttpsFirstBalancedModeAutoEnable
js-flags=--max-old-space-size=1024
password-store=basic
use-mock-keychain
disable-quic
disable-gpu
no-first-run
disable-background-networking
disable-component-update
disable-sync
disable-extensions
disable-breakpad
disable-dev-shm-usage
mute-audio`, "\n") {
		if name, value, hasValue := strings.Cut(flag, "="); hasValue {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	return options
}

// launch starts Chromium and opens its one tab. Chromium is driven over a pipe, so no other program
// can drive it, and it ends when Assay does. ctx bounds only the start.
func launch(ctx context.Context, program, profiles string, gate *reach.Gate) (_ *tab, err error) {
	profile, err := newProfile(profiles)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })()
	allocator, reap := chromedp.NewExecAllocator(life, flags(program, profile)...)
	t := &tab{end: end, remove: func() {
		reap()
		removeProfile(profile)
	}}
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	if t.proxy, err = startProxy(life, gate); err != nil {
		return nil, err
	}
	quiet := func(string, ...any) {}
	first, _ := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet)) // it ends with life
	if err := chromedp.Do(first); err != nil {
		return nil, err
	}
	t.ctx, _ = chromedp.NewContext(first, chromedp.WithNewBrowserContext(func(p *target.CreateBrowserContextParams) {
		p.ProxyServer, p.ProxyBypassList = "http://"+t.proxy.address, "<-loopback>"
	}))
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(width, height)); err != nil {
		return nil, err
	}
	opened := chromedp.FromContext(t.ctx)
	t.id = opened.Target.TargetID
	if _, err := chromedp.CallBrowser(t.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: opened.BrowserContextID,
	}); err != nil {
		return nil, err
	}
	return t, chromedp.Listen(t.ctx, t.observe)
}

// newProfile also removes the profiles of processes that were killed.
func newProfile(profiles string) (string, error) {
	if err := os.MkdirAll(profiles, 0o700); err != nil {
		return "", err
	}
	old, _ := os.ReadDir(profiles) // making the new one reports a folder that cannot be used
	for _, entry := range old {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			removeProfile(filepath.Join(profiles, entry.Name()))
		}
	}
	return os.MkdirTemp(profiles, fmt.Sprintf("%d-", os.Getpid()))
}

// removeProfile leaves to the next start what a dying Chromium writes meanwhile.
func removeProfile(profile string) {
	// Chromium keeps a socket in a temporary folder of its own, which only a clean exit removes.
	if socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket")); err == nil && filepath.Base(socket) == "SingletonSocket" {
		for _, path := range []string{socket, filepath.Join(filepath.Dir(socket), "SingletonCookie"), filepath.Dir(socket)} {
			_ = os.Remove(path)
		}
	}
	_ = os.RemoveAll(profile)
}
