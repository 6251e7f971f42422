package api

import "net/http"

// Routes is the server behind its checks of Host and Origin, for a handler that was added with Handle to pass a request on.
func (s *Server) Routes() http.Handler { return s.mux }
