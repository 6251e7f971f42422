package journal

// SkillOrigin says where an installed version came from.
type SkillOrigin struct {
	SkillRef
	Source     string   `json:"source"`           // a URL or an absolute path
	SourceKind string   `json:"source_kind"`      // folder, archive or git
	GitRef     string   `json:"ref,omitempty"`    // the branch, tag or commit that was asked for
	Commit     string   `json:"commit,omitempty"` // that it led to
	Path       string   `json:"path"`             // the skill's folder within the source
	Hash       string   `json:"hash"`             // of its files and its cases
	Signers    []string `json:"signers"`          // the fingerprints of those who signed that
}

// Kind implements Body.
func (*SkillOrigin) Kind() string { return "skill_origin" }
