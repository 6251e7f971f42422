package hermes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// NoLimit is Config.MaxTurns where a turn may take any number of steps.
const NoLimit = -1

// Config is config.yaml. A zero field is not set.
type Config struct {
	Model     Model
	Providers []Provider
	Fallbacks []Model
	Auxiliary []Model // those that name a model or a provider of their own

	MaxTurns        int
	ReasoningEffort string
	Timezone        string

	MemoryOff, UserProfileOff, SkillCreationOff bool

	ExternalDirs   []string // absolute, or under ~/
	DisabledSkills []string

	Terminal Terminal
	Web      Web

	ApprovalsOff     bool
	ApprovalTimeout  int
	DeniedCommands   []string
	CommandAllowlist []string

	Servers []Server

	// Restraints are the keys, such as agent.disabled_toolsets, by which the user steers the agent or holds it back.
	Restraints []string

	Others []string // the keys that none of the fields holds
}

// Model is a choice of model, as written. [Config.Resolve] completes it.
type Model struct {
	Key string // where it is written, such as auxiliary.vision

	Provider, Name, BaseURL, APIMode string
	APIKey, KeyEnv                   string
	ContextLength, MaxTokens         int
}

// Provider is an endpoint that the user has given a name.
type Provider struct {
	ID string
	Model
}

// Terminal says where commands run.
type Terminal struct {
	Backend, Dir, DockerImage         string
	SSHHost, SSHUser, SSHPort, SSHKey string
	Timeout                           int
	EnvPassthrough                    []string
}

// Server is an MCP server. Args, Env, URL and Headers may hold ${NAME}, and keys.
type Server struct {
	Name, Command, URL string
	Args               []string
	Env, Headers       []Variable
	Timeout            int
	Disabled, OAuth    bool

	Include, Exclude       []string // its tools
	NoResources, NoPrompts bool
	SSE                    bool // the transport that came before streamable HTTP
}

// Config reads config.yaml, with ${NAME} filled in from .env. Ask [Home.Env] for that file's problems.
func (h Home) Config() (Config, []Problem) {
	env, _ := h.Env()
	content, problems := h.handWritten("config.yaml")
	file := &yamlFile{path: h.Path("config.yaml"), env: env, asked: map[string]bool{}, problems: problems}
	root := file.parse(content)
	agent, memory, skills, approvals := root.get("agent"), root.get("memory"), root.get("skills"), root.get("approvals")
	c := Config{
		MaxTurns:         cmp.Or(readMaxTurns(agent), readMaxTurns(root)),
		ReasoningEffort:  strings.ToLower(agent.get("reasoning_effort").text()),
		Timezone:         cmp.Or(env.Get("HERMES_TIMEZONE"), root.get("timezone").text()),
		MemoryOff:        memory.get("memory_enabled").isOff(),
		UserProfileOff:   memory.get("user_profile_enabled").isOff(),
		SkillCreationOff: skills.get("creation_nudge_interval").text() == "0",
		DisabledSkills:   skills.get("disabled").texts(),
		Terminal:         readTerminal(root.get("terminal"), env),
		Web:              readWeb(root, env),
		ApprovalsOff:     slices.Contains([]string{"off", "false", "no"}, strings.ToLower(approvals.get("mode").text())),
		ApprovalTimeout:  approvals.get("timeout").number(),
		DeniedCommands:   approvals.get("deny").texts(),
		CommandAllowlist: root.get("command_allowlist").texts(),
	}
	c.readModels(root)
	for _, dir := range skills.get("external_dirs").texts() {
		// Here alone, Hermes also fills in a bare $NAME.
		dir = os.Expand(dir, func(name string) string { return cmp.Or(env.Lookup(name), "$"+name) })
		if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~/") {
			dir = h.Path(dir)
		}
		c.ExternalDirs = append(c.ExternalDirs, dir)
	}
	for _, entry := range root.get("mcp_servers").entries() {
		c.Servers = append(c.Servers, readServer(entry))
	}
	c.Restraints = readRestraints(root)
	c.Others = root.unasked()
	return c, file.problems
}

