package chattest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// Link is a TCP relay to put between an adapter and its server. A rig that embeds one is a [Dropper] and a [Switch].
type Link struct {
	listener net.Listener
	server   string

	mu   sync.Mutex
	open map[net.Conn]bool
	down bool
}

// NewLink relays to a server's HOST:PORT until the test ends.
func NewLink(t testing.TB, server string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{listener: listener, server: server, open: map[net.Conn]bool{}}
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { l.relay(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		l.SetDown(true)
		relays.Wait()
	})
	return l
}

// Addr is the HOST:PORT to give the adapter.
func (l *Link) Addr() string { return l.listener.Addr().String() }

// Drop cuts every open connection.
func (l *Link) Drop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for client := range l.open {
		client.Close()
	}
}

// SetDown cuts every connection, new ones too, until it is called with false.
func (l *Link) SetDown(down bool) {
	l.mu.Lock()
	l.down = down
	l.mu.Unlock()
	if down {
		l.Drop()
	}
}

func (l *Link) relay(client net.Conn) {
	defer client.Close()
	if !l.admit(client) {
		return
	}
	defer l.forget(client)
	server, err := net.Dial("tcp", l.server)
	if err != nil {
		return
	}
	var upward sync.WaitGroup
	upward.Go(func() {
		_, _ = io.Copy(server, client)
		server.Close()
	})
	_, _ = io.Copy(client, server)
	client.Close()
	upward.Wait()
}

func (l *Link) admit(client net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		l.open[client] = true
	}
	return !l.down
}

func (l *Link) forget(client net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, client)
}
