package hermes

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// PairedUser is someone who may write to the agent on a chat platform.
type PairedUser struct {
	Platform, ID, Name string
	Approved           time.Time // zero if it is not known
}

// PairedUsers reads the approved users. Codes that wait for approval last an hour, and are not read.
func (h Home) PairedUsers() (users []PairedUser, problems []Problem) {
	seen := map[[2]string]bool{}
	for _, dir := range []string{filepath.Join("platforms", "pairing"), "pairing"} {
		files, err := os.ReadDir(h.Path(dir))
		if os.IsPermission(err) {
			problems = append(problems, Problem{h.Path(dir), "it cannot be read: permission denied"})
		}
		for _, file := range files {
			platform, ok := strings.CutSuffix(file.Name(), "-approved.json")
			if !ok {
				continue
			}
			found, unread := h.approvedIn(filepath.Join(dir, file.Name()), platform)
			for _, user := range found {
				if key := [2]string{platform, user.ID}; !seen[key] {
					seen[key], users = true, append(users, user)
				}
			}
			problems = append(problems, unread...)
		}
	}
	return users, problems
}

func (h Home) approvedIn(name, platform string) (users []PairedUser, problems []Problem) {
	content, problems := h.handWritten(name)
	var approved map[string]json.RawMessage
	if strings.TrimSpace(content) != "" && json.Unmarshal([]byte(content), &approved) != nil {
		return nil, []Problem{{h.Path(name), "it is not a JSON object of users"}}
	}
	for _, id := range slices.Sorted(maps.Keys(approved)) {
		var details struct {
			Name    string  `json:"user_name"`
			Seconds float64 `json:"approved_at"`
		}
		_ = json.Unmarshal(approved[id], &details) // the id alone is the approval
		user := PairedUser{Platform: platform, ID: id, Name: details.Name}
		if details.Seconds > 0 && details.Seconds < 1e11 {
			user.Approved = time.Unix(int64(details.Seconds), 0)
		}
		users = append(users, user)
	}
	return users, problems
}
