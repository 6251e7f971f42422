package app

import "context"

// Rest frees the memory of a session's helper between turns, unless that holds something.
func (s *Session) Rest(ctx context.Context) { s.helper.Rest(ctx) }
