package sandbox

// Backend says on which machine the helper runs.
type Backend struct {
	Kind string // "local", which "" also means, "ssh" or "docker"

	Host       string   // for ssh: [user@]host, or a name from ssh's configuration
	SSHOptions []string // for ssh: its arguments, or else settings such as Port=2222
	Image      string   // for docker

	// Dir is the workspace on the other side. If it is empty, ssh uses the home
	// folder there, and docker mounts Options.Dir.
	Dir string
}

// Remote reports whether commands and file operations act on another machine
// or in a container, where paths do not mean what they mean here.
func (h *Helper) Remote() bool {
	kind := h.options.Backend.Kind
	return kind != "" && kind != "local"
}
