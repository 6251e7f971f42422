package secret

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	keyringService = "assay"
	// keyringTimeout leaves time to answer the desktop's unlock dialog.
	keyringTimeout = 20 * time.Second
)

// A Keyring stores short secrets by account name.
type Keyring interface {
	Get(account string) (string, error)
	Set(account, value string) error
	Delete(account string) error
}

// SystemKeyring returns the macOS keychain or the desktop's Secret Service. It
// returns nil where no session bus is advertised, since looking for one would
// launch it. It does no I/O.
func SystemKeyring() Keyring {
	bus := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if runtime.GOOS != "darwin" && (bus == "" || bus == "autolaunch:" || bus == "disabled:") {
		return nil
	}
	return &systemKeyring{timeout: keyringTimeout}
}

type systemKeyring struct {
	timeout   time.Duration
	abandoned atomic.Int32 // calls that timed out and have still not returned
}

func (k *systemKeyring) Get(account string) (string, error) {
	return k.call(func() (string, error) { return keyring.Get(keyringService, account) })
}

func (k *systemKeyring) Set(account, value string) error {
	_, err := k.call(func() (string, error) { return "", keyring.Set(keyringService, account, value) })
	return err
}

func (k *systemKeyring) Delete(account string) error {
	_, err := k.call(func() (string, error) { return "", keyring.Delete(keyringService, account) })
	return err
}

// call gives f a time limit. The library cannot be cancelled, so a late call
// is left running, and others fail at once until it returns.
func (k *systemKeyring) call(f func() (string, error)) (string, error) {
	if k.abandoned.Load() == 0 {
		var value string
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			value, err = f()
		}()
		select {
		case <-done:
			return value, err
		case <-time.After(k.timeout):
		}
		k.abandoned.Add(1)
		go func() {
			<-done
			k.abandoned.Add(-1)
		}()
	}
	return "", fmt.Errorf("the OS keyring did not answer within %s", k.timeout)
}
