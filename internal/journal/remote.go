package journal

// TopicRemote holds every RemoteResult.
const TopicRemote Topic = "remote"

// RemoteResult marks that the result of a job on another machine has been recorded.
type RemoteResult struct {
	ID     string `json:"id"`
	Worker string `json:"worker,omitempty"`
}

// Kind implements Body.
func (*RemoteResult) Kind() string { return "remote_result" }

func (*RemoteResult) topic() Topic { return TopicRemote }
