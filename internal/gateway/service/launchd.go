package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func launchd(userHome string, uid int, spec Spec) Service {
	var args, env strings.Builder
	for _, word := range spec.Command {
		fmt.Fprintf(&args, "    <string>%s</string>\n", html.EscapeString(word))
	}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", html.EscapeString(name), html.EscapeString(value))
	}
	path, domain := filepath.Join(userHome, "Library", "LaunchAgents", spec.Name+".plist"), fmt.Sprint("gui/", uid)
	unload := []string{"-launchctl", "bootout", domain + "/" + spec.Name} // it fails for one that is not loaded
	return Service{
		Path: path, Text: fmt.Sprintf(plist, spec.Name, &args, &env, html.EscapeString(spec.Log)), Logs: "tail -f " + text.ShellQuote(spec.Log),
		enable: [][]string{{"launchctl", "enable", domain + "/" + spec.Name}, unload}, disable: [][]string{unload},
		start: [][]string{{"-launchctl", "bootstrap", domain, path}, {"launchctl", "kickstart", "-k", domain + "/" + spec.Name}}, stop: [][]string{unload},
	}
}
