package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/secret/redact"
)

func (m *migration) importServers(context.Context) error {
	const noun = "MCP server"
	named := map[string]string{}
	for _, server := range m.settings.Servers {
		name := strings.Map(func(r rune) rune {
			if r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '-'
		}, server.Name)
		if first, taken := named[name]; taken {
			m.leave("the MCP server "+server.Name, "it would be called "+name+", as \""+first+"\" is; rename one of them and import again")
			continue
		}
		named[name] = server.Name
		table := config.MCPServersKey + "." + name
		if err := m.configure(noun, table, func() (changes, error) { return (&serverPlan{migration: m, server: server}).write(name) }); err != nil {
			return err
		}
	}
	if m.tally(noun).Added > 0 {
		m.note("Each call of an MCP server's tool needs approval until you grant it, as with `assay grants add --command 'mcp__SERVER__*'`. `assay mcp test` tries the servers.")
	}
	return nil
}

// serverPlan rewrites one server's settings so that they name secrets and hold none.
type serverPlan struct {
	*migration
	server  hermes.Server
	secrets []string
	err     error
}

func (p *serverPlan) write(name string) (changes, error) {
	s := p.server
	switch {
	case s.SSE:
		return nil, unfit("it uses the old SSE transport; add its streamable HTTP address with `assay mcp add`")
	case s.Command+s.URL == "":
		return nil, unfit("it has neither a command nor a url")
	}
	if s.OAuth {
		p.note("The MCP server " + s.Name + " signs in with OAuth, and tokens are never copied. Run `assay mcp login " + name + "`.")
	}
	var args, env, headers []string
	for i, arg := range s.Args {
		flag, value, joined := strings.Cut(arg, "=")
		switch {
		case joined && strings.Trim(flag, "-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
			args = append(args, flag+"="+p.keyless(flag, value))
		case i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") && !strings.HasPrefix(arg, "-"):
			args = append(args, p.keyless(s.Args[i-1], arg))
		default:
			args = append(args, p.keyless("", arg))
		}
	}
	for _, v := range s.Env {
		if value := p.keyless(v.Name, v.Value); value != "${"+v.Name+"}" {
			env = append(env, v.Name+"="+value)
		}
	}
	token := ""
	for _, header := range s.Headers {
		if scheme, rest, _ := strings.Cut(header.Value, " "); strings.EqualFold(header.Name+" "+scheme, "Authorization Bearer") {
			if header.Value = p.keyless("TOKEN", rest); hermes.Referent(header.Value) != "" {
				token = hermes.Referent(header.Value)
			} else {
				headers = append(headers, header.Name+"=Bearer "+header.Value)
			}
		} else {
			headers = append(headers, header.Name+"="+p.keyless(header.Name, header.Value))
		}
	}
	address := p.keyless("", s.URL)
	slices.Sort(p.secrets)
	return serverChanges(config.MCPServer{
		Name: name, Command: s.Command, Args: args, Env: env, URL: address, Headers: headers, KeyEnv: token, Secrets: slices.Compact(p.secrets), Timeout: s.Timeout,
		Disabled: s.Disabled, Include: s.Include, Exclude: s.Exclude, NoResources: s.NoResources, NoPrompts: s.NoPrompts,
	}), p.err
}

// keyless returns a value with ${NAME} in place of each key. label is the flag, variable or header that it belongs to.
func (p *serverPlan) keyless(label, value string) string {
	value, refers := p.fillIn(value)
	if !refers && value != "" && label != "" && !isPlaceholder(value) && (isCredentialName(label) || p.isOneKey(value)) {
		return p.store(label, value)
	}
	return p.withoutFound(label, value)
}

// fillIn writes out each ${NAME} that is a plain setting, and reports whether a secret's is left.
func (p *serverPlan) fillIn(value string) (filled string, refers bool) {
	value = strings.ReplaceAll(value, "${env:", "${")
	for _, name := range hermes.References(value) {
		v := hermes.Variable{Name: name, Value: p.env.Lookup(name)}
		switch {
		case hermes.IsLoginToken(name, v.Value):
			p.err = errUnfitKey
		case v.Value != "" && !p.holdsSecret(v):
			value = strings.ReplaceAll(value, "${"+name+"}", v.Value)
		default:
			p.secrets, refers = append(p.secrets, name), true
			if v.Value == "" {
				p.note("The MCP server " + p.server.Name + " needs " + name + ", which is not in .env. Add it with `assay secrets set " + name + "`.")
			}
		}
	}
	return value, refers
}

func (p *serverPlan) isOneKey(value string) bool {
	return !strings.ContainsAny(value, "/ ") && p.Home.isSecret("", value)
}

func isCredentialName(label string) bool {
	return strings.EqualFold(label, "Authorization") || strings.EqualFold(label, "Cookie") || redact.IsSecretName(variableName(label, ""))
}

func (p *serverPlan) withoutFound(label, value string) string {
	for _, found := range slices.Backward(p.Home.secrets.Find(value)) {
		if key := value[found.Start:found.End]; !strings.Contains(key, "${") {
			value = value[:found.Start] + p.store(cmp.Or(label, found.Name), key) + value[found.End:]
		}
	}
	return value
}

// store names the secret after its server, since two servers may each have an API_KEY.
func (p *serverPlan) store(label, key string) string {
	hint, server := variableName(label, ""), variableName(p.server.Name, "")
	if !strings.Contains(hint, server) {
		hint = server + "_" + hint
	}
	name, err := p.storeKey(hint, key)
	p.secrets, p.err = append(p.secrets, name), cmp.Or(p.err, err)
	return "${" + name + "}"
}
