// Package reach decides which addresses the web tools may connect to, and connects.
// The rule is applied to the very address that is dialled, so neither a redirect
// nor a name that changes its answer gets around it.
package reach

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// Refusal is the error for a host that the rule keeps out.
type Refusal struct {
	Host, Why string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s is %s", text.Line(r.Host, 100), r.Why) }

// Allowed is the user's exceptions: hosts, HOST:PORT pairs, ranges, or "*" for all but the addresses of cloud metadata.
type Allowed []string

func (a Allowed) names(host, port string) bool {
	return slices.ContainsFunc(a, func(entry string) bool {
		return strings.EqualFold(strings.Trim(entry, "[]"), host) || strings.EqualFold(entry, net.JoinHostPort(host, port))
	})
}

func (a Allowed) admits(address netip.Addr, port string) bool {
	address = address.Unmap().WithZone("")
	inRange := func(entry string) bool {
		prefix, err := netip.ParsePrefix(entry)
		return err == nil && prefix.Contains(address)
	}
	return isPublic(address) || a.names(address.String(), port) || slices.ContainsFunc(a, inRange) || slices.Contains(a, "*") && !isMetadata(address)
}

func isPublic(address netip.Addr) bool {
	if address = carried(address); address.Is6() {
		return within(address, "2000::/3") && !within(address, "2001::/32") // Teredo hides where it leads
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !isMetadata(address) &&
		!within(address, "0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4")
}

func isMetadata(address netip.Addr) bool {
	address = carried(address)
	return address.IsLinkLocalUnicast() || within(address, "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128")
}

// carried returns the IPv4 address that a NAT64 or 6to4 address stands for, or else the address itself.
func carried(address netip.Addr) netip.Addr {
	switch b := address.As16(); {
	case within(address, "64:ff9b::/96"):
		return netip.AddrFrom4([4]byte(b[12:]))
	case within(address, "2002::/16"):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return address
}

func within(address netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// isOddNumber knows spellings such as 127.1, 0x7f000001 and 0177.0.0.1, which resolvers and proxies read in different ways.
func isOddNumber(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	if digits, isHex := strings.CutPrefix(last, "0x"); isHex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == "" || strings.ContainsAny(host, ":%")
}

// isLocalName knows the names that mean something only inside a network.
func isLocalName(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"}, host[dot+1:])
}
