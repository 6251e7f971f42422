package irctest

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
)

// Client is a person's connection.
type Client struct {
	Nick string

	conn   net.Conn
	mu     sync.Mutex
	heard  []string
	change chan struct{}
}

// Connect logs on under a nick, with no account.
func (r *Rig) Connect(nick string) (*Client, error) {
	conn, err := tls.Dial("tcp", r.server, r.tls)
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(func() { conn.Close() })
	c := &Client{Nick: nick, conn: conn, change: make(chan struct{})}
	go func() {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if token, ok := strings.CutPrefix(lines.Text(), "PING "); ok {
				fmt.Fprintf(conn, "PONG %s\r\n", token)
			}
			c.mu.Lock()
			c.heard = append(c.heard, lines.Text())
			close(c.change)
			c.change = make(chan struct{})
			c.mu.Unlock()
		}
	}()
	return c, c.Do(" 001 ", "NICK "+nick, "USER user 0 * :User")
}

// Do sends lines, and waits for a new one that holds some text.
func (c *Client) Do(answer string, lines ...string) error {
	c.mu.Lock()
	from := len(c.heard)
	c.mu.Unlock()
	if _, err := fmt.Fprint(c.conn, strings.Join(lines, "\r\n")+"\r\n"); err != nil {
		return err
	}
	for timeout := time.After(time.Minute); ; {
		c.mu.Lock()
		news, change := c.heard[from:], c.change
		c.mu.Unlock()
		if slices.ContainsFunc(news, func(line string) bool { return strings.Contains(line, answer) }) {
			return nil
		}
		select {
		case <-change:
		case <-timeout:
			return fmt.Errorf("%q brought %q, without %q", lines, news, answer)
		}
	}
}

// Heard returns the messages of a command that have come.
func (c *Client) Heard(command string) (all []ircmsg.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.heard {
		if m, err := ircmsg.ParseLine(line); err == nil && m.Command == command {
			all = append(all, m)
		}
	}
	return all
}
