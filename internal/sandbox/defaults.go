package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// DefaultPolicy lets ordinary building work, hides well-known credentials and
// the sockets that lead out of the sandbox, and protects what the user's shell
// runs at start-up. The workspace's git hooks are protected under any policy.
func DefaultPolicy(getenv func(string) string) Policy {
	u := account{getenv}
	return Policy{
		Writable:   absolute(u.tempFolders(), u.buildCaches()),
		ReadOnly:   absolute(u.startUpFiles()),
		Unreadable: absolute(u.credentials(), u.sockets()),
		Readable:   absolute(u.publicSSHFiles()),
	}
}

// absolute joins lists, less the paths that came of an unset or odd variable.
func absolute(lists ...[]string) []string {
	paths := slices.DeleteFunc(slices.Concat(lists...), func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// account finds a user's files through their environment.
type account struct{ getenv func(string) string }

// folder is where a variable points, or else its usual place in the home.
func (u account) folder(variable, usual string) string {
	return cmp.Or(u.getenv(variable), under(u.getenv("HOME"), usual)[0])
}

// under joins dir to each of the names, which spaces separate.
func under(dir, names string) []string {
	paths := strings.Fields(names)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

func (u account) tempFolders() []string {
	return []string{"/tmp", "/var/tmp", u.getenv("TMPDIR")}
}

// buildCaches names each cache, since the folders around them hold programs
// and files that shells source. Those of programs that are not installed are
// left out, or they would be made in everybody's home.
func (u account) buildCaches() []string {
	home, xdg := u.getenv("HOME"), u.folder("XDG_CACHE_HOME", ".cache")
	native := xdg
	if runtime.GOOS == "darwin" {
		native = filepath.Join(home, "Library/Caches")
	}
	cache := func(variable, dir, name string) []string {
		return []string{cmp.Or(u.getenv(variable), filepath.Join(dir, name))}
	}
	gopath, _, _ := strings.Cut(u.folder("GOPATH", "go"), ":")
	var caches []string
	for program, paths := range map[string][]string{
		"go":            slices.Concat(cache("GOCACHE", native, "go-build"), cache("GOMODCACHE", gopath, "pkg/mod"), under(gopath, "pkg/sumdb")),
		"golangci-lint": cache("GOLANGCI_LINT_CACHE", native, "golangci-lint"),
		"npm":           append(under(native, "node-gyp"), cmp.Or(u.getenv("npm_config_cache"), u.folder("NPM_CONFIG_CACHE", ".npm"))),
		"pnpm":          append(under(native, "pnpm"), under(u.folder("XDG_DATA_HOME", ".local/share"), "pnpm/store")...),
		"yarn":          append(cache("YARN_CACHE_FOLDER", native, "yarn"), under(home, ".yarn/berry")...),
		"bun":           under(u.folder("BUN_INSTALL", ".bun"), "install/cache"),
		"deno":          cache("DENO_DIR", native, "deno"),
		"python3":       cache("PIP_CACHE_DIR", native, "pip"),
		"uv":            cache("UV_CACHE_DIR", xdg, "uv"),
		"poetry":        cache("POETRY_CACHE_DIR", native, "pypoetry"),
		"cargo":         under(u.folder("CARGO_HOME", ".cargo"), "registry git"),
		"java":          append(under(home, ".m2/repository .m2/wrapper"), under(u.folder("GRADLE_USER_HOME", ".gradle"), "caches daemon native wrapper .tmp")...),
		"dotnet":        cache("NUGET_PACKAGES", home, ".nuget/packages"),
		"composer":      cache("COMPOSER_CACHE_DIR", native, "composer"),
		"ccache":        cache("CCACHE_DIR", native, "ccache"),
		"zig":           cache("ZIG_GLOBAL_CACHE_DIR", xdg, "zig"),
	} {
		installed := u.installed(program)
		for _, path := range paths {
			if installed || present(path) {
				caches = append(caches, path)
			}
		}
	}
	return caches
}

func (u account) installed(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(u.getenv("PATH")), func(dir string) bool {
		return present(filepath.Join(dir, program))
	})
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// startUpFiles are run, outside the sandbox, without the user asking for it.
func (u account) startUpFiles() []string {
	home := u.getenv("HOME")
	return slices.Concat(
		under(home, `.profile .bashrc .bashrc.d .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .oh-my-zsh
			.kshrc .cshrc .tcshrc .login .xprofile .xinitrc .pam_environment .ssh .gitconfig Library/LaunchAgents`),
		under(cmp.Or(u.getenv("ZDOTDIR"), home), ".zshenv .zprofile .zshrc .zlogin .zlogout"),
		under(u.folder("XDG_CONFIG_HOME", ".config"), "fish nushell git/config autostart systemd environment.d"),
	)
}

func (u account) credentials() []string {
	paths := slices.Concat(
		under(u.getenv("HOME"), `.ssh .aws .azure .gnupg .kube .docker/config.json .netrc .git-credentials .pgpass .my.cnf .pypirc
			.vault-token .password-store .terraform.d/credentials.tfrc.json .gem/credentials .cache/huggingface/token
			.bash_history .zsh_history .zhistory .sh_history .history .histfile .psql_history .mysql_history .rediscli_history
			.mozilla Library/Keychains Library/Cookies
			.hermes/.env .hermes/auth.json .hermes/config.yaml .hermes/state.db .claude .claude.json .codex .gemini .openclaw .pi`),
		under(u.folder("XDG_CONFIG_HOME", ".config"), `gcloud gh hub glab-cli git/credentials op bws rclone sops containers/auth.json
			github-copilot google-chrome chromium BraveSoftware`),
		under(u.folder("XDG_DATA_HOME", ".local/share"), "keyrings kwalletd fish/fish_history opencode/auth.json"),
		under(u.folder("CARGO_HOME", ".cargo"), "credentials credentials.toml"),
		under(u.getenv("HERMES_HOME"), ".env auth.json config.yaml state.db"),
		under("/etc", "shadow shadow- gshadow gshadow- ssh/ssh_host_rsa_key ssh/ssh_host_ecdsa_key ssh/ssh_host_ed25519_key"),
		[]string{filepath.Join(u.folder("XDG_CONFIG_HOME", ".config"), "Bitwarden CLI")},
		filepath.SplitList(u.getenv("KUBECONFIG")),
	)
	for _, hermes := range absolute(under(u.getenv("HOME"), ".hermes"), []string{u.getenv("HERMES_HOME")}) {
		profiles, _ := os.ReadDir(filepath.Join(hermes, "profiles"))
		for _, profile := range profiles {
			paths = append(paths, under(filepath.Join(hermes, "profiles", profile.Name()), ".env auth.json config.yaml state.db")...)
		}
	}
	for variable := range strings.FieldsSeq("GNUPGHOME AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG GH_CONFIG_DIR NETRC CODEX_HOME") {
		paths = append(paths, u.getenv(variable))
	}
	return paths
}

// sockets belong to services that give out secrets or run programs on request.
func (u account) sockets() []string {
	uid := strconv.Itoa(os.Getuid())
	_, bus, _ := strings.Cut(u.getenv("DBUS_SESSION_BUS_ADDRESS"), "unix:path=")
	bus, _, _ = strings.Cut(bus, ",")
	tmux, _, _ := strings.Cut(u.getenv("TMUX"), ",")
	return slices.Concat(
		under(cmp.Or(u.getenv("XDG_RUNTIME_DIR"), "/run/user/"+uid), "bus systemd keyring gnupg docker.sock podman containers"),
		under("/run", "docker.sock containerd podman dbus/system_bus_socket systemd/private"),
		under(u.getenv("HOME"), ".docker/run .docker/desktop"),
		[]string{"/var/run/docker.sock", strings.TrimPrefix(u.getenv("DOCKER_HOST"), "unix://"), bus, tmux},
	)
}

// publicSSHFiles are what ssh needs in order to log in through an agent.
func (u account) publicSSHFiles() []string {
	dir := filepath.Join(u.getenv("HOME"), ".ssh")
	paths := append(under(dir, "config config.d conf.d known_hosts allowed_signers"), u.getenv("SSH_AUTH_SOCK"))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".pub") && entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
