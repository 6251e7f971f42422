package policy

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// serviceHarm judges the clients of containers, clusters, clouds and registries.
func serviceHarm(program string, words []shellscan.Word, args shellscan.Arguments) string {
	const (
		deletesCloud = "deletes resources from a cloud or hosted service"
		maxVerbs     = 7
	)
	// An option's value may be mistaken for an operand, so the verb is looked
	// for among the first few, and not in a command that is being passed on.
	verbs := args.Operands[:min(len(args.Operands), maxVerbs)]
	if args.Dashes >= 0 {
		verbs = verbs[:min(len(verbs), args.Dashes)]
	}
	if mode, ok := args.Value("--dry-run --dryrun"); ok && !shellscan.Among(mode.Text, "none false") {
		return ""
	}
	switch program {
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		if end := slices.IndexFunc(verbs, passesOn); end >= 0 {
			verbs = verbs[:end]
		}
		return when(mentions(verbs, "rm rmi remove prune kill stop down"), "stops or deletes containers, images or volumes")
	case "kubectl", "oc", "helm", "kind", "minikube", "eksctl":
		return when(mentions(verbs, "delete drain uninstall") || args.Has("--prune"), "deletes resources from a cluster")
	case "terraform", "tofu", "terragrunt", "pulumi", "cdk":
		return when(mentions(verbs, "destroy apply up rm delete"), "changes or destroys infrastructure")
	case "aws", "gcloud", "gsutil", "bq", "az", "doctl", "hcloud", "fly", "flyctl", "heroku", "vercel", "wrangler", "gh", "glab", "rclone", "s3cmd":
		mirrors := program == "rclone" && args.Operand(0) == "sync" || args.Has("--delete")
		return when(mirrors || slices.ContainsFunc(verbs, isDeleteVerb) || sendsDelete(words), deletesCloud)
	case "curl":
		return when(sendsDelete(words), "asks a server to delete something")
	case "npm", "pnpm", "yarn", "cargo", "gem", "twine":
		return when(shellscan.Among(args.Operand(0), "publish unpublish yank upload push"), "publishes or withdraws a package")
	case "dropdb", "dropuser":
		return "drops a database or its user"
	}
	return ""
}

func passesOn(w shellscan.Word) bool { return shellscan.Among(w.Text, "run exec build logs") }

// isDeleteVerb knows the forms "delete", "delete-bucket" and "apps:destroy".
func isDeleteVerb(w shellscan.Word) bool {
	verb, _, _ := strings.Cut(w.Text[strings.LastIndexByte(w.Text, ':')+1:], "-")
	return shellscan.Among(verb, "delete destroy terminate purge remove rm rb del")
}

func sendsDelete(words []shellscan.Word) bool {
	const method = "-X --request --method"
	value, _ := shellscan.Split(words, method).Value(method)
	return strings.EqualFold(value.Text, "DELETE")
}
