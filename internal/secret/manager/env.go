package manager

import (
	"os"
	"slices"
	"strings"
)

// opSession starts the variables that `op signin` sets, one for each account.
const opSession = "OP_SESSION_"

// TokenVariables lists the variables that unlock a password manager. They
// must be withheld from every other child process.
func TokenVariables() []string {
	names := []string{
		"BW_SESSION", "BW_PASSWORD", "BW_CLIENTID", "BW_CLIENTSECRET",
		"BWS_ACCESS_TOKEN",
		"OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN",
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, opSession) {
			names = append(names, name)
		}
	}
	return names
}

// environment is this process's, less what is not the given manager's
// business. A token of its own that is not set there is taken from stored.
func environment(scheme string, stored map[string]string) []string {
	tokens := TokenVariables()
	// These make bw exit 0 on failure, print nothing or wrap what it prints.
	outputSwitches := []string{"BW_CLEANEXIT", "BW_QUIET", "BW_RESPONSE"}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		vaultPassphrase := strings.HasPrefix(name, "ASSAY_") && strings.HasSuffix(name, "PASSPHRASE")
		return vaultPassphrase || slices.Contains(tokens, name) || slices.Contains(outputSwitches, name)
	})
	for _, name := range tokens {
		if !strings.HasPrefix(name, strings.ToUpper(scheme)+"_") {
			continue
		}
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		} else if value := stored[name]; value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
