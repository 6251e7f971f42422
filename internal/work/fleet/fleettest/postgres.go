// Package fleettest gives a test a PostgreSQL database of its own.
package fleettest

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Database is a new, empty one on the server in ASSAY_TEST_POSTGRES.
type Database struct {
	URL      string // with no password. It leads through a relay, so that Cut can take the server away
	Password string

	t      *testing.T
	direct string

	mu    sync.Mutex
	cut   bool
	links []net.Conn
}

// New makes a database, which goes when the test ends. Without a server it skips the test.
func New(t *testing.T) *Database {
	t.Helper()
	server := os.Getenv("ASSAY_TEST_POSTGRES")
	if server == "" && os.Getenv("CI") == "true" {
		t.Fatal("ASSAY_TEST_POSTGRES is not set")
	} else if server == "" {
		t.Skip("set ASSAY_TEST_POSTGRES to a PostgreSQL server's URL; .ci/postgres starts one")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("ASSAY_TEST_POSTGRES is not a URL")
	}
	name, admin := "assay_"+strings.ToLower(rand.Text()), &Database{t: t, direct: server}
	Query[int](admin, "CREATE DATABASE "+name)
	t.Cleanup(func() { Query[int](admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	d := &Database{t: t, direct: address.String()}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close(); d.Cut(true) })
	go d.relay(listener, address.Host)
	d.Password, _ = address.User.Password()
	address.User, address.Host = url.User(address.User.Username()), listener.Addr().String()
	d.URL = address.String()
	return d
}

func (d *Database) relay(listener net.Listener, server string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			_ = client.Close()
			continue
		}
		d.mu.Lock()
		if d.links = append(d.links, client, upstream); d.cut {
			_ = client.Close()
		}
		d.mu.Unlock()
		pipe := func(to, from net.Conn) {
			_, _ = io.Copy(to, from)
			_, _ = to.Close(), from.Close()
		}
		go pipe(client, upstream)
		go pipe(upstream, client)
	}
}

// Cut drops every connection through URL, and with true each new one too.
func (d *Database) Cut(cut bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, link := range d.links {
		_ = link.Close()
	}
	d.cut = cut
}

// Connections is how many have been made through URL.
func (d *Database) Connections() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.links) / 2
}

// Query runs a statement, and returns the first column of its rows.
func Query[T any](d *Database, statement string, args ...any) []T {
	d.t.Helper()
	ctx := context.WithoutCancel(d.t.Context())
	conn, err := pgx.Connect(ctx, d.direct)
	if err != nil {
		d.t.Fatal(err)
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, statement, args...)
	all, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		d.t.Fatalf("%s: %v", statement, err)
	}
	return all
}
