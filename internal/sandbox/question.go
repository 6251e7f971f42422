package sandbox

import "context"

// question is a line from a command that is still running. It comes under the ID of the command's request.
type question string

type answer struct{ Line string }

type requestKey struct{}

// ask puts a command's line to Assay, and waits until it answers or the request ends.
func (s *server) ask(ctx context.Context, line string) (string, bool) {
	id, _ := ctx.Value(requestKey{}).(int)
	answered := make(chan string, 1)
	s.mu.Lock()
	s.asking[id] = answered
	s.mu.Unlock()
	s.send(reply{ID: id, Value: question(line)})
	select {
	case line := <-answered:
		return line, true
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.asking, id)
		return "", false
	}
}

// takeAnswer is called with s.mu held.
func (s *server) takeAnswer(id int, line string) {
	if answered, ok := s.asking[id]; ok {
		delete(s.asking, id)
		answered <- line
	}
}

// answer leaves a command that is being stopped waiting, so that it does no more.
func (l *link) answer(ctx context.Context, id int, op operation, asked question) {
	run, _ := op.(runOp)
	if run.answer == nil || ctx.Err() != nil {
		return
	}
	if line := run.answer(string(asked)); ctx.Err() == nil {
		_ = l.send(request{ID: id, Answer: &answer{line}}) // a dead helper closes done
	}
}
