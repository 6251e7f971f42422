package sandbox

// Reconfine changes the policy. A process cannot leave its sandbox, so a helper
// that is running ends, and the next call starts another; the folder and the
// exported variables carry over. It returns the commands that this stopped.
func (h *Helper) Reconfine(policy *Policy) (stopped []string) {
	h.mu.Lock()
	link := h.link
	h.link, h.options.Confine = nil, policy
	h.mu.Unlock()
	if link == nil {
		return nil
	}
	defer h.vacant.report()
	return link.close()
}
