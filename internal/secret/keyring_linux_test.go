package secret

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// busConfig names no service folders, so the bus can start nothing by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

var keyringTested atomic.Bool

// TestRealKeyring runs against a private bus: first with no keyring on it, and
// then with GNOME Keyring in a scratch home.
func TestRealKeyring(t *testing.T) {
	// The D-Bus library keeps one connection for the process, so a second run
	// would still be talking to the first run's bus.
	if !keyringTested.CompareAndSwap(false, true) {
		t.Skip("it can run only once in a process")
	}
	home := t.TempDir()
	config := filepath.Join(home, "bus.conf")
	must(t, os.WriteFile(config, []byte(busConfig), 0o600))
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "GNOME_KEYRING_CONTROL"} {
		t.Setenv(name, home)
	}
	address, err := startDaemon(t, "", "dbus-daemon", "--nofork", "--print-address", "--config-file", config).ReadString('\n')
	if err != nil {
		t.Skip("dbus-daemon does not start here: ", err)
	}
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	keyring := SystemKeyring()
	v := Open(newDir(t), Options{Keyring: keyring})
	must(t, v.Set("KEY", "value"))
	wantSource(t, v, FromFile)

	t.Run("gnome-keyring", func(t *testing.T) {
		startDaemon(t, "an example", "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
		for deadline := time.Now().Add(time.Minute); keyring.Set("probe", "x") != nil && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		must(t, v.Rotate(FromKeyring))
		old := v.last.key.account()
		must(t, v.Rotate(FromKeyring))
		wantValue(t, Open(v.dir, Options{Keyring: SystemKeyring()}), "KEY", "value")
		_, err := keyring.Get(old)
		wantError(t, err, nil, "not found")
	})
}

func startDaemon(t *testing.T, input, program string, args ...string) *bufio.Reader {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, " is not installed")
	}
	daemon := exec.CommandContext(t.Context(), program, args...)
	daemon.Stdin = strings.NewReader(input)
	out, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	return bufio.NewReader(out)
}
