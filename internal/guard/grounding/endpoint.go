package grounding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// dialTimeout bounds an endpoint check. Running out of it proves nothing.
const dialTimeout = 300 * time.Millisecond

func (w *walk) needEndpoint(ctx context.Context, c shellscan.Command) *fault {
	if w.MayReach == nil {
		return nil
	}
	host, port := endpointOf(c)
	if n, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || n == 0 || w.rerouted() || !w.MayReach(host) {
		return nil
	}
	dial := w.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addr := net.JoinHostPort(host, port)
	conn, err := dial(ctx, "tcp", addr)
	var dns *net.DNSError
	switch {
	case err == nil:
		conn.Close()
	case errors.Is(err, syscall.ECONNREFUSED):
		return &fault{tool.ClassTransient, fmt.Sprintf("%s: Connection refused. Nothing is listening there; check the port, or start the server first.", show(addr))}
	case errors.As(err, &dns) && dns.IsNotFound && isDNSName(host):
		return &fault{tool.ClassTransient, fmt.Sprintf("Could not resolve host: %s. Check the name.", show(host))}
	}
	return nil
}

// isDNSName reports whether DNS has the last word on host. Other programs find
// short and local names in ways that Go's resolver does not.
func isDNSName(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	top := strings.ToLower(host[dot+1:])
	return dot > 0 && strings.Trim(top, digits) != "" && !shellscan.Among(top, "local localhost") &&
		!strings.ContainsFunc(host, func(r rune) bool { return r > '~' })
}

// rerouted reports whether a proxy or a settings file may send a request elsewhere.
func (w *walk) rerouted() bool {
	for name := range strings.FieldsSeq("http_proxy https_proxy all_proxy curl_home wgetrc") {
		if w.env(name) != "" || w.env(strings.ToUpper(name)) != "" {
			return true
		}
	}
	config := cmp.Or(w.env("XDG_CONFIG_HOME"), w.home+"/.config")
	return slices.ContainsFunc([]string{w.home + "/.curlrc", w.home + "/.wgetrc", config + "/curlrc", config + "/.curlrc"},
		func(path string) bool { return !w.absent(path) })
}

// endpointOf returns the one address that c must reach. Options that retry or
// reroute are in no grammar here, so a command with one has no endpoint.
func endpointOf(c shellscan.Command) (host, port string) {
	var g grammar
	switch c.Words[0].Text {
	case "curl":
		g = grammar{"fGiIkLNOsSv --fail --silent --show-error --location --insecure --head --include --verbose --compressed",
			"-A -d -H -m -o -u -w -X --data --data-raw --data-binary --json --header --request --output --write-out --max-time --connect-timeout"}
	case "wget":
		g = grammar{"qS --quiet --spider", "-O -T --timeout --header"}
	case "nc":
		g = grammar{"vz", "-w"}
	default:
		return "", ""
	}
	args, known := g.parse(c.Words[1:])
	if !known || slices.ContainsFunc(args.Operands, func(w shellscan.Word) bool { return strings.Contains(w.Text, shellscan.Unknown) }) {
		return "", ""
	}
	if c.Program() == "nc" {
		if len(args.Operands) != 2 {
			return "", ""
		}
		return args.Operand(0), args.Operand(1)
	}
	address := args.Operand(0)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || len(args.Operands) != 1 || strings.ContainsAny(u.Host, "*{") {
		return "", ""
	}
	switch u.Scheme {
	case "http":
		return u.Hostname(), cmp.Or(u.Port(), "80")
	case "https":
		return u.Hostname(), cmp.Or(u.Port(), "443")
	}
	return "", ""
}
