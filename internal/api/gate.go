package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

// Gate decides who is answered, whatever the route.
type Gate struct {
	key            [sha256.Size]byte // hashed, so that a comparison does not give away its length
	hosts, origins []string
}

// NewGate returns a gate that answers to hosts besides localhost, and to the pages of origins besides its own.
func NewGate(key string, hosts, origins []string) (*Gate, error) {
	g := &Gate{key: sha256.Sum256([]byte(key)), hosts: []string{"localhost"}}
	for _, host := range hosts {
		if strings.ContainsAny(host, "/*@ ") {
			return nil, app.Usagef("Give a name alone, such as assay.example.org.", "--allow-host: %q is not a host name", host)
		}
		if host != "" {
			g.hosts = append(g.hosts, hostName(host))
		}
	}
	for _, given := range origins {
		origin := strings.ToLower(strings.TrimSuffix(given, "/"))
		if parsed, err := url.Parse(origin); err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host || strings.Contains(origin, "*") {
			return nil, app.Usagef("Name each one in full, such as http://localhost:3000.", "--allow-origin: %q is not an origin", given)
		}
		g.origins = append(g.origins, origin)
	}
	return g, nil
}

func hostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

// Admit refuses the pages of other sites: those that say so in Origin, and those
// that have pointed a name of their own at this machine, which shows in Host.
func (g *Gate) Admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Vary", "Origin")
		host := hostName(r.Host)
		if _, err := netip.ParseAddr(host); err != nil && !slices.Contains(g.hosts, host) {
			refuse(http.StatusForbidden, "host_not_allowed", "This server does not answer to the name %q. Start it with --allow-host NAME.", text.Line(host, 100)).write(w)
			return
		}
		switch origin, own := strings.ToLower(r.Header.Get("Origin")), strings.ToLower(r.Host); {
		case origin == "" || origin == "http://"+own || origin == "https://"+own:
		case !slices.Contains(g.origins, origin):
			refuse(http.StatusForbidden, "origin_not_allowed", "Pages of %q may not call this server. Start it with --allow-origin ORIGIN.", text.Line(origin, 100)).write(w)
			return
		default:
			header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
			header.Set("Access-Control-Expose-Headers", sessionHeader+", Retry-After, X-Should-Retry")
			if r.Method == http.MethodOptions {
				header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
				header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
				header.Set("Access-Control-Max-Age", "600")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// RequireKey refuses a request that does not bear the key.
func (g *Gate) RequireKey(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if subtle.ConstantTimeCompare(given[:], g.key[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(http.StatusUnauthorized, "invalid_api_key", "The key is missing or wrong. Send `Authorization: Bearer KEY`; `assay serve key` prints it.").write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}