func (c *Config) readModels(root setting) {
	if main := root.get("model"); main.is(yaml.ScalarNode) {
		c.Model = Model{Key: "model", Name: main.text(), Provider: root.get("provider").text(), BaseURL: root.get("base_url").text()}
	} else {
		c.Model = readModel(main)
	}
	for _, entry := range root.get("providers").entries() {
		c.Providers = append(c.Providers, Provider{entry.name, readModel(entry)})
	}
	for _, entry := range root.get("custom_providers").items() {
		c.Providers = append(c.Providers, Provider{entry.get("name").text(), readModel(entry)})
	}
	for _, entry := range slices.Concat(root.get("fallback_providers").items(), root.get("fallback_model").items()) {
		if model := readModel(entry); model.Name != "" || model.Provider != "" {
			c.Fallbacks = append(c.Fallbacks, model)
		}
	}
	for _, entry := range root.get("auxiliary").pairs() {
		if !entry.is(yaml.MappingNode) {
			continue
		}
		model := readModel(entry)
		if model.Provider == "auto" || model.Provider == "main" {
			model.Provider = ""
		}
		if model.Provider+model.Name+model.BaseURL != "" {
			c.Auxiliary, root.file.asked[entry.key] = append(c.Auxiliary, model), true
		}
	}
}

func readModel(s setting) Model {
	m := Model{
		Key:           s.key,
		Provider:      strings.ToLower(s.get("provider").text()),
		Name:          s.get("default", "default_model", "model").text(),
		BaseURL:       s.get("base_url", "api", "url").text(),
		APIMode:       strings.ToLower(s.get("api_mode", "transport").text()),
		KeyEnv:        s.get("key_env", "api_key_env").text(),
		ContextLength: s.get("context_length").number(),
		MaxTokens:     s.get("max_tokens").number(),
	}
	if key := s.get("api_key"); Referent(key.raw()) != "" {
		m.KeyEnv = Referent(key.raw())
	} else {
		m.APIKey = key.text()
	}
	return m
}

func readRestraints(root setting) (keys []string) {
	agent := root.get("agent")
	all := []setting{agent.get("system_prompt"), agent.get("disabled_toolsets"), root.get("memory").get("write_approval"), root.get("skills").get("write_approval")}
	for _, s := range all {
		if !s.isEmpty() && (s.name != "write_approval" || !s.isOff()) {
			keys = append(keys, s.key)
		}
	}
	return keys
}

func readMaxTurns(parent setting) int {
	turns := parent.get("max_turns")
	if slices.Contains([]string{"none", "unlimited", "inf", ".inf", "0", "-1"}, strings.ToLower(turns.text())) {
		return NoLimit
	}
	return turns.number()
}

func readTerminal(s setting, env Env) Terminal {
	either := func(key, variable string) string { return cmp.Or(s.get(key).text(), env.Get("TERMINAL_"+variable)) }
	return Terminal{
		Backend: strings.ToLower(either("backend", "ENV")), Dir: either("cwd", "CWD"), DockerImage: either("docker_image", "DOCKER_IMAGE"),
		SSHHost: either("ssh_host", "SSH_HOST"), SSHUser: either("ssh_user", "SSH_USER"),
		SSHPort: either("ssh_port", "SSH_PORT"), SSHKey: either("ssh_key", "SSH_KEY"),
		Timeout: s.get("timeout").number(), EnvPassthrough: s.get("env_passthrough").texts(),
	}
}

func readServer(s setting) Server {
	variables := func(key string) (all []Variable) {
		for _, entry := range s.get(key).entries() {
			all = append(all, Variable{Name: entry.name, Value: entry.raw()})
		}
		return all
	}
	server := Server{
		Name: s.name, Command: s.get("command").text(), URL: s.get("url").raw(),
		Env: variables("env"), Headers: variables("headers"), Timeout: s.get("timeout").number(),
		Disabled: s.get("enabled").isOff(), OAuth: strings.EqualFold(s.get("auth").text(), "oauth"),
		SSE: strings.EqualFold(s.get("transport").text(), "sse"),
	}
	tools := s.get("tools")
	server.Include, server.Exclude = tools.get("include").texts(), tools.get("exclude").texts()
	server.NoResources, server.NoPrompts = tools.get("resources").isOff(), tools.get("prompts").isOff()
	for _, arg := range s.get("args").items() {
		server.Args = append(server.Args, arg.raw())
	}
	return server
}
