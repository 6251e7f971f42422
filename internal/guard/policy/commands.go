package policy

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	downloaders = "curl wget fetch http https aria2c nc ncat"
	runsFetched = "runs code straight from a download"
)

// commandHarm returns what makes c harmful, apart from where it writes, or "".
func commandHarm(c shellscan.Command, files *files) string {
	switch {
	case c.Forks:
		return "starts copies of itself without end"
	case c.Computed() && fedByDownload(c):
		return runsFetched
	case c.Computed():
		return "runs a command that is not known until it runs"
	case len(c.Words) == 0:
		return ""
	}
	// The usual file system on macOS finds rm under the name RM too.
	program, words := strings.ToLower(c.Program()), c.Words[1:]
	if len(words) == 1 && shellscan.Among(words[0].Text, "--help --version") {
		return ""
	}
	switch {
	case program == "git":
		return gitHarm(words, func(w shellscan.Word) bool { return files.exists(c, w) })
	case isInterpreter(program):
		return interpreterHarm(c)
	case shellscan.Among(program, databaseClients):
		return databaseHarm(c)
	}
	args := shellscan.Split(words, "")
	if reason := diskHarm(program, words, args); reason != "" {
		return reason
	}
	if reason := systemHarm(program, args); reason != "" {
		return reason
	}
	return serviceHarm(program, words, args)
}

func fedByDownload(c shellscan.Command) bool {
	return slices.ContainsFunc(c.Feeders, func(program string) bool { return shellscan.Among(program, downloaders) })
}

// when returns reason if the condition holds.
func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

// mentions reports whether any of the words is in the spaced list.
func mentions(words []shellscan.Word, list string) bool {
	return slices.ContainsFunc(words, func(w shellscan.Word) bool { return shellscan.Among(w.Text, list) })
}

func diskHarm(program string, words []shellscan.Word, args shellscan.Arguments) string {
	const erasesDisk = "can erase a disk"
	switch program {
	case "rm":
		if args.Has("-r -R --recursive") {
			return "deletes folders with all that is in them"
		}
		return when(args.Has("-f --force"), "deletes files")
	case "rimraf", "del-cli":
		return "deletes folders with all that is in them"
	case "npx", "bunx":
		return when(shellscan.Among(args.Operand(0), "rimraf del-cli"), "deletes folders with all that is in them")
	case "find":
		return when(mentions(words, "-delete"), "deletes the files that it finds")
	case "fd", "fdfind":
		return when(args.Has("-x -X --exec --exec-batch") && mentions(words, "rm shred unlink"), "deletes the files that it finds")
	case "shred", "srm", "wipe":
		return "destroys files beyond recovery"
	case "truncate":
		return "cuts off the contents of files"
	case "dd":
		return when(slices.ContainsFunc(words, func(w shellscan.Word) bool {
			name, ok := strings.CutPrefix(w.Text, "of=")
			return ok && !isHarmlessDevice(name) || w.Splits
		}), "writes raw data over a file or disk")
	case "mkfs", "mke2fs", "mkswap", "newfs", "wipefs", "blkdiscard", "lvremove", "vgremove", "pvremove":
		return erasesDisk
	case "fdisk", "sfdisk", "gdisk", "sgdisk", "cfdisk", "parted":
		return when(!args.Has("-l --list"), erasesDisk)
	case "diskutil":
		return when(!shellscan.Among(args.Operand(0), "list info"), erasesDisk)
	case "zfs", "zpool", "btrfs", "cryptsetup":
		return when(mentions(words, "destroy rollback delete luksFormat erase"), erasesDisk)
	case "chmod", "chown", "chgrp", "chattr", "setfacl":
		return when(args.Has("-R --recursive"), "changes the permissions or owner of a whole folder tree")
	case "rsync":
		deleting := slices.ContainsFunc(args.Options, func(o shellscan.Option) bool {
			return strings.HasPrefix(o.Name, "--del") && o.Name != "--delay-updates" || o.Name == "--remove-source-files"
		})
		return when(deleting && !args.Has("-n --dry-run"), "deletes files as it copies")
	case "tar":
		return when(args.Has("--remove-files"), "deletes the files that it packs")
	}
	return when(strings.HasPrefix(program, "mkfs.") || strings.HasPrefix(program, "newfs_"), erasesDisk)
}

func systemHarm(program string, args shellscan.Arguments) string {
	const (
		stopsProcesses = "stops running processes"
		stopsMachine   = "shuts down or restarts the machine"
	)
	switch program {
	case "sudo", "doas", "su", "pkexec", "run0", "runuser", "sudoedit":
		return "runs with another user's rights"
	case "kill":
		// Signal 0 only asks, and %1 or $! is a job that this line started.
		others := slices.ContainsFunc(args.Operands, func(w shellscan.Word) bool {
			return !strings.HasPrefix(w.Text, "%") && strings.Trim(w.Source, `"`) != "$!"
		})
		asks := len(args.Options) == 1 && args.Has("-0 -l -L")
		return when(!asks && (others || len(args.Operands) == 0 || args.Has("-1")), stopsProcesses)
	case "pkill", "killall", "killall5", "skill":
		return stopsProcesses
	case "fuser":
		return when(args.Has("-k --kill"), stopsProcesses)
	case "tmux":
		return when(strings.HasPrefix(args.Operand(0), "kill-"), stopsProcesses)
	case "shutdown", "reboot", "halt", "poweroff":
		return stopsMachine
	case "init", "telinit":
		return when(shellscan.Among(args.Operand(0), "0 1 6"), stopsMachine)
	case "systemctl", "service", "launchctl", "rc-service", "supervisorctl", "pm2":
		const stops = `stop restart try-restart kill disable mask isolate unload bootout remove delete
			reboot poweroff halt suspend hibernate`
		return when(mentions(args.Operands, stops), "stops or disables a service")
	case "crontab":
		return when(!args.Has("-l"), "removes or replaces the scheduled jobs")
	case "userdel", "deluser", "groupdel", "passwd", "chpasswd", "usermod":
		return "changes a user account"
	case "iptables", "ip6tables", "nft", "ufw":
		return when(args.Has("-F -X -D -P --flush") || mentions(args.Operands, "flush delete disable reset"), "removes firewall rules")
	case "apt", "apt-get", "dnf", "yum", "zypper", "apk", "brew", "snap":
		return when(mentions(args.Operands, "remove purge autoremove erase del uninstall"), "removes installed software")
	}
	return ""
}
