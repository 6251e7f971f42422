package app

// addHooks has the user's commands run around the session's calls and turns.
func (s *Session) addHooks() {}
